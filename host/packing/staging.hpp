// Brings a packer's inputs to the host, and its results to the device.
#pragma once

#include <fmt/core.h>

#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/tensor.hpp"
#include "types/extents.hpp"

namespace heddle::packing {

/// A copy of a vector or a matrix with any strides. A vector is one row.
class HostMatrix {
 public:
  HostMatrix(const Tensor& tensor, const char* name, Device& device) : type_(tensor.type) {
    if (from_end(tensor, 1) == 0 || from_end(tensor, 2) == 0) return;
    if (tensor.data == nullptr) throw Error(fmt::format("the pointer to {} is null", name));
    i64 last = 0;
    for (int d = 0; d < tensor.rank; ++d) {
      const i64 stride = strides_.at(2 - tensor.rank + d) = tensor.strides.at(d) * size_of(type_);
      (stride < 0 ? first_ : last) += (tensor.extents.at(d) - 1) * stride;
    }
    bytes_.resize(last - first_ + size_of(type_));
    device.copy(bytes_.data(), static_cast<const char*>(tensor.data) + first_, bytes_.size());
  }

  /// T has the size of an element.
  template <class T>
  T at(i64 row, i64 column) const {
    T value;
    std::memcpy(&value, &bytes_[row * strides_[0] + column * strides_[1] - first_], sizeof value);
    return value;
  }
  float number(i64 row, i64 column) const {
    if (type_ == DataType::f16) return at<f16>(row, column);
    return type_ == DataType::bf16 ? at<bf16>(row, column) : at<float>(row, column);
  }

 private:
  DataType type_;
  std::array<i64, 2> strides_{};
  i64 first_ = 0;
  std::vector<char> bytes_;
};

struct Part {
  Tensor* tensor;
  std::span<const u32> words;
};

/// Puts the parts in one buffer, and points their tensors at them.
inline std::shared_ptr<const Buffer> upload(std::initializer_list<Part> parts, Device& device) {
  const auto room = [](const Part& part) { return (part.words.size_bytes() / 256 + 1) * 256; };
  std::size_t bytes = 0;
  for (const Part& part : parts) bytes += room(part);
  auto buffer = std::make_shared<const Buffer>(device, bytes);
  auto* next = static_cast<char*>(buffer->data());
  for (const Part& part : parts) {
    if (!part.words.empty()) device.copy(next, part.words.data(), part.words.size_bytes());
    if (part.tensor->present()) part.tensor->data = next;
    next += room(part);
  }
  return buffer;
}

/// Long rows start on cache lines, and all on 16 bytes.
inline i64 pitch_in_words(i64 words) {
  return round_up(greater<i64>(words, 1), words >= 256 ? 32 : 4);
}

}  // namespace heddle::packing
