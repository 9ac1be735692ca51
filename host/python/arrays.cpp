#include "python/arrays.hpp"

#include <fmt/core.h>

#include "planner/recent_plans.hpp"

namespace heddle::python {
namespace {

std::string type_name_of(nb::handle array) {
  return nb::hasattr(array, "dtype") ? dtype_name(array.attr("dtype")) : "of a type unknown here";
}

Tensor as_bits(Tensor tensor, int bits) {
  tensor.type = bits == 8    ? DataType::u8
                : bits == 16 ? DataType::f16
                : bits == 32 ? DataType::f32
                             : DataType::f64;
  if (bits < 128) return tensor;
  if (tensor.rank == Tensor::max_rank)
    throw Error("an array with elements of 16 bytes has at most 15 dimensions");
  for (std::int64_t& stride : tensor.strides) stride *= 2;
  tensor.extents.at(tensor.rank) = 2;
  tensor.strides.at(tensor.rank++) = 1;
  return tensor;
}

}  // namespace

Arrays::Arrays(nb::object first, const char* name, bool any_type)
    : first_name_(name), first_(std::move(first)), framework_(framework_of(first_, name)) {
  Array array = framework_.read(first_, name);
  place_ = array.place;
  opaque_ = any_type && !array.known && is_power_of_two(array.bits) && array.bits >= 8 &&
            array.bits <= 128;
  first_tensor_ = keep(array, first_, name);
}

Tensor Arrays::input(nb::handle object, const char* name) {
  Array array = read(object, name);
  return keep(array, object, name);
}

Tensor Arrays::term(nb::handle object, const char* name) {
  if (object.is_none()) return {};
  const Tensor tensor = input(object, name);
  return tensor.rank == 0 ? Tensor(tensor.data, tensor.type, {1}) : tensor;
}

void Arrays::require_beside(const Place& place, const char* name) const {
  if (place != place_)
    throw Error(fmt::format("{} is on {}, but {} is on {}", first_name_, to_string(place_), name,
                            to_string(place)));
}

Array Arrays::read(nb::handle object, const char* name) const {
  const Framework& framework = framework_of(object, name);
  Array array = framework.read(object, name);
  require_beside(array.place, name);
  if (!place_.on_host() && !framework.same_library(framework_)) {
    throw nb::type_error(
        fmt::format("{} and {} come from different libraries, which have different current "
                    "streams: convert one with from_dlpack",
                    first_name_, name)
            .c_str());
  }
  return array;
}

Tensor Arrays::keep(Array& array, nb::handle object, const char* name) {
  owners_.at(owner_count_++) = std::move(array.owner);
  if (opaque_) {
    if (type_name_of(object) != type_name_of(first_))
      throw nb::type_error(fmt::format("{} is {}, which heddle cannot convert to {}", first_name_,
                                       type_name_of(first_), type_name_of(object))
                               .c_str());
    // DLPack does not carry this fact of PyTorch's.
    if (nb::hasattr(object, "is_conj") && object.attr("is_conj")().is(Py_True))
      throw Error(fmt::format("{} is a lazily conjugated view: call resolve_conj() on it", name));
    return as_bits(array.tensor, array.bits);
  }
  if (array.known) return array.tensor;
  throw nb::type_error(fmt::format("{} is {}; heddle takes float16, bfloat16, float32, float64, "
                                   "four kinds of float8, int8 and uint8, and int32 group sizes",
                                   name, type_name_of(object))
                           .c_str());
}

Arrays::Output Arrays::output(nb::handle out, std::span<const std::int64_t> extents, DataType type,
                              bool typed, bool channels_last) {
  const bool given = !out.is_none();
  const bool alike = type == first_tensor_.type && (!opaque_ || !typed);
  nb::object result =
      given ? nb::borrow(out)
            : framework_.empty(first_, place_, extents, alike ? std::nullopt : std::optional(type),
                               channels_last);
  Array array = read(result, "out");
  const Tensor tensor = keep(array, result, "out");
  if (!array.writable)
    throw Error(given ? "out is read-only"
                      : fmt::format("{}'s library has no writable arrays", first_name_));
  if (typed && tensor.type != type)
    throw nb::type_error(
        fmt::format("out_dtype is {}, but out is {}", name_of(type), name_of(tensor.type)).c_str());
  return {std::move(result), tensor};
}

void Arrays::run(Stream stream, const std::function<void()>& enqueue) const {
  const nb::gil_scoped_release unlocked;
  enqueue();
  if (!framework_.shares_stream()) device().synchronize(stream);
}

void Arrays::run(Stream stream, const std::function<const Plan&()>& find_plan,
                 const BySlot<const Tensor*>& tensors, Scales scales) const {
  nb::object workspace;
  const auto enqueue = [&] {
    // A copy, since allocating may run Python code that calls heddle and displaces the plan.
    const Plan plan = find_plan();  // NOLINT(performance-unnecessary-copy-initialization)
    void* scratch = nullptr;
    if (plan.workspace_bytes() > 0 && framework_.lends_workspace()) {
      const nb::gil_scoped_acquire locked;
      const std::int64_t words = ceil_div(static_cast<std::int64_t>(plan.workspace_bytes()), 4);
      workspace = framework_.empty(first_, place_, {&words, 1}, DataType::f32, false);
      scratch = framework_.read(workspace, "the workspace").tensor.data;
    }
    planner::run_call(plan, tensors, scales, scratch, stream);
  };
  run(stream, std::cref(enqueue));
}

DataType type_or(nb::handle dtype, DataType otherwise) {
  if (dtype.is_none()) return otherwise;
  if (const auto type = type_named(dtype_name(dtype))) return *type;
  throw nb::type_error(
      fmt::format("out_dtype is {}, which heddle cannot write", dtype_name(dtype)).c_str());
}

void require_out_for_beta(nb::handle out, double beta) {
  if (out.is_none() && beta != 0) throw Error("beta scales the old values of out, so pass out");
}

nb::object finished(nb::object result, nb::handle out) {
  if (!out.is_none()) framework_of(result, "out").note_write(result);
  return result;
}

}  // namespace heddle::python
