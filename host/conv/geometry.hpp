// The extents that a convolution's tensors must have, with errors that name the numbers.
#pragma once

#include "heddle/conv.hpp"
#include "heddle/op/conv_setup.hpp"

namespace heddle::planner {

/// One for each spatial axis of the tensor, which is checked to have one to three.
std::vector<ConvAxis> axes_of(const Tensor& tensor, const ConvOptions& options);
/// Of all groups and runs, for an image or a filter.
i64 channels_of(const Tensor& tensor, const ConvOptions& options);
/// A tensor with no gaps and no memory.
Tensor packed(DataType type, std::span<const i64> extents, bool channels_last);
/// Whether a new tensor that follows this one should have its channels last.
bool has_channels_last(const Tensor& tensor);

/// One of the equal groups of a filter, or of an image. It must not be interleaved.
ConvTensor group_of(const Tensor& tensor, bool is_filter, int groups);
/// The axes, and one group of each tensor. The problem must not be interleaved.
ConvShape grouped_shape(const ConvProblem& problem);

/// Its epilogue and precision.
GemmOptions gemm_options(const ConvOptions& options);

/// Checks types, extents and strides, and no pointer.
void check_shapes(const ConvProblem& problem);

}  // namespace heddle::planner
