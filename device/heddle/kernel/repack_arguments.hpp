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
};

struct RepackArguments {
  static constexpr int threads = 256;
  static constexpr int vectors_per_block = 2 * threads;
  RepackJob first;
  RepackJob second;
  int first_blocks = 0;
};

/// The same for bytes whose rows are neighbours, in aligned words. A thread takes four rows of one
/// vector, and eight threads a band of rows. The job counts bands in place of rows.
struct TransposeArguments {
  static constexpr int threads = 256;
  static constexpr int band = 32;
  RepackJob job;
  int rows = 0;
};

}  // namespace heddle
