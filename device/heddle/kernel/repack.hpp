// A pre-pass that gives a GEMM's operands the alignment and the form that its fastest loaders need.
#pragma once

#include "heddle/kernel/repack_arguments.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/terms.hpp"
#include "heddle/thread/unaligned_load.hpp"

namespace heddle {

template <Number Kind, Rewrite How = Rewrite::none, WindowForm Form = WindowForm{}>
struct Repack {
  using Arguments = RepackArguments;
  static constexpr int threads = Arguments::threads;
  static constexpr int min_blocks = is_byte(Kind) ? 3 : 4;  // gathering bytes takes more registers

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    arch::release_later_kernels();
    const bool second = arch::block_index() >= arguments.first_blocks;
    const RepackJob& job = second ? arguments.second : arguments.first;
    const int first = (arch::block_index() - (second ? arguments.first_blocks : 0)) *
                          Arguments::vectors_per_block +
                      arch::thread_index();

    constexpr int passes = Arguments::vectors_per_block / threads;
    Run runs[passes];
    HEDDLE_UNROLL
    for (int pass = 0; pass < passes; ++pass)
      runs[pass] = run_of(job, arguments.window, lesser(first + pass * threads, job.vectors - 1));
    arch::wait_for_earlier_kernels();

    // No load lies behind a branch, so that all are under way together.
    Vector wide[passes], gathered[passes];
    HEDDLE_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      wide[pass] = load_unaligned(runs[pass].first, runs[pass].wide);
      gathered[pass] = gather(runs[pass], job);
    }
    HEDDLE_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      const int vector = first + pass * threads;
      if (vector >= job.vectors) return;
      store(job, vector, runs[pass].wide ? wide[pass] : gathered[pass]);
    }
  }

 private:
  using T = TypeOf<Kind>;
  static constexpr int length = 16 / sizeof(T);
  using Vector = Vec<T, length>;

  /// The elements that make one vector of the copy.
  struct Run {
    const T* first;
    int column;
    int count;
    bool wide;  ///< contiguous, and far enough from the row's ends for aligned loads around it
  };

  HEDDLE_DEVICE static Run run_of(const RepackJob& job, const Window& window, int vector) {
    const int line = job.vectors_per_row.quotient(vector);
    Position at = job.batches.position(job.rows.quotient(line));
    at.m = job.rows.remainder(line);
    at.n = job.vectors_per_row.remainder(vector) * length;
    const auto from =
        view_of<MatrixForm{Kind, UnitStride::neither, Form}, dim::M, dim::N>(job.from, window);
    const int column = Form.rank > 0 ? window.tap_columns.remainder(at.n) : at.n;
    const int count =
        How == Rewrite::terms && at.m >= job.filled_rows
            ? 0
            : (Form.rank > 0 && at.n < job.columns ? window.channels - column : job.columns - at.n);
    return {from.address(from.descriptor().offset(index_in<decltype(from)>(at))), column, count,
            How != Rewrite::reorder && job.from.column_stride == 1 && column > 0 &&
                count >= 2 * length};
  }

  HEDDLE_DEVICE static Vector gather(const Run& run, const RepackJob& job) {
    const int count = run.wide ? 0 : run.count;
    Vector values{};
    HEDDLE_UNROLL
    for (int i = 0; i < length; ++i) {
      i64 distance = i;
      bool wanted = i < count;
      if constexpr (How == Rewrite::reorder) {
        const u32 source = wanted ? Global::load<u32>(job.order + run.column + i) : ~0U;
        wanted = source < static_cast<u32>(job.sources);
        distance = i64{source} - run.column;
      }
      values.set_part(
          i, wanted ? Global::load<Vec<T, 1>>(run.first + distance * job.from.column_stride)
                    : Vec<T, 1>{});
    }
    return values;
  }

  HEDDLE_DEVICE static void store(const RepackJob& job, int vector, const Vector& values) {
    if constexpr (How == Rewrite::terms) {
      const i64 pitch = i64{length} * job.vectors_per_row.value(),
                line = job.vectors_per_row.quotient(vector);
      const i64 column = i64{length} * job.vectors_per_row.remainder(vector);
      split_into_terms(values, [&](int term, const auto& terms) HEDDLE_INLINE {
        const i64 offset = job.k_major ? place_of_term(line * pitch + column, term)
                                       : place_of_term(line, term) * pitch + column;
        Global::store(static_cast<bf16*>(job.to) + offset, terms);
      });
    } else {
      Global::store(static_cast<Vector*>(job.to) + vector, values);
    }
  }
};

}  // namespace heddle
