#include <algorithm>
#include <bit>

#include "heddle/packed.hpp"
#include "packing/staging.hpp"

namespace heddle {

SparseMatrix compress(const Tensor& dense, Device& device) {
  if (dense.rank != 2 || bits_in(dense.type) != 16)
    throw Error("only a matrix of f16 or bf16 can be compressed, not " + to_string(dense));
  const i64 m = dense.extents[0], k = dense.extents[1], runs = ceil_div(k, 4),
            words = ceil_div(runs, 8);
  const packing::HostMatrix matrix(dense, "the dense matrix", device);
  const i64 pitch = packing::pitch_in_words(runs), column_pitch = packing::pitch_in_words(m);
  std::vector<u32> values(m * pitch), metadata(words * column_pitch);
  for (i64 row = 0; row < m; ++row) {
    for (i64 run = 0; run < 8 * words; ++run) {
      std::array<u32, 4> four{};
      u32 kept = 0;
      for (int i = 0; i < std::min<i64>(4, k - 4 * run); ++i) {
        four.at(i) = matrix.at<u16>(row, 4 * run + i);
        if ((four.at(i) & 0x7fff) != 0) kept |= 1U << i;
      }
      if (std::popcount(kept) > 2) {
        throw Error(fmt::format(
            "the matrix is not 2:4: row {} has {} values other than zero in columns {} to {}", row,
            std::popcount(kept), 4 * run, std::min(4 * run + 3, k - 1)));
      }
      while (std::popcount(kept) < 2) kept |= kept + 1;
      const int first = std::countr_zero(kept), second = std::countr_zero(kept & (kept - 1));
      metadata[run / 8 * column_pitch + row] |= static_cast<u32>(first + 4 * second)
                                                << (run % 8 * 4);
      if (run < runs) values[row * pitch + run] = four.at(first) | four.at(second) << 16;
    }
  }
  SparseMatrix result{k, Tensor(nullptr, dense.type, {m, 2 * runs}, {2 * pitch, 1}),
                      Tensor(nullptr, DataType::i32, {m, words}, {1, column_pitch}), nullptr};
  result.memory = packing::upload({{&result.values, values}, {&result.metadata, metadata}}, device);
  return result;
}

GemmProblem problem_of(const SparseMatrix& a, const Tensor& b, const Tensor& c,
                       GemmOptions options) {
  if (from_end(b, 2) != a.k)
    throw Error(fmt::format("a's columns and b's rows disagree: a is sparse [{}, {}] and b is {}",
                            a.values.extents[0], a.k, to_string(b)));
  options.a_metadata = a.metadata;
  return {a.values, b, c, std::move(options)};
}

}  // namespace heddle
