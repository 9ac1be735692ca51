#include "python/einsum.hpp"

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "einsum/plans.hpp"
#include "permute/shapes.hpp"
#include "python/arrays.hpp"
#include "types/activation_name.hpp"
#include "types/extents.hpp"

namespace heddle::python {
namespace {

using namespace nb::literals;

constexpr const char* einsum_doc =
    R"(activation(alpha * scale * numpy.einsum(...) + beta * out + bias) + residual.

The operands share a type. The result is always a new packed array, or out.)";
constexpr const char* permute_doc =
    R"(A packed copy of x whose dimension i is order[i] of x, as numpy.transpose has it.

Any type of 1 to 16 bytes keeps its bits. Those that matmul takes can also be scaled and converted.)";
constexpr const char* layout_doc =
    R"(Images in another of "nchw", "nhwc", "nchw4", "nchw8", "nchw16" and "nchw32".

An interleaved result has its channels padded with zeros.
channels: how many an interleaved x really has.)";

/// NumPy's scalars have no DLPack.
nb::object as_array(nb::handle operand) {
  const bool scalar = !nb::hasattr(operand, "__dlpack__") && nb::hasattr(operand, "__array__");
  return scalar ? operand.attr("__array__")() : nb::borrow(operand);
}

nb::object contracted(std::string_view expression, const nb::args& operands, nb::handle out,
                      nb::handle out_dtype, double alpha, double beta,
                      std::optional<std::string_view> activation, nb::handle scale, nb::handle bias,
                      nb::handle residual) {
  if (const std::size_t count = operands.size(); count == 0 || count > EinsumProblem::max_operands)
    throw Error(fmt::format("einsum takes from 1 to {} operands, not {}",
                            EinsumProblem::max_operands, operands.size()));
  require_out_for_beta(out, beta);
  Arrays arrays(as_array(operands[0]), "operand 0");
  EinsumProblem problem{std::string(expression),
                        {arrays.first()},
                        {},
                        alpha,
                        beta,
                        parse_activation(activation.value_or("none"))};
  std::vector<nb::object> held;
  for (std::size_t i = 1; i < operands.size(); ++i)
    problem.operands.push_back(arrays.input(held.emplace_back(as_array(operands[i])),
                                            fmt::format("operand {}", i).c_str()));
  problem.scale = arrays.term(scale, "scale");
  problem.bias = arrays.term(bias, "bias");
  problem.residual = arrays.term(residual, "residual");
  const Tensor shape = einsum_result(expression, problem.operands);
  auto [result, tensor] =
      arrays.output(out, extents_of(shape), type_or(out_dtype, shape.type), !out_dtype.is_none());
  problem.out = tensor;
  Device& device = arrays.device();
  arrays.run(arrays.stream(),
             [&]() -> const Plan& { return planner::recent_plan(problem, device); },
             planner::slots_of(problem), {alpha, beta});
  return out.is_none() && shape.rank == 0 ? arrays.framework().scalar(result)
                                          : finished(result, out);
}

nb::object permuted_array(nb::handle x, std::vector<int> order, nb::handle out,
                          nb::handle out_dtype, double scale) {
  Arrays arrays(nb::borrow(x), "x", /*any_type=*/true);
  if (arrays.opaque() && scale != 1) throw nb::type_error("heddle cannot scale the type of x");
  Tensor logical = arrays.first();
  if (arrays.opaque()) logical.rank = nb::cast<int>(x.attr("ndim"));
  const Tensor shape = permuted(logical, order);
  auto [result, tensor] =
      arrays.output(out, extents_of(shape), type_or(out_dtype, shape.type), !out_dtype.is_none());
  for (int& d : order) d += d < 0 ? logical.rank : 0;
  if (logical.rank < arrays.first().rank) order.push_back(logical.rank);
  const PermuteProblem problem{arrays.first(), tensor, std::move(order), scale};
  Device& device = arrays.device();
  Stream stream = arrays.stream();
  arrays.run(stream, [&] { permute(problem, stream, device); });
  return finished(result, out);
}

nb::object in_layout(nb::handle x, std::string_view source, std::string_view target,
                     std::optional<std::int64_t> channels, nb::handle out, nb::handle out_dtype) {
  const ImageLayout from = parse_image_layout(source), to = parse_image_layout(target);
  Arrays arrays(nb::borrow(x), "x");
  const Arrays::Output result =
      arrays.output(out, converted_extents(arrays.first(), from, to, channels),
                    type_or(out_dtype, arrays.first().type), !out_dtype.is_none());
  Device& device = arrays.device();
  Stream stream = arrays.stream();
  arrays.run(stream, [&] {
    convert_channels(arrays.first(), from, result.tensor, to, channels, stream, device);
  });
  return finished(result.array, out);
}

}  // namespace

void define_einsum_and_permutes(nb::module_& module) {
  module.def("einsum", contracted, "expression"_a, "operands"_a, "out"_a = nb::none(),
             "out_dtype"_a = nb::none(), "alpha"_a = 1.0, "beta"_a = 0.0,
             "activation"_a = nb::none(), "scale"_a = nb::none(), "bias"_a = nb::none(),
             "residual"_a = nb::none(), einsum_doc);
  module.def("permute", permuted_array, "x"_a, "order"_a, nb::kw_only(), "out"_a = nb::none(),
             "out_dtype"_a = nb::none(), "scale"_a = 1.0, permute_doc);
  module.def("convert_layout", in_layout, "x"_a, "source"_a, "target"_a, nb::kw_only(),
             "channels"_a = nb::none(), "out"_a = nb::none(), "out_dtype"_a = nb::none(),
             layout_doc);
}

}  // namespace heddle::python
