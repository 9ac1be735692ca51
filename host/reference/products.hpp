// A GEMM problem as a list of plain matrix products: one for each batch or group.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "types/slots.hpp"

namespace heddle::reference {

// Dimensions count from the last, as broadcasting aligns them.
constexpr int columns = 0;
constexpr int rows = 1;

/// 1 for a dimension that the tensor lacks.
std::int64_t extent_of(const Tensor& tensor, int from_last);
/// 0 for a dimension that the tensor lacks or broadcasts.
std::int64_t stride_of(const Tensor& tensor, int from_last);

struct Product {
  std::int64_t m, n, k;
  std::int64_t first_row = 0;  ///< where its group starts along m
  std::int64_t first_k = 0;    ///< and along k
  // Of its first element in each tensor that may have batch dimensions.
  BySlot<std::int64_t> offsets{};
};

class Products {
 public:
  /// Raises if the sizes do not suit the problem's grouping.
  Products(const GemmProblem& problem, std::span<const int> group_sizes);

  const GemmProblem& problem() const { return problem_; }
  std::int64_t size() const;
  Product operator[](std::int64_t index) const;
  /// The largest m, n and k among them.
  Product largest() const;

  /// The problem without what lies past the sum of its groups.
  GemmProblem used_part() const;
  double flops() const;
  /// What must cross the memory bus at least.
  double bytes() const;

 private:
  GemmProblem problem_;
  std::vector<std::int64_t> group_starts_{0};
};

}  // namespace heddle::reference
