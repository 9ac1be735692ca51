// The runtime convolution, with PyTorch's order of dimensions. See docs/convolution.md.
#pragma once

#include <vector>

#include "heddle/gemm.hpp"
#include "heddle/op/conv_axis.hpp"

namespace heddle {

/// output = functor(activation(alpha * scale * the sum + beta * output + bias) + residual)
struct ConvOptions {
  /// One for each spatial axis, or one for all. With none, there is no stride and no padding.
  std::vector<ConvAxis> axes{};
  int groups = 1;
  /// Each tensor has one more dimension, last, which holds runs of its channels, as in NCHW32.
  bool interleaved = false;

  double alpha = 1;
  double beta = 0;
  // As in GemmOptions. Backward-weight takes no scale and no bias.
  Tensor scale{};     ///< one value for each channel of the output, or [1]
  Tensor bias{};      ///< one for each channel
  Tensor residual{};  ///< broadcasts to the output's extents; may be the output itself
  Activation activation = Activation::none;
  /// Of the forward pass. Its `m` counts the pixels of all images, `n` the channels of a group, and
  /// `batch` the groups.
  std::string functor{};

  bool flush_subnormals = false;
  bool tf32 = false;
};

/// x [n, c, ...], w [k, c / groups, ...] and y [n, k, ...], with one to three spatial axes. The
/// strides give the layout.
struct ConvProblem {
  Tensor x, w, y;
  ConvOptions options{};
  ConvPass pass = ConvPass::forward;
};

/// y as the other two give it: of the default type, packed in the order of x, and with no memory.
Tensor conv_result(const Tensor& x, const Tensor& w, const ConvOptions& options = {});

/// In a run, the tensor that the pass writes is `c`. The other two, in the order x, w, y, are `a`
/// and `b`.
Plan plan_conv(const ConvProblem& problem, const PlanOptions& options = {},
               Device& device = default_device());
void conv(const ConvProblem& problem, Stream stream = nullptr, Device& device = default_device());

/// As for a GEMM.
std::vector<Candidate> conv_candidates(const ConvProblem& problem, const PlanOptions& options,
                                       const DeviceInfo& device);

}  // namespace heddle
