#include "python/framework.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace heddle::python {
namespace {

using Code = nb::dlpack::dtype_code;

nb::handle adapters() {
  static const nb::handle module = nb::module_::import_("heddle._frameworks").release();
  return module;
}

struct KnownType {
  DataType type;
  const char* name;
  int code;  ///< DLPack's
};

constexpr KnownType known_types[] = {{DataType::f16, "float16", 2},
                                     {DataType::bf16, "bfloat16", 4},
                                     {DataType::f32, "float32", 2},
                                     {DataType::i32, "int32", 0},
                                     {DataType::i8, "int8", 0},
                                     {DataType::u8, "uint8", 1},
                                     {DataType::f64, "float64", 2},
                                     {DataType::e4m3, "float8_e4m3fn", 10},
                                     {DataType::e5m2, "float8_e5m2", 12},
                                     {DataType::e4m3fnuz, "float8_e4m3fnuz", 11},
                                     {DataType::e5m2fnuz, "float8_e5m2fnuz", 13}};

std::optional<DataType> type_of(nb::dlpack::dtype dtype, nb::handle array) {
  const auto exported_as = [&](const KnownType& known, int code) {
    return dtype.code == code && dtype.bits == bits_in(known.type) && dtype.lanes == 1;
  };
  // NumPy and CuPy export the types of ml_dtypes only as their bits.
  constexpr int bits = static_cast<int>(Code::UInt);
  for (const KnownType& known : known_types) {
    if (known.code != bits && exported_as(known, known.code)) return known.type;
  }
  const std::string own_name = nb::hasattr(array, "dtype") ? dtype_name(array.attr("dtype")) : "";
  for (const KnownType& known : known_types) {
    if (exported_as(known, bits) && own_name == known.name) return known.type;
  }
  if (dtype.code == bits && dtype.bits == 8 && dtype.lanes == 1) return DataType::u8;
  return std::nullopt;
}

}  // namespace

nb::tuple tuple_of(std::span<const std::int64_t> values) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(values)));
  if (!tuple.is_valid()) throw nb::python_error();
  for (Py_ssize_t i = 0; i < std::ssize(values); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  return tuple;
}

const char* dtype_name(DataType type) {
  return std::ranges::find(known_types, type, &KnownType::type)->name;
}

std::optional<DataType> type_named(std::string_view name) {
  for (const KnownType& known : known_types) {
    // NumPy's "i8" and "u8" have eight bytes.
    if (name == known.name || (name == name_of(known.type) && !is_byte(known.type)))
      return known.type;
  }
  return std::nullopt;
}

std::string dtype_name(nb::handle dtype) {
  return nb::str(adapters().attr("dtype_name")(dtype)).c_str();
}

Array Framework::describe(const dlpack::Tensor& exported, nb::handle array,
                          const char* name) const {
  const auto rank = static_cast<std::size_t>(exported.ndim);
  const auto data = reinterpret_cast<std::uintptr_t>(exported.data) + exported.byte_offset;
  const std::optional<DataType> type = type_of(exported.dtype, array);
  return {.tensor = Tensor(reinterpret_cast<void*>(data), type.value_or(DataType::u8),
                           std::span(exported.shape, rank),
                           std::span(exported.strides, exported.strides == nullptr ? 0 : rank)),
          .place = place_of(exported, name),
          .bits = exported.dtype.bits * exported.dtype.lanes,
          .known = type.has_value()};
}

void Framework::refuse(nb::python_error& cause, const char* name) {
  nb::raise_from(cause, PyExc_TypeError, "%s cannot be read in place: %s", name,
                 nb::str(cause.value()).c_str());
}

Array Framework::read(nb::handle array, const char* name) const {
  nb::object capsule;
  try {
    capsule = adapter_.attr("export")(array);
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    refuse(error, name);
  }
  // The capsule is left unconsumed, so it calls the producer's deleter itself.
  const auto content = [&](const char* kind) {
    return PyCapsule_IsValid(capsule.ptr(), kind) != 0 ? PyCapsule_GetPointer(capsule.ptr(), kind)
                                                       : nullptr;
  };
  using Versioned = dlpack::VersionedTensor;
  const auto* versioned = static_cast<const Versioned*>(content("dltensor_versioned"));
  const auto* exported = versioned != nullptr && versioned->version.known()
                             ? &versioned->tensor
                             : static_cast<const dlpack::Tensor*>(content("dltensor"));
  if (exported == nullptr)
    throw nb::type_error(fmt::format("{} exports no capsule of DLPack 0 or 1", name).c_str());

  Array result = describe(*exported, array, name);
  result.writable =
      versioned == nullptr || (versioned->flags & (Versioned::read_only | Versioned::copied)) == 0;
  result.owner = std::move(capsule);
  // CuPy divides byte strides as unsigned numbers. Multiplying back restores a negative one.
  const int size = std::max(result.bits / 8, 1);
  for (std::int64_t& stride : std::span(result.tensor.strides).first(result.tensor.rank))
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size) / size;
  return result;
}

nb::object Framework::empty(nb::handle like, const Place&, std::span<const std::int64_t> extents,
                            std::optional<DataType> type, bool channels_last) const {
  return adapter_.attr(channels_last ? "empty_channels_last" : "empty")(
      like, tuple_of(extents), type ? nb::object(nb::str(dtype_name(*type))) : nb::none());
}

Stream Framework::current_stream(const Place& place) const {
  return reinterpret_cast<Stream>(
      nb::cast<std::uintptr_t>(adapter_.attr("current_stream")(place.ordinal)));
}

const Framework& framework_of(nb::handle array, const char* name) {
  // Guarded by the GIL. Never destroyed, since the interpreter ends before static destructors run.
  static auto& known = *new std::unordered_map<PyObject*, std::unique_ptr<Framework>>;
  const nb::handle type = array.type();
  if (const auto found = known.find(type.ptr()); found != known.end()) return *found->second;

  if (!nb::hasattr(array, "__dlpack__")) {
    throw nb::type_error(
        fmt::format("{} must be a NumPy, PyTorch, CuPy or other DLPack array, not {}", name,
                    nb::type_name(type).c_str())
            .c_str());
  }
  nb::object adapter = adapters().attr("adapter_for")(type);
  std::unique_ptr<Framework> framework = nb::isinstance(adapter, adapters().attr("Torch"))
                                             ? torch_framework(std::move(adapter))
                                             : std::make_unique<Framework>(std::move(adapter));
  return *known.try_emplace(type.inc_ref().ptr(), std::move(framework)).first->second;
}

}  // namespace heddle::python
