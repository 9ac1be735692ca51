#include "python/product.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "heddle/core/integer.hpp"
#include "heddle/kernel/gemm_config.hpp"
#include "planner/format_check.hpp"
#include "planner/recent_plans.hpp"
#include "python/arrays.hpp"
#include "python/packing.hpp"
#include "python/result_shape.hpp"
#include "types/activation_name.hpp"
#include "types/extents.hpp"
#include "types/slots.hpp"

namespace heddle::python {
namespace {

double factor(double value, const char* name, DataType input) {
  if (input != DataType::f64 && std::isfinite(value) &&
      std::abs(value) > std::numeric_limits<float>::max())
    throw Error(fmt::format("{} is {}, which float32 cannot hold", name, value));
  return value;
}

DataType parse_out_dtype(nb::handle dtype, DataType input) {
  const std::string name = dtype_name(dtype);
  if (const auto type = type_named(name); type && holds_product(*type, input)) return *type;
  throw nb::type_error(
      fmt::format("out_dtype is {}, but a is {}, so it must be {}", name, name_of(input),
                  is_integer(input) ? "int32, int8, uint8, float16, bfloat16 or float32, spelled so"
                                    : planner::output_types(input))
          .c_str());
}

bool is_nibbles(nb::handle operand) {
  static const nb::handle type =
      nb::object(nb::module_::import_("heddle._nibbles").attr("U4")).release();
  return operand.type().is(type);
}

template <class Operand>
const Packed<Operand>* packed_in(nb::handle operand) {
  static const nb::handle type = nb::type<Packed<Operand>>();
  return operand.type().is(type) ? nb::inst_ptr<Packed<Operand>>(operand) : nullptr;
}

nb::object array_in(nb::handle operand) {
  return is_nibbles(operand) ? operand.attr("packed") : nb::borrow(operand);
}

/// The arrays of a product, and the problem that they make.
class Call : public Arrays {
 public:
  Call(nb::handle a, nb::handle b) : Call(a, b, packed_in<SparseMatrix>(a)) {}

  Call(nb::handle a, nb::handle b, const Packed<SparseMatrix>* sparse)
      : Arrays(array_in(sparse != nullptr ? b : a), sparse != nullptr ? "b" : "a"),
        sparse_(sparse),
        weights_(sparse != nullptr ? nullptr : packed_in<QuantisedWeights>(b)) {
    // Until `run`, a packed operand has the shape of what it stands for.
    if (sparse_ != nullptr) {
      require_beside(sparse_->place, "a");
      problem.a = Tensor(nullptr, sparse_->operand.values.type,
                         {sparse_->operand.values.extents[0], sparse_->operand.k});
      problem.b = first();
    } else if (weights_ != nullptr) {
      problem.a = first();
      require_beside(weights_->place, "b");
      problem.b = Tensor(nullptr, weights_->operand.group_scales.type,
                         {weights_->operand.k, weights_->operand.nibbles.extents[1]});
      if (bits_in(problem.a.type) == 16 && problem.a.type != problem.b.type) {
        throw nb::type_error(
            fmt::format("a is {}, but b was packed for {}: give the packer a's dtype",
                        name_of(problem.a.type), name_of(problem.b.type))
                .c_str());
      }
    } else {
      problem.a = first();
      problem.b = input(array_in(b), "b");
    }
    if (is_nibbles(a)) describe_nibbles(a, "a", problem.a, problem.options.a_zero_points);
    if (is_nibbles(b)) describe_nibbles(b, "b", problem.b, problem.options.b_zero_points);
  }

  /// One value of any shape counts as a vector.
  Tensor vector_or_single(nb::handle object, const char* name) {
    const Tensor tensor = input(object, name);
    const auto extents = extents_of(tensor);
    return std::ranges::count(extents, 1) == tensor.rank ? Tensor(tensor.data, tensor.type, {1})
                                                         : require_vector(tensor, name);
  }

  Tensor vector(nb::handle object, const char* name) {
    return require_vector(input(object, name), name);
  }

  Tensor matrices(nb::handle object, const char* name) {
    const Tensor tensor = input(object, name);
    if (tensor.rank < 2)
      throw Error(fmt::format("{} must have two dimensions or more, not {}", name, tensor.rank));
    return tensor;
  }

  /// Sets the problem's c to `out`, or to a new array, and returns that.
  nb::object result(const ResultShape& shape, const Keywords& keywords) {
    const bool typed = !keywords.out_dtype.is_none();
    require_out_for_beta(keywords.out, keywords.beta);
    const DataType type =
        typed ? parse_out_dtype(keywords.out_dtype, problem.a.type) : product_type(problem.a.type);
    auto [array, tensor] = output(keywords.out, shape.extents(), type, typed);
    shape.require_equal(tensor, "out");
    problem.c = tensor;
    shape.make_matrices(problem.c);
    return array;
  }

