// A tensor's extents, whole or counted from the last as broadcasting aligns them.
#pragma once

#include "heddle/tensor.hpp"

namespace heddle {

inline std::span<const std::int64_t> extents_of(const Tensor& tensor) {
  return std::span(tensor.extents).first(tensor.rank);
}

inline double elements_in(const Tensor& tensor) {
  double count = 1;
  for (const std::int64_t extent : extents_of(tensor)) count *= static_cast<double>(extent);
  return count;
}

/// The last extent is at place 1, and those before the first are 1.
inline std::int64_t from_end(const Tensor& tensor, int place) {
  return place > tensor.rank ? 1 : tensor.extents.at(tensor.rank - place);
}

/// Whether the leading `rank` dimensions of `tensor` broadcast to the leading `to_rank` of `to`.
inline bool broadcasts(const Tensor& tensor, int rank, const Tensor& to, int to_rank) {
  for (int i = 1; i <= rank; ++i) {
    const std::int64_t extent = tensor.extents.at(rank - i);
    if (extent != 1 && (i > to_rank || extent != to.extents.at(to_rank - i))) return false;
  }
  return true;
}

}  // namespace heddle
