// The pre-pass of u4, which sums its rows and may unpack them.
#pragma once

#include "heddle/kernel/repack_arguments.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/convert.hpp"

namespace heddle {

/// The work of one wave. `zero_point(row)` is from 0 to 15.
template <class V, class ZeroPoint>
HEDDLE_DEVICE void sum_row(const RowSumJob& job, int line, const V& from, ZeroPoint zero_point) {
  arch::release_later_kernels();
  arch::wait_for_earlier_kernels();
  if (line >= job.lines) return;
  Position row = job.batches.position(job.rows.quotient(line));
  row.m = row.n = job.rows.remainder(line);
  const auto index = [&](int k) { return index_in<V>(row, at<dim::K>(k)); };
  const int zero = zero_point(row.m) & 15, taken = job.unpacked == nullptr ? 0 : zero;
  const auto put = [&](int k, const auto& bytes) {
    if (job.unpacked != nullptr) Global::store(job.unpacked + line * job.pitch + k, bytes);
  };

  int sum = 0;
  constexpr int in_flight = 8, stride = 16 * wave_size;
  const int whole = job.in_vectors ? job.columns / 16 * 16 : 0;
  const auto start = from.descriptor().offset(index(0));
  for (int first = 16 * lane_index(); first < whole; first += in_flight * stride) {
    Vec<u4, 16> nibbles[in_flight] = {};
    HEDDLE_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      if (first + i * stride < whole)
        nibbles[i] = Global::load<Vec<u4, 16>>(from.address(start + first) + i * stride / 2);
    }
    HEDDLE_UNROLL
    for (int i = 0; i < in_flight && first + i * stride < whole; ++i) {
      Vec<i8, 16> bytes = convert<i8>(nibbles[i]);
      HEDDLE_UNROLL
      for (u32& word : bytes.words) {
        word = (word + (0x80 - taken) * 0x01010101U) ^ 0x80808080;  // with no borrow between bytes
        sum = arch::dot(Vec<i8, 4>{{word}}, Vec<i8, 4>{{0x01010101}}, sum);
      }
      put(first + i * stride, bytes);
    }
  }
  for (int k = whole + lane_index(); k < round_up(job.columns, 16); k += wave_size) {
    const int value = k < job.columns ? from[index(k)] - taken : 0;
    sum += value;
    put(k, static_cast<i8>(value));
  }

  auto total = static_cast<u32>(sum);
  for (int bit = 1; bit < wave_size; bit *= 2) total += arch::shuffle_xor(total, bit);
  if (lane_index() == 0 && job.records != nullptr)
    Global::store(job.records + line, total * 16 + (zero - taken));
}

HEDDLE_DEVICE int line_of_wave() {
  return arch::block_index() * (RowSumJob::threads / wave_size) + wave_index();
}

/// The runtime's, for both operands at once.
template <int Threads>
struct StridedRowSums {
  using Arguments = StridedRowSumArguments;
  static constexpr int threads = Threads;
  static constexpr int min_blocks = 4;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    const int line = line_of_wave(), first_lines = arguments.first.job.lines;
    const Arguments::Part& part = line < first_lines ? arguments.first : arguments.second;
    const auto zero_points = vector_of<TermForm{true, Number::u8}, dim::M>(part.zero_points);
    sum_row(part.job, line < first_lines ? line : line - first_lines,
            view_of<MatrixForm{Number::u4}, dim::M, dim::K>(part.from), [&](int row) {
              return zero_points.data() == nullptr ? u8{0}
                                                   : zero_points[at<dim::Batch, dim::M>(0_c, row)];
            });
  }
};

/// The device op's, for an operand with its zero points as its side.
template <class Row, class V>
struct ViewRowSums {
  struct Arguments {
    RowSumJob job;
    V operand;
  };
  static constexpr int threads = RowSumJob::threads;
  static constexpr int min_blocks = 4;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    sum_row(arguments.job, line_of_wave(), arguments.operand,
            [&](int row) { return arguments.operand.side[at<Row>(row)]; });
  }
};

}  // namespace heddle
