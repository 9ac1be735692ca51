// A GEMM in the terms that the other tools share.
#pragma once

#include <optional>

#include "replay/reading.hpp"

namespace heddle::profiler::replay {

/// Scales of an operand. A vector has one for each row of A or column of B.
enum class Scaling { scalar, vector, blocks_1x128, blocks_128x128 };

struct Matrix {
  DataType type = DataType::f16;
  bool by_columns = true;  ///< as it is multiplied, so after any transpose
  // Either is packed if it is left out.
  std::optional<i64> pitch{};
  std::optional<i64> batch_stride{};
  Scaling scaling = Scaling::scalar;

  /// The least pitch of such a matrix, and how many lines lie a pitch apart.
  std::pair<i64, i64> length_and_lines(i64 rows, i64 columns) const {
    return by_columns ? std::pair(rows, columns) : std::pair(columns, rows);
  }
};

/// D[m, n] = activation(alpha A[m, k] B[k, n] + beta C + bias[m])
struct Product {
  i64 m = 0, n = 0, k = 0, batch = 1;
  Matrix a{}, b{}, d{};
  std::optional<Matrix> c{};  ///< D itself if it is left out
  std::optional<DataType> bias{};
  DataType sums = DataType::f32;  ///< or tf32, which lets f32 inputs be rounded
  GemmOptions options{};
};

/// BLAS's flags N, T and C, in either case.
bool is_transposed(std::string_view flag);

/// Adds the row-major GEMM that has the same memory: the transposed one if D is by columns.
void add_product(Product product, Reading& reading);

}  // namespace heddle::profiler::replay
