#include "python/conv.hpp"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "conv/geometry.hpp"
#include "conv/plans.hpp"
#include "planner/problem_check.hpp"
#include "python/arrays.hpp"
#include "types/activation_name.hpp"
#include "types/extents.hpp"

namespace heddle::python {
namespace {

using namespace nb::literals;

constexpr const char* conv_doc =
    R"(activation(alpha * scale * conv(x, w) + beta * out + bias) + residual, as PyTorch convolves.

x is [n, c, ...] and w is [k, c / groups, ...], with one to three spatial axes and any strides.
padding: a number, one for each axis, (before, after) for each axis, "same" or "valid".
channels_last: the layout of a new result; by default, that of x.
functor: as for matmul, and applied last.)";
constexpr const char* transpose_doc =
    R"(The transposed convolution, with w as [c, k / groups, ...].)";
constexpr const char* data_doc = R"(The gradient of conv with respect to an x of the given shape.)";
constexpr const char* weight_doc =
    R"(The gradient of conv with respect to a w of the given shape.)";

enum class Call { forward, transposed, of_data, of_weights };

int number_from(nb::handle value, const char* name) {
  int number = 0;
  if (!nb::try_cast(value, number))
    throw nb::type_error(
        fmt::format("{} holds {}, which is no integer of 32 bits", name, nb::repr(value).c_str())
            .c_str());
  return number;
}

bool is_list(nb::handle value) {
  return PySequence_Check(value.ptr()) != 0 && !nb::isinstance<nb::str>(value);
}

/// One value stands for every axis.
nb::object along(nb::handle values, const char* name, std::size_t axis, std::size_t rank) {
  if (!is_list(values)) return nb::borrow(values);
  const std::size_t count = nb::len(values);
  if (count != 1 && count != rank)
    throw Error(fmt::format("{} has {} values for {} axes", name, count, rank));
  return values[axis % count];
}

std::vector<ConvAxis> axes_from(nb::handle stride, nb::handle padding, nb::handle dilation,
                                const Tensor& w, const ConvOptions& options) {
  std::vector<ConvAxis> axes = planner::axes_of(w, options);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    ConvAxis& axis = axes[i];
    axis.stride = number_from(along(stride, "stride", i, axes.size()), "stride");
    axis.dilation = number_from(along(dilation, "dilation", i, axes.size()), "dilation");
    if (nb::isinstance<nb::str>(padding)) {
      const auto word = nb::cast<std::string_view>(padding);
      if (word == "valid") continue;
      if (word != "same")
        throw Error(fmt::format(R"(padding is "{}", not "same" or "valid")", word));
      if (axis.stride != 1)
        throw Error(fmt::format(R"(padding "same" needs a stride of 1, not {})", axis.stride));
      const auto total = static_cast<int>(std::clamp<i64>(
          axis.covered_by(std::min<i64>(w.extents.at(2 + i), INT32_MAX)) - 1, 0, INT32_MAX));
      axis.before = total / 2;
      axis.after = total - axis.before;
    } else {
      const nb::object ends = along(padding, "padding", i, axes.size());
      axis.before = number_from(along(ends, "an axis's padding", 0, 2), "padding");
      axis.after = number_from(along(ends, "an axis's padding", 1, 2), "padding");
    }
  }
  return axes;
}

Tensor as_one_image(const Tensor& image) {
  Tensor batch = image;
  std::copy_n(image.extents.begin(), image.rank, batch.extents.begin() + 1);
  std::copy_n(image.strides.begin(), image.rank, batch.strides.begin() + 1);
  batch.extents[0] = 1;
  ++batch.rank;
  return batch;
}

/// The output padding comes off the far padding, and what is left of it is less than a stride.
std::vector<i64> transposed_extents(const Tensor& y, const Tensor& w, ConvOptions& options,
                                    nb::handle output_padding) {
  if (y.rank != w.rank || options.interleaved || y.extents[1] != w.extents[0])
    throw Error(
        fmt::format("x is {}, so w must be [{}, k / groups, ...] of the same rank, and not "
                    "interleaved, but is {}",
                    to_string(y), y.extents[1], to_string(w)));
  if (options.groups < 1 || y.extents[1] % options.groups != 0)
    throw Error(
        fmt::format("{} groups do not divide the {} channels", options.groups, y.extents[1]));
  std::vector<i64> extents = {y.extents[0], w.extents[1] * options.groups};
  for (ConvAxis& axis : options.axes = planner::axes_of(w, options)) {
    const std::size_t d = extents.size();
    const int more =
        number_from(along(output_padding, "output_padding", d - 2, y.rank - 2), "output_padding");
    const i64 limit =
        std::max<i64>(axis.stride, std::min<i64>(axis.dilation, i64{axis.stride} + axis.after));
    if (more < 0 || more >= limit)
      throw Error(
          fmt::format("output_padding is {}, but here must be from 0 to under {}", more, limit));
    extents.push_back((y.extents.at(d) - 1) * axis.stride + axis.covered_by(w.extents.at(d)) +
                      more - axis.before - axis.after);
    axis.after -= std::min(axis.after, more);
    if (extents.back() < 1)
      throw Error(
          fmt::format("the padding leaves the result {} long on axis {}", extents.back(), d - 2));
  }
  return extents;
}

