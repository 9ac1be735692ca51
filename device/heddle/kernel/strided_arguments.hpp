// The plain arguments of the runtime's GEMM kernels, and the values that select among them.
#pragma once

#include "heddle/descriptor/window.hpp"
#include "heddle/kernel/gemm_config.hpp"
#include "heddle/kernel/gemm_launch.hpp"
#include "heddle/thread/activation_kind.hpp"

namespace heddle {

/// The rows of A, C and the epilogue's terms are M, and those of B are N.
struct StridedMatrix {
  const void* data = nullptr;
  i64 row_stride = 0;
  i64 column_stride = 0;
  i64 batch_strides[3] = {};
};

/// Which of a matrix's two strides is known to be 1.
enum class UnitStride { column, row, neither };

struct MatrixForm {
  Number number = Number::f32;
  UnitStride unit = UnitStride::neither;
  WindowForm window{};
  WindowForm side_window{};

  HEDDLE_FUNCTION constexpr bool windowed() const { return window.kind != WindowKind::none; }
};

HEDDLE_FUNCTION constexpr GemmFormat format_of(MatrixForm a, MatrixForm b, MatrixForm c,
                                               CodingForm coding) {
  return {.a = a.number,
          .b = b.number,
          .output = c.number,
          .a_k_major = a.unit != UnitStride::row,
          .b_k_major = b.unit != UnitStride::row,
          .strided = a.unit != UnitStride::neither && b.unit != UnitStride::neither,
          .coding = coding,
          .windowed = a.windowed() || b.windowed()};
}

/// A tensor that the epilogue reads.
struct TermForm {
  bool present = false;
  Number number = Number::f32;
  UnitStride unit = UnitStride::neither;
  bool batched = false;  ///< a vector differs from one matrix of the first batch to the next
  WindowForm window{};
};

struct EpilogueForm {
  bool scaled = false;
  TermForm column_scale{};
  TermForm row_scale{};
  bool adds_output = false;
  TermForm column_bias{};
  TermForm row_bias{};
  Activation activation = Activation::none;
  TermForm residual{};
  bool exchanged = false;  ///< the kernel computes the transpose of the user's output
  bool staged = false;     ///< the residual, or else the output, can be a `Staged` term
};

struct Scales {
  double alpha = 1;
  double beta = 0;
};

struct EpilogueArguments {
  Scales scales;
  StridedMatrix column_bias;
  StridedMatrix row_bias;
  StridedMatrix residual;
  // For a user's functor: where this launch's output lies in the user's.
  Position origin;
  int batch_weights[3] = {};
  StridedMatrix column_scale;
  StridedMatrix row_scale;
};

struct StridedGemmArguments {
  GemmLaunch launch;
  StridedMatrix c;
  i64 split_stride = 0;
  StridedMatrix a;
  StridedMatrix b;
  EpilogueArguments epilogue;
  StridedMatrix a_side;
  StridedMatrix b_side;
};

struct StridedReductionArguments {
  TeamLaunch launch;
  StridedMatrix c;
  EpilogueArguments epilogue;
};

/// Where K is split, the last batch dimension counts the splits.
struct ThinArguments : StridedReductionArguments {
  StridedMatrix a;
  StridedMatrix b;
  int k = 0;
  int split_depth = 0;
};

template <class Each>
struct WindowSet {
  Each a, b, c, residual, a_side, b_side;
};

/// The arguments of a kernel one of whose matrices has a window, in place of its strides.
template <class Plain>
struct WithWindows : Plain {
  WindowSet<Window> windows;
};

HEDDLE_FUNCTION constexpr bool has_windows(MatrixForm a, MatrixForm b, MatrixForm c,
                                           const EpilogueForm& epilogue) {
  return a.window.rank + a.side_window.rank + b.window.rank + b.side_window.rank + c.window.rank +
             epilogue.residual.window.rank >
         0;
}

}  // namespace heddle
