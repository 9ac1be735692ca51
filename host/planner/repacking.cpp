#include "planner/repacking.hpp"

#include <fmt/core.h>

#include "heddle/kernel/repack_arguments.hpp"
#include "planner/kernel_text.hpp"

namespace heddle::planner {
namespace {

/// The matrix with its contiguous dimension as the columns.
Matrix lines_of(const Matrix& matrix) {
  return matrix.unit() == UnitStride::row ? matrix.transposed() : matrix;
}

/// Long rows start on a cache line, so that a tile's row is one line and not two.
i64 pitch_of(const Matrix& lines) {
  const int element = bytes_of(lines.number);
  return round_up(lines.columns, (lines.columns * element >= 1024 ? 128 : 16) / element);
}

/// The extents without the batch dimensions along which the matrix repeats.
GemmExtents distinct(const Matrix& matrix, GemmExtents extents) {
  for (std::size_t i = 0; i < matrix.batch_strides.size(); ++i) {
    if (matrix.batch_strides[i] == 0) extents.batch[i] = 1;
  }
  return extents;
}

/// Whether it is bytes whose rows are neighbours, in aligned words.
bool transposes(const Matrix& matrix, const GemmExtents& extents) {
  Matrix stored = matrix;
  stored.only_by_rows = false;
  return matrix.unit() == UnitStride::neither && stored.unit() == UnitStride::row &&
         stored.operand(extents).vector_length() >= 4;
}

/// Binds a job to the matrix, which then names its copy. The job counts the rows in bands.
template <class Arguments>
void assign(LaunchDraft<Arguments>& draft, RepackJob& job, Matrix& matrix,
            const GemmExtents& extents, WorkspaceCursor& workspace, int band) {
  const Matrix lines = lines_of(matrix);
  const GemmExtents copied = distinct(matrix, extents);
  const i64 bands = ceil_div(lines.rows, band),
            per_row = pitch_of(lines) * bytes_of(lines.number) / 16;
  const Address to = workspace.take(repacked_bytes(matrix, extents));
  job = {.from = lines.strides(),
         .columns = static_cast<int>(lines.columns),
         .vectors = static_cast<int>(copied.matrices() * bands * per_row),
         .vectors_per_row = Divisor(static_cast<int>(per_row)),
         .rows = Divisor(static_cast<int>(bands)),
         .batches = copied.batches()};
  draft.bind(job.from.data, lines.address);
  draft.bind(job.to, to);
  matrix = repacked(matrix, extents);
  matrix.address = to;
}

Launch transposition(Matrix& matrix, const GemmExtents& extents, WorkspaceCursor& workspace) {
  using Arguments = TransposeArguments;
  LaunchDraft<Arguments> draft;
  draft.arguments.rows = static_cast<int>(matrix.rows);
  assign(draft, draft.arguments.job, matrix, extents, workspace, Arguments::band);
  const int blocks =
      ceil_div(draft.arguments.job.vectors, Arguments::threads / (Arguments::band / 4));
  return draft.finish(instantiate("heddle_transpose_bytes", "transpose", "Transpose", "16"),
                      {.blocks = blocks, .threads = Arguments::threads, .starts_early = true});
}

}  // namespace

Matrix repacked(const Matrix& matrix, const GemmExtents& extents) {
  Matrix copy = lines_of(matrix);
  copy.alignment = 16;
  copy.column_stride = 1;
  copy.row_stride = pitch_of(copy);
  copy.columns = round_up(copy.columns, 16 / bytes_of(copy.number));
  i64 stride = copy.rows * copy.row_stride;
  for (std::size_t i = 0; i < copy.batch_strides.size(); ++i) {
    if (copy.batch_strides[i] == 0) continue;
    copy.batch_strides[i] = stride;
    stride *= extents.batch[i];
  }
  return matrix.unit() == UnitStride::row ? copy.transposed() : copy;
}

i64 repacked_bytes(const Matrix& matrix, const GemmExtents& extents) {
  const Matrix lines = lines_of(matrix);
  return distinct(matrix, extents).matrices() * lines.rows * pitch_of(lines) *
         bytes_of(lines.number);
}

bool can_repack(const Matrix& matrix, const GemmExtents& extents) {
  const i64 vectors = repacked_bytes(matrix, extents) / 16;
  return vectors > 0 && vectors <= max_extent;
}

void lower_repack(const std::vector<Matrix*>& matrices, const GemmExtents& extents,
                  WorkspaceCursor& workspace, LaunchList& list) {
  LaunchDraft<RepackArguments> draft;
  int blocks = 0;
  for (Matrix* matrix : matrices) {
    if (transposes(*matrix, extents)) {
      list.launches.push_back(transposition(*matrix, extents, workspace));
      continue;
    }
    const bool first = blocks == 0;
    RepackJob& job = first ? draft.arguments.first : draft.arguments.second;
    assign(draft, job, *matrix, extents, workspace, 1);
    blocks += ceil_div(job.vectors, int{RepackArguments::vectors_per_block});
    if (first) draft.arguments.first_blocks = blocks;
  }
  if (blocks == 0) return;
  // Only the size of an element matters.
  const int bytes = bytes_of(matrices.front()->number);
  const Number number = bytes == 4 ? Number::f32 : bytes == 2 ? Number::f16 : Number::u8;
  list.launches.push_back(
      draft.finish(instantiate(fmt::format("heddle_repack_{}_bytes", bytes_of(number)), "repack",
                               "Repack", text_of(number)),
                   {.blocks = blocks, .threads = RepackArguments::threads, .starts_early = true}));
}

}  // namespace heddle::planner
