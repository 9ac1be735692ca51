// An array library: how to read its arrays, make new ones and find its current stream.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "heddle/tensor.hpp"
#include "python/place.hpp"

namespace heddle::python {

namespace nb = nanobind;

/// A Python array's memory. Here a rank of 0 is a scalar.
struct Array {
  Tensor tensor;
  Place place;
  int bits = 0;       ///< of an element
  bool known = true;  ///< if not, heddle has no such type, and the tensor's is u8
  bool writable = true;
  nb::object owner{};  ///< the DLPack capsule, if there is one
};

/// Asks an adapter from heddle/_frameworks.py. `name` is the argument's, for errors.
class Framework {
 public:
  explicit Framework(nb::object adapter) : adapter_(std::move(adapter)) {}
  virtual ~Framework() = default;

  virtual Array read(nb::handle array, const char* name) const;
  /// A packed array beside `like`, of its type unless another is given. Its second dimension is
  /// the fastest if `channels_last` and the library allows.
  virtual nb::object empty(nb::handle like, const Place& place,
                           std::span<const std::int64_t> extents, std::optional<DataType> type,
                           bool channels_last) const;
  /// `place` is a GPU.
  virtual Stream current_stream(const Place& place) const;
  /// Whether its allocator is safe for memory that is freed as soon as the launches are queued,
  /// even if they are being captured.
  virtual bool lends_workspace() const { return false; }

  /// Whether the library orders its later work after what is queued on `current_stream`.
  bool shares_stream() const { return shares_stream_; }
  bool same_library(const Framework& other) const { return adapter_.is(other.adapter_); }
  void note_write(nb::handle array) const { adapter_.attr("note_write")(array); }
  nb::object scalar(nb::handle array) const { return adapter_.attr("scalar")(array); }

 protected:
  Array describe(const dlpack::Tensor& exported, nb::handle array, const char* name) const;
  /// Raises a TypeError that has the library's error as its cause.
  [[noreturn]] static void refuse(nb::python_error& cause, const char* name);

 private:
  nb::object adapter_;
  bool shares_stream_ = nb::cast<bool>(adapter_.attr("shares_stream"));
};

/// Raises if the object is no array.
const Framework& framework_of(nb::handle array, const char* name);

std::unique_ptr<Framework> torch_framework(nb::object adapter);

nb::tuple tuple_of(std::span<const std::int64_t> values);
/// The name of a dtype of any library, as in "float16".
std::string dtype_name(nb::handle dtype);
const char* dtype_name(DataType type);
/// By that name, or by heddle's own.
std::optional<DataType> type_named(std::string_view name);

}  // namespace heddle::python