/// `third` is the shape of a gradient, or the output padding of a transposed convolution.
template <Call Kind>
nb::object convolved(nb::handle first, nb::handle second, nb::handle third, nb::handle bias,
                     nb::handle stride, nb::handle padding, nb::handle dilation, int groups,
                     nb::handle out, nb::handle out_dtype, double alpha, double beta,
                     nb::handle scale, std::optional<std::string_view> activation,
                     nb::handle residual, std::optional<std::string_view> functor, bool interleaved,
                     std::optional<bool> channels_last, bool tf32) {
  require_out_for_beta(out, beta);
  Arrays arrays(nb::borrow(first), Kind == Call::of_data ? "dy" : "x");
  const Tensor other = arrays.input(second, Kind == Call::of_weights ? "dy" : "w");
  constexpr bool of_gradient = Kind == Call::of_data || Kind == Call::of_weights;
  const bool unbatched = !of_gradient && arrays.first().rank == other.rank - 1;
  const Tensor image = unbatched ? as_one_image(arrays.first()) : arrays.first();
  std::vector<i64> extents;
  if (of_gradient && !nb::try_cast(third, extents))
    throw nb::type_error("shape must be a sequence of integers");

  ConvProblem problem{image,
                      other,
                      Kind == Call::of_weights ? other : image,
                      {.groups = groups,
                       .interleaved = interleaved,
                       .alpha = alpha,
                       .beta = beta,
                       .activation = parse_activation(activation.value_or("none")),
                       .functor = std::string(functor.value_or("")),
                       .tf32 = tf32},
                      Kind == Call::forward      ? ConvPass::forward
                      : Kind == Call::of_weights ? ConvPass::backward_weight
                                                 : ConvPass::backward_data};
  ConvOptions& options = problem.options;
  if (Kind == Call::of_weights) problem.w = Tensor(nullptr, image.type, extents);
  options.axes = axes_from(stride, padding, dilation, problem.w, options);
  options.bias = arrays.term(bias, "bias");
  options.scale = arrays.term(scale, "scale");
  options.residual = arrays.term(residual, "residual");

  if (Kind == Call::transposed) extents = transposed_extents(image, other, options, third);
  if (Kind == Call::forward) {
    const Tensor y = conv_result(image, other, options);
    extents.assign(y.extents.begin(), y.extents.begin() + y.rank);
  }
  planner::check_layout(Tensor(nullptr, image.type, extents), "the result");
  const bool may_choose = !unbatched && !interleaved && extents.size() > 2;
  if (channels_last == true && (unbatched || interleaved))
    throw Error("channels_last needs a batch of images that are not interleaved");
  const bool last = may_choose && channels_last.value_or(planner::has_channels_last(image));
  auto [result, tensor] =
      arrays.output(out, std::span(extents).subspan(unbatched ? 1 : 0),
                    type_or(out_dtype, product_type(image.type)), !out_dtype.is_none(), last);
  if (of_gradient && !std::ranges::equal(extents_of(tensor), extents))
    throw Error(fmt::format("out is {}, which is not the given shape", to_string(tensor)));
  *planner::conv_slots(problem)[Slot::c] =
      unbatched && tensor.rank < Tensor::max_rank ? as_one_image(tensor) : tensor;
  Device& device = arrays.device();
  arrays.run(arrays.stream(),
             [&]() -> const Plan& { return planner::recent_plan(problem, device); },
             planner::slots_of(problem), {alpha, beta});
  return finished(result, out);
}

template <class Function, class... Leading>
void define(nb::module_& module, const char* name, Function function, const char* doc,
            const Leading&... leading) {
  module.def(name, function, leading..., "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1,
             "groups"_a = 1, "out"_a = nb::none(), "out_dtype"_a = nb::none(), "alpha"_a = 1.0,
             "beta"_a = 0.0, "scale"_a = nb::none(), "activation"_a = nb::none(),
             "residual"_a = nb::none(), "functor"_a = nb::none(), "interleaved"_a = false,
             "channels_last"_a = nb::none(), "tf32"_a = false, doc);
}

template <class... Rest>
auto without_third(nb::object (*function)(nb::handle, nb::handle, nb::handle, Rest...)) {
  return [function](nb::handle x, nb::handle w, Rest... rest) {
    return function(x, w, nb::none(), rest...);
  };
}

}  // namespace

void define_convolutions(nb::module_& module) {
  const auto bias = "bias"_a = nb::none();
  define(module, "conv", without_third(convolved<Call::forward>), conv_doc, "x"_a, "w"_a,
         nb::kw_only(), bias);
  define(module, "conv_transpose", convolved<Call::transposed>, transpose_doc, "x"_a, "w"_a,
         nb::kw_only(), "output_padding"_a = 0, bias);
  define(module, "conv_backward_data", convolved<Call::of_data>, data_doc, "dy"_a, "w"_a, "shape"_a,
         nb::kw_only(), bias);
  define(module, "conv_backward_weight", convolved<Call::of_weights>, weight_doc, "x"_a, "dy"_a,
         "shape"_a, nb::kw_only(), bias);
}

}  // namespace heddle::python
