// The arrays of one call, which all lie where the first does, kept alive until it is queued.
#pragma once

#include <functional>

#include "heddle/kernel/strided_arguments.hpp"
#include "python/framework.hpp"
#include "types/slots.hpp"

namespace heddle::python {

class Arrays {
 public:
  /// With `any_type`, elements that heddle has no type for become others of their size: those of 16
  /// bytes, a last dimension of two f64.
  Arrays(nb::object first, const char* name, bool any_type = false);

  const Tensor& first() const { return first_tensor_; }
  bool opaque() const { return opaque_; }
  const Framework& framework() const { return framework_; }
  Device& device() const { return device_at(place_); }
  Stream stream() const { return place_.on_host() ? nullptr : framework_.current_stream(place_); }

  Tensor input(nb::handle object, const char* name);
  /// Of an epilogue: left out if it is None, and a scalar as a vector of one.
  Tensor term(nb::handle object, const char* name);
  void require_beside(const Place& place, const char* name) const;

  struct Output {
    nb::object array;
    Tensor tensor;
  };
  /// `out`, or if that is None a new array. `typed` says that the caller has named the type.
  Output output(nb::handle out, std::span<const std::int64_t> extents, DataType type, bool typed,
                bool channels_last = false);

  /// Each releases the GIL, and waits where the library has no stream to share.
  void run(Stream stream, const std::function<void()>& enqueue) const;
  void run(Stream stream, const std::function<const Plan&()>& find_plan,
           const BySlot<const Tensor*>& tensors, Scales scales) const;

 private:
  Array read(nb::handle object, const char* name) const;
  Tensor keep(Array& array, nb::handle object, const char* name);

  const char* first_name_;
  nb::object first_;
  const Framework& framework_;
  Tensor first_tensor_;
  bool opaque_ = false;
  Place place_;
  std::array<nb::object, tensor_slots + 3> owners_;
  int owner_count_ = 0;
};

/// The type that `out_dtype` names, unless it is None.
DataType type_or(nb::handle dtype, DataType otherwise);
void require_out_for_beta(nb::handle out, double beta);
/// Tells the library of a write to the caller's `out`, and returns the result.
nb::object finished(nb::object result, nb::handle out);

}  // namespace heddle::python
