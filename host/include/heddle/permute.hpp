// The runtime permute: it copies a tensor to another order of dimensions, type or image layout.
#pragma once

#include <string_view>
#include <vector>

#include "heddle/gemm.hpp"

namespace heddle {

/// Dimension i of `to` is dimension order[i] of `from`; negative entries count from the last.
/// With one type and a scale of 1, elements keep their bits.
struct PermuteProblem {
  Tensor from, to;
  std::vector<int> order;
  double scale = 1;
};

/// In a run, `from` is `a` and `to` is `c`.
Plan plan_permute(const PermuteProblem& problem, Device& device = default_device());
void permute(const PermuteProblem& problem, Stream stream = nullptr,
             Device& device = default_device());

/// [n, c, h, w], [n, h, w, c], and [n, c / x, h, w, x] with c rounded up.
enum class ImageLayout { nchw, nhwc, nchw4, nchw8, nchw16, nchw32 };
ImageLayout parse_image_layout(std::string_view name);

/// Channels that an interleaved `to` has beyond those of `from` become zero.
void convert_layout(const Tensor& from, ImageLayout from_layout, const Tensor& to,
                    ImageLayout to_layout, Stream stream = nullptr,
                    Device& device = default_device());

}  // namespace heddle
