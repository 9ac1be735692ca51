// Numbers in a device's memory.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "heddle/core/number.hpp"
#include "heddle/device.hpp"

namespace heddle::test {

inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// `value(0)`, `value(1)` and so on.
template <class Value>
std::vector<float> tabulate(std::int64_t count, Value value) {
  std::vector<float> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(value(i));
  return values;
}

inline std::vector<float> repeated(std::int64_t count, float value) {
  return tabulate(count, [=](std::int64_t) { return value; });
}

/// The host's side of it is in floats, whatever T is.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<float>& values, Device& device = default_device())
      : device_(&device), buffer_(device, values.size() * sizeof(T)) {
    const std::vector<T> narrow(values.begin(), values.end());
    device.copy(buffer_.data(), narrow.data(), buffer_.bytes());
  }

  T* data() const { return static_cast<T*>(buffer_.data()); }

  /// Waits for the stream first.
  std::vector<float> read(Stream stream = nullptr) const {
    std::vector<T> narrow(buffer_.bytes() / sizeof(T));
    device_->synchronize(stream);
    device_->copy(narrow.data(), buffer_.data(), buffer_.bytes());
    return {narrow.begin(), narrow.end()};
  }

 private:
  Device* device_;
  Buffer buffer_;
};

}  // namespace heddle::test
