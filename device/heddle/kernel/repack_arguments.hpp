// The arguments of the repacking kernel.
#pragma once

#include "heddle/kernel/strided_arguments.hpp"

namespace heddle {

/// Copies a matrix to rows of whole, aligned vectors of 16 bytes, with zeros after the last column.
struct RepackJob {
  StridedMatrix from;
  void* to = nullptr;
  int columns = 0;
  int vectors = 0;
  Divisor vectors_per_row;
  Divisor rows;
  Batches batches;
  // For Rewrite::terms: the rows before the padding, and whether K runs along them.
  int filled_rows = 0;
  bool k_major = true;
  // For Rewrite::reorder: the column that each is taken from. One outside `sources` gives zero.
  const i32* order = nullptr;
  int sources = 0;
};

/// What a copy does to the elements.
enum class Rewrite { none, terms, reorder };

struct RepackArguments {
  static constexpr int threads = 256;
  static constexpr int vectors_per_block = 2 * threads;
  RepackJob first;
  RepackJob second;
  int first_blocks = 0;
  Window window;  ///< of the first, if it is filters, whose taps have whole vectors of columns
};

/// Sums the rows of u4, a wave for each, into the records of Coding::zero_points.
struct RowSumJob {
  static constexpr int threads = 256;
  i32* records = nullptr;
  /// If set, it gets the rows less their zero points, which then count as zero.
  i8* unpacked = nullptr;
  i64 pitch = 0;  ///< of `unpacked`, whose rows are filled up with zeros to whole vectors
  int columns = 0;
  int lines = 0;
  bool in_vectors = false;  ///< rows are contiguous, and aligned to 16 bytes
  Divisor rows;
  Batches batches;
};

struct StridedRowSumArguments {
  struct Part {
    RowSumJob job;
    StridedMatrix from;
    StridedMatrix zero_points;  ///< null for zeros
  };
  Part first;
  Part second;
};

}  // namespace heddle
