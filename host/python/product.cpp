#include "python/product.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "heddle/core/integer.hpp"
#include "planner/recent_plans.hpp"
#include "planner/slots.hpp"
#include "python/framework.hpp"
#include "python/result_shape.hpp"
#include "types/activation_name.hpp"

namespace heddle::python {
namespace {

float factor(double value, const char* name) {
  if (std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max())
    throw Error(fmt::format("{} is {}, which float32 cannot hold", name, value));
  return static_cast<float>(value);
}

DataType parse_out_dtype(nb::handle dtype, DataType input) {
  using enum DataType;
  const std::string name = dtype_name(dtype);
  for (const DataType type : {f16, bf16, f32, i32, i8, u8}) {
    // NumPy's "i8" and "u8" have eight bytes.
    const bool named = name == dtype_name(type) || (name == name_of(type) && !is_byte(type));
    if (named && (is_byte(input) || type == input || type == f32)) return type;
  }
  throw nb::type_error(
      fmt::format("out_dtype is {}, but a is {}, so it must be {}", name, name_of(input),
                  is_byte(input) ? "int32, int8, uint8, float16, bfloat16 or float32, spelled so"
                                 : "float32 or the inputs' type")
          .c_str());
}

/// The arrays of a call, which all lie where `a` does, kept alive until it is queued.
class Call {
 public:
  explicit Call(nb::handle a) : a_(a), framework_(framework_of(a, "a")) {
    Array array = framework_.read(a, "a");
    place_ = array.place;
    problem.a = keep(array);
  }

  Tensor input(nb::handle object, const char* name) {
    Array array = read(object, name);
    return keep(array);
  }

  Tensor vector(nb::handle object, const char* name) {
    const Tensor tensor = input(object, name);
    if (tensor.rank != 1)
      throw Error(fmt::format("{} must be a vector, but has {} dimensions", name, tensor.rank));
    return tensor;
  }

  /// Sets the problem's c to `out`, or to a new array, and returns that.
  nb::object output(const ResultShape& shape, const Keywords& keywords) {
    const bool given = !keywords.out.is_none();
    const bool typed = !keywords.out_dtype.is_none();
    if (!given && keywords.beta != 0) throw Error("beta scales the old values of out, so pass out");
    const DataType type =
        typed ? parse_out_dtype(keywords.out_dtype, problem.a.type) : product_type(problem.a.type);
    nb::object result =
        given ? nb::borrow(keywords.out)
              : framework_.empty(a_, place_, shape.extents(),
                                 type == problem.a.type ? std::nullopt : std::optional(type));
    Array array = read(result, "out");
    if (!array.writable)
      throw Error(given ? "out is read-only" : "a's library has no writable arrays");
    if (typed && array.tensor.type != type) {
      throw nb::type_error(
          fmt::format("out_dtype is {}, but out is {}", name_of(type), name_of(array.tensor.type))
              .c_str());
    }
    shape.require_equal(array.tensor, "out");
    problem.c = keep(array);
    shape.make_matrices(problem.c);
    return result;
  }

  void run() {
    Device& device = device_at(place_);
    Stream stream = place_.on_host() ? nullptr : framework_.current_stream(place_);
    tell_observer(device, stream);

    nb::object workspace;
    void* scratch = nullptr;
    const nb::gil_scoped_release unlocked;
    const auto& [a, b, c, options] = problem;
    // A copy, since allocating may run Python code that calls heddle and displaces the plan.
    const Plan plan = planner::recent_plan(a, b, c, options, device);
    if (plan.workspace_bytes() > 0 && framework_.lends_workspace()) {
      const nb::gil_scoped_acquire locked;
      const std::int64_t words = ceil_div(static_cast<std::int64_t>(plan.workspace_bytes()), 4);
      workspace = framework_.empty(a_, place_, {&words, 1}, DataType::f32);
      scratch = framework_.read(workspace, "the workspace").tensor.data;
    }
    planner::run_call(plan, a, b, c, options, scratch, stream);
    if (!framework_.shares_stream()) device.synchronize(stream);
  }

  const Framework& framework() const { return framework_; }

  GemmProblem problem;

 private:
  Array read(nb::handle object, const char* name) const {
    const Framework& framework = framework_of(object, name);
    Array array = framework.read(object, name);
    if (array.place != place_) {
      throw Error(fmt::format("a is on {}, but {} is on {}", to_string(place_), name,
                              to_string(array.place)));
    }
    if (!place_.on_host() && !framework.same_library(framework_)) {
      throw nb::type_error(
          fmt::format("a and {} come from different libraries, which have different current "
                      "streams: convert one with from_dlpack",
                      name)
              .c_str());
    }
    return array;
  }

  const Tensor& keep(Array& array) {
    owners_.at(owner_count_++) = std::move(array.owner);
    return array.tensor;
  }

  void tell_observer(Device& device, Stream stream) const {
    PyObject* observer = nullptr;
    if (PyContextVar_Get(observer_variable().ptr(), nullptr, &observer) != 0)
      throw nb::python_error();
    if (observer != nullptr) nb::steal(observer)(ObservedCall{problem, &device, stream});
  }

  nb::handle a_;
  const Framework& framework_;
  Place place_;
  std::array<nb::object, planner::tensor_slots> owners_;
  int owner_count_ = 0;
};

}  // namespace

nb::handle observer_variable() {
  static const nb::handle variable = PyContextVar_New("heddle.observer", nullptr);
  return variable;
}

nb::object multiply(nb::handle a, nb::handle b, nb::handle group_sizes, const Keywords& keywords) {
  Call call(a);
  GemmProblem& problem = call.problem;
  GemmOptions& options = problem.options;
  problem.b = call.input(b, "b");
  if (problem.a.type != problem.b.type) {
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

  options.alpha = factor(keywords.alpha, "alpha");
  options.beta = factor(keywords.beta, "beta");
  if (!keywords.scale.is_none()) options.scale = call.vector(keywords.scale, "scale");
  if (!keywords.row_scale.is_none())
    options.row_scale = call.vector(keywords.row_scale, "row_scale");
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

  nb::object result = call.output(shape, keywords);
  call.run();
  if (!keywords.out.is_none()) {
    framework_of(result, "out").note_write(result);
  } else if (shape.extents().empty()) {
    return call.framework().scalar(result);
  }
  return result;
}

}  // namespace heddle::python