  void multiply() {
    if (sparse_ != nullptr)
      problem = problem_of(sparse_->operand, problem.b, problem.c, problem.options);
    if (weights_ != nullptr)
      problem = problem_of(problem.a, weights_->operand, problem.c, problem.options);
    Device& where = device();
    Stream queue = stream();
    tell_observer(where, queue);
    const GemmProblem& p = problem;
    run(queue,
        [&]() -> const Plan& { return planner::recent_plan(p.a, p.b, p.c, p.options, where); },
        tensors_of(p), {p.options.alpha, p.options.beta});
  }

  GemmProblem problem;

 private:
  static Tensor require_vector(const Tensor& tensor, const char* name) {
    if (tensor.rank != 1)
      throw Error(fmt::format("{} must be a vector, but has {} dimensions", name, tensor.rank));
    return tensor;
  }

  /// Turns the tensor of a U4's bytes into that of its nibbles.
  void describe_nibbles(nb::handle operand, const char* name, Tensor& tensor, Tensor& zero_points) {
    const auto length = nb::cast<std::int64_t>(operand.attr("length"));
    const int last = tensor.rank - 1;
    if (tensor.type != DataType::u8 || length < 0 || (length + 1) / 2 != tensor.extents.at(last) ||
        (length > 2 && tensor.strides.at(last) != 1)) {
      throw Error(fmt::format(
          "{} is a U4 of length {}, which needs contiguous rows of {} uint8, but it has {}", name,
          length, (length + 1) / 2, to_string(tensor)));
    }
    tensor.type = DataType::u4;
    for (std::int64_t& stride : tensor.strides) stride *= 2;
    tensor.extents.at(last) = length;
    tensor.strides.at(last) = 1;
    if (nb::cast<bool>(operand.attr("transposed"))) tensor = tensor.transposed();
    if (const nb::object given = operand.attr("zero_points"); !given.is_none())
      zero_points = vector_or_single(given, "zero_points");
  }

  void tell_observer(Device& device, Stream stream) const {
    PyObject* observer = nullptr;
    if (PyContextVar_Get(observer_variable().ptr(), nullptr, &observer) != 0)
      throw nb::python_error();
    if (observer != nullptr) nb::steal(observer)(ObservedCall{problem, &device, stream});
  }

  const Packed<SparseMatrix>* sparse_;
  const Packed<QuantisedWeights>* weights_;
};

}  // namespace

nb::handle observer_variable() {
  static const nb::handle variable = PyContextVar_New("heddle.observer", nullptr);
  return variable;
}

nb::object multiply(nb::handle a, nb::handle b, nb::handle group_sizes, const Keywords& keywords) {
  Call call(a, b);
  GemmProblem& problem = call.problem;
  GemmOptions& options = problem.options;
  if (problem.a.type != problem.b.type && !multiplies(problem.a.type, problem.b.type)) {
    throw nb::type_error(
        fmt::format("a is {}, but b is {}", name_of(problem.a.type), name_of(problem.b.type))
            .c_str());
  }
  if (group_sizes.is_valid()) {
    options.group_sizes = call.vector(group_sizes, "group_sizes");
    options.grouping = problem.b.rank == 3 ? Grouping::m : Grouping::k;
  }
  const ResultShape shape =
      group_sizes.is_valid()
          ? ResultShape::of_groups(problem.a, problem.b, options.group_sizes, options.grouping)
          : ResultShape::of_matmul(problem.a, problem.b);

  options.alpha = factor(keywords.alpha, "alpha", problem.a.type);
  options.beta = factor(keywords.beta, "beta", problem.a.type);
  if (!keywords.scale.is_none()) options.scale = call.vector_or_single(keywords.scale, "scale");
  if (!keywords.row_scale.is_none())
    options.row_scale = call.vector_or_single(keywords.row_scale, "row_scale");
  if (!keywords.bias.is_none()) options.bias = call.vector(keywords.bias, "bias");
  if (!keywords.row_bias.is_none()) options.row_bias = call.vector(keywords.row_bias, "row_bias");
  if (!keywords.residual.is_none()) {
    options.residual = call.input(keywords.residual, "residual");
    shape.require_broadcast(options.residual, "residual");
    shape.make_matrices(options.residual);
  }
  if (keywords.activation) options.activation = parse_activation(*keywords.activation);
  if (keywords.functor) options.functor = *keywords.functor;
  options.f16_sums = keywords.f16_sums;
  options.flush_subnormals = keywords.flush_subnormals;
  options.tf32 = keywords.tf32;
  options.fast_fp8_sums = keywords.fast_fp8_sums;
  if (!keywords.a_block_scales.is_none())
    options.a_block_scales = call.matrices(keywords.a_block_scales, "a_block_scales");
  if (!keywords.b_block_scales.is_none())
    options.b_block_scales = call.matrices(keywords.b_block_scales, "b_block_scales");

  nb::object result = call.result(shape, keywords);
  call.multiply();
  return keywords.out.is_none() && shape.extents().empty() ? call.framework().scalar(result)
                                                           : finished(result, keywords.out);
}

}  // namespace heddle::python
