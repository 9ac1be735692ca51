// A pre-pass that makes an operand of bytes or of f32 contiguous along K.
#pragma once

#include "heddle/kernel/repack_arguments.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/transpose_bytes.hpp"

namespace heddle {

template <Number Kind>
struct Transpose {
  using T = TypeOf<Kind>;
  static constexpr int length = 16 / sizeof(T);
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
    at.n = vector * length;
    arch::wait_for_earlier_kernels();
    if (patch >= job.vectors || at.m >= arguments.rows) return;

    const auto from = view_of<MatrixForm{Kind, UnitStride::row}, dim::M, dim::N>(job.from);
    const T* first = from.address(from.descriptor().offset(index_in<decltype(from)>(at)));
    using Four = Choose<sizeof(T) == 1, u32, Vec<T, 4>>;
    Four columns[length];
    HEDDLE_UNROLL
    for (int i = 0; i < length; ++i)
      columns[i] =
          at.n + i < job.columns ? Global::load<Four>(first + i * job.from.column_stride) : Four{};
    Vec<T, length> rows[4];
    if constexpr (sizeof(T) == 1) {
      transpose_bytes(columns, rows);
    } else {
      HEDDLE_UNROLL
      for (int i = 0; i < 16; ++i) rows[i / 4][i % 4] = columns[i % 4][i / 4];
    }
    HEDDLE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const i64 row = i64{matrix} * arguments.rows + at.m + i;
      Global::store(
          static_cast<Vec<T, length>*>(job.to) + row * job.vectors_per_row.value() + vector,
          rows[i]);
    }
  }
};

}  // namespace heddle
