// The shapes that permutes give, for callers that make the output.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "heddle/permute.hpp"

namespace heddle {

/// The same memory in that order. Raises if the order is no permutation.
Tensor permuted(const Tensor& tensor, std::span<const int> order);

/// `channels` leaves out the padding of an interleaved image.
std::vector<i64> converted_extents(const Tensor& image, ImageLayout from, ImageLayout to,
                                   std::optional<i64> channels);

}  // namespace heddle
