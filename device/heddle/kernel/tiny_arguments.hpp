// The arguments of the kernel for batches of tiny matrices, and the values that shape it.
#pragma once

#include "heddle/kernel/strided_arguments.hpp"

namespace heddle {

/// How the matrices of a batch lie in global memory.
enum class Spacing {
  dense,    ///< as one flat array
  single,   ///< the whole batch shares one
  strided,  ///< in any other way
};

/// A block's matrices of one operand, stacked in shared memory. Lengths count elements.
struct StackShape {
  MatrixForm form;
  Spacing spacing = Spacing::strided;
  int lines = 1;  ///< rows, or columns where those are contiguous
  int width = 1;
  int line_gap = 0;  ///< padding against bank conflicts
  int matrix_gap = 0;
  int vector = 1;        ///< the length of a copy from or to global memory
  int grain = 1;         ///< the longest access that is aligned in every line
  bool shifted = false;  ///< a block's part of a dense array may start in the middle of a vector
  int first_byte = 0;

  HEDDLE_FUNCTION constexpr int size() const { return lines * width; }
  HEDDLE_FUNCTION constexpr int line_pitch() const { return width + line_gap; }
  HEDDLE_FUNCTION constexpr int matrix_pitch() const { return lines * line_pitch() + matrix_gap; }
  /// How many matrices the stack holds for so many products.
  HEDDLE_FUNCTION constexpr int height(int products) const {
    return spacing == Spacing::single ? 1 : products;
  }
};

struct TinyConfig {
  TileShape extents;
  AtomKind atom = AtomKind::dlops;
  Grid patch = {1, 1};  ///< with dlops, the sums of a thread; else the atoms of a wave
  int threads = 0;
  int products = 0;     ///< of one block
  bool nested = false;  ///< the batch has several dimensions
};

struct TinyArguments {
  int products = 0;
  Batches batches;
  StridedMatrix a;
  StridedMatrix b;
  StridedMatrix c;
  EpilogueArguments epilogue;
};

}  // namespace heddle
