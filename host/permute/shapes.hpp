// What a caller needs that makes the output of a permute.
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
/// `convert_layout`, with zeros for what lies past those channels.
void convert_channels(const Tensor& from, ImageLayout from_layout, const Tensor& to,
                      ImageLayout to_layout, std::optional<i64> channels, Stream stream,
                      Device& device);

}  // namespace heddle
