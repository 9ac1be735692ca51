#include "heddle/tensor.hpp"

#include <algorithm>
#include <utility>

#include "heddle/arch/error.hpp"
#include "types/names.hpp"

namespace heddle {
namespace {

#define HEDDLE_NAME(name) #name,
constexpr std::string_view type_names[] = {HEDDLE_NUMBERS(HEDDLE_NAME)};
#undef HEDDLE_NAME

void pack(Tensor& tensor) {
  std::int64_t stride = 1;
  for (int d = tensor.rank - 1; d >= 0; --d) {
    tensor.strides[d] = stride;
    std::int64_t extent = std::max<std::int64_t>(tensor.extents[d], 1);
    if (tensor.type == DataType::u4 && d == tensor.rank - 1)
      extent += extent % 2;  // rows start on bytes
    if (__builtin_mul_overflow(stride, extent, &stride)) {
      throw Error("the tensor " + to_string(tensor) + " has more than 2^63 elements");
    }
  }
}

}  // namespace

std::string_view name_of(DataType type) { return type_names[static_cast<std::size_t>(type)]; }

DataType parse_data_type(std::string_view name) {
  return static_cast<DataType>(index_of_name("data type", name, type_names));
}

Tensor::Tensor(const void* data, DataType type, std::span<const std::int64_t> extents,
               std::span<const std::int64_t> strides)
    : data(const_cast<void*>(data)), type(type), rank(static_cast<int>(extents.size())) {
  if (extents.size() > max_rank) {
    throw Error("a tensor has at most " + std::to_string(max_rank) + " dimensions, not " +
                std::to_string(extents.size()));
  }
  std::ranges::copy(extents, this->extents.begin());
  if (std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; })) {
    throw Error("the tensor " + to_string(*this) + " has a negative extent");
  }
  if (strides.empty()) {
    pack(*this);
  } else if (strides.size() == extents.size()) {
    std::ranges::copy(strides, this->strides.begin());
  } else {
    throw Error("the tensor " + to_string(*this) + " needs " + std::to_string(rank) +
                " strides, not " + std::to_string(strides.size()));
  }
}

Tensor::Tensor(const void* data, DataType type, std::initializer_list<std::int64_t> extents,
               std::initializer_list<std::int64_t> strides)
    : Tensor(data, type, std::span(extents), std::span(strides)) {}

Tensor Tensor::transposed() const {
  if (rank < 2)
    throw Error("the tensor " + to_string(*this) + " lacks two dimensions to transpose");
  Tensor result = *this;
  std::swap(result.extents[rank - 2], result.extents[rank - 1]);
  std::swap(result.strides[rank - 2], result.strides[rank - 1]);
  return result;
}

std::string to_string(const Tensor& tensor) {
  std::string text = std::string(name_of(tensor.type)) + " [";
  for (int d = 0; d < tensor.rank; ++d) {
    if (d > 0) text += ", ";
    text += std::to_string(tensor.extents[d]);
  }
  return text + "]";
}

}  // namespace heddle
