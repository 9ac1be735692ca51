// A GEMM reduced to what its kernels see: three extents, up to three batch dimensions, and
// matrices.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "heddle/kernel/strided_arguments.hpp"
#include "heddle/op/gemm_setup.hpp"
#include "planner/slots.hpp"

namespace heddle::planner {

/// The rows of a, c and the terms are M; those of b are N.
struct Matrix {
  bool present = false;
  Address address;
  Number number = Number::f32;
  int alignment = 16;  ///< of the address, in bytes
  i64 rows = 1;
  i64 columns = 1;
  i64 row_stride = 0;
  i64 column_stride = 0;
  std::vector<i64> batch_strides{};
  bool only_by_rows = false;  ///< a row stride of 1 is of no use to the kernels
  int block = 1;              ///< of a side, as in `Coded`
  /// With a window, the strides are those of its images and its channels.
  WindowForm window_form{};
  Window window{};

  bool windowed() const { return window_form.kind != WindowKind::none; }
  UnitStride unit() const;
  MatrixForm form() const { return {number, unit(), window_form}; }
  /// With a pointer that says only how it is aligned.
  StridedOperand operand(const GemmExtents& extents) const;
  /// Without the pointer.
  StridedMatrix strides() const;
  Matrix transposed() const;
};

struct NormalGemm {
  i64 k = 0;
  std::vector<i64> batch;  ///< the fastest first; at most three in a piece
  Matrix a, b, c, column_scale, row_scale, column_bias, row_bias, residual;
  Coding coding = Coding::none;
  /// Each has its operand's rows. Until a pre-pass makes their records, zero points stand here.
  Matrix a_side, b_side;
  Matrix order;  ///< of packed weights: the k of the other operand for each of theirs
  // Where the output lies in the user's, for a functor.
  Position origin;
  std::vector<i64> batch_weights;
  bool exchanged = false;
  bool partial = false;  ///< it has only some of the rows or columns
  const GemmOptions* options = nullptr;

  GemmExtents extents() const;
  CodingForm coding_form() const { return {coding, a_side.block, b_side.block}; }
  GemmFormat format() const { return format_of(a.form(), b.form(), c.form(), coding_form()); }
  StridedOperands operands() const;
  bool has_windows() const {
    return a.windowed() || b.windowed() || c.windowed() || residual.windowed();
  }
  std::array<Matrix*, 10> matrices() {
    return {&a,           &b,        &c,        &column_scale, &row_scale,
            &column_bias, &row_bias, &residual, &a_side,       &b_side};
  }
  /// The matrices whose rows are M: all but b and the sides.
  std::array<Matrix*, 7> tall_matrices() {
    return {&a, &c, &column_scale, &row_scale, &column_bias, &row_bias, &residual};
  }
  /// Whether the epilogue needs the rows' numbers, so that they cannot trade places with a batch.
  bool numbers_rows() const {
    return row_scale.row_stride != 0 || row_bias.present || a_side.row_stride != 0 ||
           !options->functor.empty();
  }
  /// The same product, computed as its transpose.
  NormalGemm exchange() const;
};

/// AMD counts a grid's threads in 32 bits. No config has over 1024 for each 64 x 64 of the output.
inline constexpr i64 most_tiles = (i64{1} << 22) - 1;
static_assert(most_tiles * 64 <= max_extent);

/// Of one group: those of the tensor that its places and taps can reach.
double elements_under(const Window& window);
/// Of the whole batch, with repeated matrices counted once.
double distinct_bytes(const Matrix& matrix, const GemmExtents& extents);

/// Broadcasts, joins batch dimensions where strides allow, and folds a batch that shares an operand
/// into the other's rows. There is one piece, unless the problem is empty or exceeds one launch.
/// The first piece is the largest, and all have the alignment of the worst.
std::vector<NormalGemm> normalise(const GemmProblem& problem);

}  // namespace heddle::planner
