// NumPy's rules for the shape of a product, and the way from them to the runtime's matrices.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "heddle/block/grouping.hpp"
#include "heddle/tensor.hpp"

namespace heddle::python {

class ResultShape {
 public:
  /// Raises if the shapes disagree. Turns a vector `a` into a row and a vector `b` into a column.
  static ResultShape of_matmul(Tensor& a, Tensor& b);
  static ResultShape of_groups(const Tensor& a, const Tensor& b, const Tensor& sizes,
                               Grouping grouping);

  /// As the caller sees them: without the dimensions that vectors lack.
  std::span<const std::int64_t> extents() const { return std::span(extents_).first(rank_); }

  /// Raises unless the tensor has these extents.
  void require_equal(const Tensor& tensor, const char* name) const;
  /// Raises unless the tensor broadcasts to these extents.
  void require_broadcast(const Tensor& tensor, const char* name) const;
  /// Gives a tensor that broadcasts to the result the dimensions that vectors lack.
  void make_matrices(Tensor& tensor) const;

 private:
  void append(std::int64_t extent) { extents_.at(rank_++) = extent; }

  std::array<std::int64_t, Tensor::max_rank> extents_{};
  int rank_ = 0;
  bool has_rows_ = true;
  bool has_columns_ = true;
};

}  // namespace heddle::python
