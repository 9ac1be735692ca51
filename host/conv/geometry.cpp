#include "conv/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "conv/plans.hpp"
#include "heddle/kernel/gemm_config.hpp"
#include "planner/problem_check.hpp"
#include "types/extents.hpp"

namespace heddle {
namespace planner {
namespace {

void check_limits(const Tensor& tensor, const char* name, const ConvOptions& options) {
  check_layout(tensor, name);
  axes_of(tensor, options);
  if (std::max(std::ranges::max(extents_of(tensor)), channels_of(tensor, options)) >=
      ConvShape::longest)
    throw Error(
        fmt::format("{} is {}, but its extents must be under 2^30", name, to_string(tensor)));
}

void check_same_rank(const Tensor& image, const char* name, const Tensor& w) {
  check_layout(image, name);
  if (image.rank != w.rank)
    throw Error(fmt::format("{} is {} and w is {}: their ranks differ", name, to_string(image),
                            to_string(w)));
}

void check_axis(const ConvAxis& axis, std::size_t index, i64 extent, i64 taps) {
  if (taps < 1) throw Error(fmt::format("the filter has no taps along axis {}", index));
  if (axis.covered_by(taps) > axis.padded(extent)) {
    throw Error(
        fmt::format("along axis {} the filter covers {} ({} taps at dilation {}), but the padded "
                    "input has only "
                    "{} ({} + {} + {})",
                    index, axis.covered_by(taps), taps, axis.dilation, axis.padded(extent),
                    axis.before, extent, axis.after));
  }
  if (axis.padded(extent) >= ConvShape::longest)
    throw Error(fmt::format("along axis {} the padded input has {}, but must have under 2^30",
                            index, axis.padded(extent)));
}

void check_types(const ConvProblem& problem) {
  const auto tensors = slots_of(problem);
  const Tensor &a = *tensors[Slot::a], &b = *tensors[Slot::b];
  if (a.type != b.type)
    throw Error(fmt::format("the inputs differ in type: {} and {}", to_string(a), to_string(b)));
  if (is_fp8(a.type) || a.type == DataType::u4 || !multiplies(a.type, a.type))
    throw Error(
        fmt::format("a convolution takes f16, bf16, f32, f64, i8 or u8, not {}", name_of(a.type)));
  const ConvOptions& options = problem.options;
  GemmProblem gemm{a, b, *tensors[Slot::c], gemm_options(options)};
  planner::check_types(gemm);
}

void check_terms(const ConvProblem& problem) {
  const ConvOptions& options = problem.options;
  const Tensor& output = *slots_of(problem)[Slot::c];
  if (problem.pass == ConvPass::backward_weight &&
      (options.scale.present() || options.bias.present()))
    throw Error("backward-weight takes no scale and no bias");
  if (problem.pass != ConvPass::forward && !options.functor.empty())
    throw Error("only the forward pass takes a functor");
  const i64 channels = channels_of(output, options);
  check_vector(options.scale, "the scale", channels, true);
  check_vector(options.bias, "the bias", channels);
  check_residual(options.residual, output);
}

}  // namespace

std::vector<ConvAxis> axes_of(const Tensor& tensor, const ConvOptions& options) {
  const int rank = tensor.rank - (options.interleaved ? 3 : 2);
  if (rank < 1 || rank > Window::max_rank)
    throw Error(fmt::format("a tensor is {}, but a convolution's have rank {}", to_string(tensor),
                            options.interleaved ? "4, 5 or 6 if interleaved" : "3, 4 or 5"));
  std::vector<ConvAxis> axes = options.axes;
  if (axes.size() <= 1) axes.resize(rank, axes.empty() ? ConvAxis{} : axes.front());
  if (std::ssize(axes) != rank)
    throw Error(fmt::format("the stride, padding and dilation are for {} axes, but {} has {}",
                            axes.size(), to_string(tensor), rank));
  for (const ConvAxis& axis : axes) {
    if (axis.before < 0 || axis.after < 0)
      throw Error(
          fmt::format("the padding is ({}, {}), but cannot be negative", axis.before, axis.after));
    if (!axis.valid())
      throw Error(fmt::format("a stride ({}) and a dilation ({}) must be 1 or more", axis.stride,
                              axis.dilation));
  }
  return axes;
}

i64 channels_of(const Tensor& tensor, const ConvOptions& options) {
  return tensor.extents[1] * (options.interleaved ? from_end(tensor, 1) : 1);
}

bool has_channels_last(const Tensor& tensor) {
  return tensor.strides[1] == 1 && (tensor.extents[1] > 1 || from_end(tensor, 1) > 1);
}

Tensor packed(DataType type, std::span<const i64> extents, bool channels_last) {
  Tensor result(nullptr, type, extents);
  check_layout(result, "the result");
  if (!channels_last) return result;
  i64 stride = std::max<i64>(extents[1], 1);
  result.strides[1] = 1;
  for (int d = result.rank - 1; d >= 0; --d) {
    if (d != 1) result.strides.at(d) = std::exchange(stride, stride * std::max<i64>(extents[d], 1));
  }
  return result;
}

ConvTensor group_of(const Tensor& tensor, bool is_filter, int groups) {
  ConvTensor group;
  std::copy_n(tensor.extents.begin(), tensor.rank, &group.extents[0]);
  std::copy_n(tensor.strides.begin(), tensor.rank, &group.strides[0]);
  const int grouped = is_filter ? 0 : 1;
  group.extents[grouped] /= groups;
  group.group_stride = group.extents[grouped] * group.strides[grouped];
  return group;
}

ConvShape grouped_shape(const ConvProblem& problem) {
  ConvShape shape{problem.pass, 0, problem.options.groups};
  for (const ConvAxis& axis : axes_of(problem.x, problem.options)) shape.axes[shape.rank++] = axis;
  shape.x = group_of(problem.x, /*is_filter=*/false, shape.groups);
  shape.w = group_of(problem.w, /*is_filter=*/true, shape.groups);
  shape.y = group_of(problem.y, /*is_filter=*/false, shape.groups);
  return shape;
}

GemmOptions gemm_options(const ConvOptions& options) {
  return {.alpha = options.alpha,
          .beta = options.beta,
          .scale = options.scale,
          .bias = options.bias,
          .residual = options.residual,
          .activation = options.activation,
          .functor = options.functor,
          .flush_subnormals = options.flush_subnormals,
          .tf32 = options.tf32};
}

void check_shapes(const ConvProblem& problem) {
  const auto& [x, w, y, options, pass] = problem;
  check_limits(w, "w", options);
  check_same_rank(y, "y", w);
  check_limits(y, "y", options);
  Tensor expected = conv_result(x, w, options);
  if (options.interleaved && y.rank == expected.rank && channels_of(y, options) == w.extents[0]) {
    expected.extents[1] = y.extents[1];
    expected.extents.at(y.rank - 1) = from_end(y, 1);
  }
  if (expected.type = y.type; !std::ranges::equal(extents_of(y), extents_of(expected)))
    throw Error(fmt::format("y is {}, but x, {}, and w, {}, give {}", to_string(y), to_string(x),
                            to_string(w), to_string(expected)));
  check_types(problem);
  check_terms(problem);
  check_no_self_overlap(*slots_of(problem)[Slot::c], "the output");
}

}  // namespace planner

Tensor conv_result(const Tensor& x, const Tensor& w, const ConvOptions& options) {
  planner::check_limits(w, "w", options);
  planner::check_same_rank(x, "x", w);
  planner::check_limits(x, "x", options);
  const i64 channels = planner::channels_of(x, options), filters = w.extents[0];
  const int groups = options.groups;
  if (groups < 1 || channels % groups != 0 || filters % groups != 0)
    throw Error(fmt::format("{} groups do not divide both the {} channels and the {} filters",
                            groups, channels, filters));
  if (const i64 each = planner::channels_of(w, options); each * groups != channels)
    throw Error(fmt::format("a filter has {} channels, but x has {}{}", each, channels / groups,
                            groups > 1 ? fmt::format(" in each of {} groups", groups) : ""));
  std::vector<i64> extents = {x.extents[0], filters};
  for (const ConvAxis& axis : planner::axes_of(x, options)) {
    const std::size_t d = extents.size();
    planner::check_axis(axis, d - 2, x.extents.at(d), w.extents.at(d));
    extents.push_back(axis.places(x.extents.at(d), w.extents.at(d)));
  }
  if (!options.interleaved)
    return planner::packed(product_type(x.type), extents, planner::has_channels_last(x));
  extents.push_back(std::gcd(std::max<i64>(from_end(x, 1), 1), filters));
  extents[1] /= extents.back();
  return {nullptr, product_type(x.type), extents};
}

}  // namespace heddle
