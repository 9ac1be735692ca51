// A pre-pass that makes an operand of bytes contiguous along K.
#pragma once

#include "heddle/kernel/repack_arguments.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/transpose_bytes.hpp"

namespace heddle {

template <int Length>
struct Transpose {
  using Arguments = TransposeArguments;
  static constexpr int threads = Arguments::threads;
  static constexpr int min_blocks = 4;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    arch::release_later_kernels();
    const RepackJob& job = arguments.job;
    constexpr int team = Arguments::band / 4;
    const int patch = arch::block_index() * (threads / team) + arch::thread_index() / team;
    const int line = job.vectors_per_row.quotient(patch), matrix = job.rows.quotient(line);
    const int vector = job.vectors_per_row.remainder(patch);
    Position at = job.batches.position(matrix);
    at.m = job.rows.remainder(line) * Arguments::band + arch::thread_index() % team * 4;
    at.n = vector * Length;
    arch::wait_for_earlier_kernels();
    if (patch >= job.vectors || at.m >= arguments.rows) return;

    const auto from = view_of<MatrixForm{Number::u8, UnitStride::row}, dim::M, dim::N>(job.from);
    const u8* first = from.address(from.descriptor().offset(index_in<decltype(from)>(at)));
    u32 words[Length];
    HEDDLE_UNROLL
    for (int i = 0; i < Length; ++i)
      words[i] =
          at.n + i < job.columns ? arch::load_global<u32>(first + i * job.from.column_stride) : 0;
    Vec<u8, Length> rows[4];
    transpose_bytes(words, rows);
    HEDDLE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const i64 row = i64{matrix} * arguments.rows + at.m + i;
      arch::store_global(
          static_cast<Vec<u8, Length>*>(job.to) + row * job.vectors_per_row.value() + vector,
          rows[i]);
    }
  }
};

}  // namespace heddle
