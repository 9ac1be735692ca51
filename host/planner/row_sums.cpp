#include "planner/row_sums.hpp"

#include <utility>

#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_text.hpp"
#include "planner/repacking.hpp"

namespace heddle::planner {
namespace {

i64 lines_of(const Matrix& matrix, const GemmExtents& extents) {
  return distinct(matrix, extents).matrices() * matrix.rows;
}

Matrix records_of(const Matrix& matrix, const GemmExtents& extents, const Address& address) {
  Matrix records{.present = true,
                 .address = address,
                 .number = Number::i32,
                 .rows = matrix.rows,
                 .row_stride = 1,
                 .batch_strides = matrix.batch_strides};
  i64 stride = matrix.rows;
  for (std::size_t i = 0; i < records.batch_strides.size(); ++i) {
    if (records.batch_strides[i] != 0)
      records.batch_strides[i] = std::exchange(stride, stride * extents.batch[i]);
  }
  return records;
}

}  // namespace

bool can_sum_rows(const NormalGemm& g, bool unpacks_a, bool unpacks_b) {
  // AMD counts a grid's threads in 32 bits.
  constexpr i64 most_lines = (i64{1} << 26) - RowSumJob::threads;
  const bool has_records = g.coding == Coding::zero_points && !unpacks_a;
  if (has_records && (g.k > longest_summed_row || (g.options->grouping == Grouping::k && g.k > 0)))
    return false;
  if (!unpacks_b)
    return !unpacks_a &&
           (!has_records || lines_of(g.a, g.extents()) + lines_of(g.b, g.extents()) <= most_lines);
  return g.k > 0 && lines_of(g.a, g.extents()) + lines_of(g.b, g.extents()) <= most_lines;
}

void lower_row_sums(NormalGemm& g, bool unpacks_a, bool unpacks_b, Target target,
                    WorkspaceCursor& workspace, LaunchList& list) {
  if (unpacks_a || g.k == 0 || (unpacks_b && !g.a_side.present)) g.coding = Coding::none;
  const bool has_records = g.coding == Coding::zero_points;
  const GemmExtents extents = g.extents();
  LaunchDraft<StridedRowSumArguments> draft;
  const auto assign = [&](StridedRowSumArguments::Part& part, Matrix& matrix, Matrix& side,
                          bool unpacks) {
    if (!has_records && !unpacks) return;
    part.job = {.columns = static_cast<int>(g.k),
                .lines = static_cast<int>(lines_of(matrix, extents)),
                .in_vectors = matrix.operand(extents).aligned(),
                .rows = Divisor(static_cast<int>(matrix.rows)),
                .batches = distinct(matrix, extents).batches()};
    set_matrix(draft, part.from, matrix);
    set_matrix(draft, part.zero_points, side);
    side = {};
    if (has_records) {
      side = records_of(matrix, extents, workspace.take(i64{4} * part.job.lines));
      draft.bind(part.job.records, side.address);
    }
    if (!unpacks) return;
    matrix.number = Number::i8;
    const Address to = workspace.take(repacked_bytes(matrix, extents));
    matrix = repacked(matrix, extents);
    matrix.address = to;
    part.job.pitch = matrix.row_stride;
    draft.bind(part.job.unpacked, to);
  };
  assign(draft.arguments.first, g.b, g.b_side, unpacks_b);
  // The sums of a would meet the zero points of b, which an unpacked b no longer has.
  if (unpacks_a || !unpacks_b) assign(draft.arguments.second, g.a, g.a_side, unpacks_a);
  const i64 lines = i64{draft.arguments.first.job.lines} + draft.arguments.second.job.lines;
  if (lines == 0) return;
  list.launches.push_back(draft.finish(instantiate("heddle_row_sums", "row_sums", "StridedRowSums",
                                                   std::to_string(RowSumJob::threads)),
                                       shape_of_row_sums(lines, target)));
}

}  // namespace heddle::planner
