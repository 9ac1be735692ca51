// The parts of DLPack's binary interface, major version 1, that nanobind does not declare.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

namespace heddle::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

enum DeviceType : std::int32_t {
  cpu = 1,
  cuda = 2,
  cuda_pinned = 3,
  rocm = 10,
  rocm_pinned = 11,
  cuda_managed = 13,
};

struct Version {
  std::uint32_t major;
  std::uint32_t minor;

  bool known() const { return major == 1; }
};

/// What a capsule named "dltensor_versioned" holds. One named "dltensor" begins with the Tensor.
struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  Version version;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

/// What `type(array).__dlpack_c_exchange_api__` holds. A function that fails sets a Python error
/// and returns other than zero.
struct ExchangeApi {
  Version version;
  const void* older_api;
  const void* allocate;
  const void* export_owned;
  const void* import_owned;
  /// The extents and strides are the array's own, so they must be copied at once.
  int (*export_borrowed)(void* array, Tensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

}  // namespace heddle::python::dlpack
