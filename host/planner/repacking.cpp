#include "planner/repacking.hpp"

#include <fmt/core.h>

#include <utility>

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

/// A copy needs only the size of an element.
Number of_same_size(Number number) {
  const int bytes = bytes_of(number);
  return bytes == 1   ? Number::u8
         : bytes == 2 ? Number::f16
         : bytes == 4 ? Number::f32
                      : Number::f64;
}

/// Whether it must lie along K, and its rows are neighbours in aligned fours.
bool transposes(const Matrix& matrix, const GemmExtents& extents) {
  Matrix stored = matrix;
  stored.only_by_rows = false;
  return bytes_of(matrix.number) != 2 && matrix.unit() == UnitStride::neither &&
         stored.unit() == UnitStride::row && stored.operand(extents).vector_length() >= 4;
}

/// Binds a job to the matrix, which then names its copy. The job counts the rows in bands.
template <class Arguments>
void assign(LaunchDraft<Arguments>& draft, RepackJob& job, Matrix& matrix,
            const GemmExtents& extents, const Address& to, int band = 1) {
  const Matrix lines = lines_of(matrix);
  const GemmExtents copied = distinct(matrix, extents);
  const i64 bands = ceil_div(lines.rows, band),
            per_row = pitch_of(lines) * bytes_of(lines.number) / 16;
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
  assign(draft, draft.arguments.job, matrix, extents,
         workspace.take(repacked_bytes(matrix, extents)), Arguments::band);
  const int blocks =
      ceil_div(draft.arguments.job.vectors, Arguments::threads / (Arguments::band / 4));
  return draft.finish(instantiate("heddle_transpose", "transpose", "Transpose",
                                  text_of(of_same_size(matrix.number))),
                      {.blocks = blocks, .threads = Arguments::threads, .starts_early = true});
}

Launch repacking(LaunchDraft<RepackArguments>& draft, Number number, std::string_view rewrite) {
  RepackArguments& arguments = draft.arguments;
  constexpr int each = RepackArguments::vectors_per_block;
  arguments.first_blocks = ceil_div(arguments.first.vectors, each);
  return draft.finish(
      instantiate(fmt::format("heddle_repack_{}_bytes", bytes_of(number)), "repack", "Repack",
                  fmt::format("{}, Rewrite::{}", text_of(of_same_size(number)), rewrite)),
      {.blocks = arguments.first_blocks + ceil_div(arguments.second.vectors, each),
       .threads = RepackArguments::threads,
       .starts_early = true});
}

/// The f32 that would take the place of the terms: whole runs along K, and whole vectors of terms.
Matrix padded_for_terms(Matrix matrix) {
  const bool k_major = matrix.unit() != UnitStride::row;
  if (!k_major) matrix.rows = round_up(matrix.rows, matrix.rows >= 256 ? 64 : 8);
  matrix.columns = round_up(matrix.columns, term_run);
  matrix.only_by_rows = k_major;
  return matrix;
}

}  // namespace

GemmExtents distinct(const Matrix& matrix, GemmExtents extents) {
  for (std::size_t i = 0; i < matrix.batch_strides.size(); ++i) {
    if (matrix.batch_strides[i] == 0) extents.batch[i] = 1;
  }
  return extents;
}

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
  const i64 vectors =
      repacked_bytes(matrix.number == Number::f32 ? padded_for_terms(matrix) : matrix, extents) /
      16;
  return vectors > 0 && vectors <= max_extent;
}

void lower_repack(const std::vector<Matrix*>& matrices, const GemmExtents& extents,
                  WorkspaceCursor& workspace, LaunchList& list) {
  LaunchDraft<RepackArguments> draft;
  RepackJob* job = &draft.arguments.first;
  for (Matrix* matrix : matrices) {
    if (transposes(*matrix, extents)) {
      list.launches.push_back(transposition(*matrix, extents, workspace));
    } else {
      assign(draft, *job, *matrix, extents, workspace.take(repacked_bytes(*matrix, extents)));
      job = &draft.arguments.second;
    }
  }
  if (job != &draft.arguments.first)
    list.launches.push_back(repacking(draft, matrices.front()->number, "none"));
}

void lower_terms(NormalGemm& g, WorkspaceCursor& workspace, LaunchList& list) {
  LaunchDraft<RepackArguments> draft;
  const auto split = [&](RepackJob& job, Matrix& matrix, Matrix& side) {
    side = matrix;
    matrix = padded_for_terms(side);
    assign(draft, job, matrix, g.extents(),
           workspace.take(repacked_bytes(matrix, g.extents()) * term_count / 2));
    job.k_major = side.unit() != UnitStride::row;
    job.columns = static_cast<int>(lines_of(side).columns);
    job.filled_rows = static_cast<int>(lines_of(side).rows);
    matrix.number = Number::bf16;
    matrix.columns *= term_count;
    if (job.k_major) matrix.row_stride *= term_count;
    for (i64& stride : matrix.batch_strides) stride *= term_count;
  };
  split(draft.arguments.first, g.a, g.a_side);
  split(draft.arguments.second, g.b, g.b_side);
  g.coding = Coding::terms;
  list.launches.push_back(repacking(draft, Number::f32, "terms"));
}

void lower_reorder(NormalGemm& g, WorkspaceCursor& workspace, LaunchList& list) {
  LaunchDraft<RepackArguments> draft;
  RepackJob& job = draft.arguments.first;
  const auto sources = static_cast<int>(std::exchange(g.b.columns, g.k));
  g.b.only_by_rows = true;
  assign(draft, job, g.b, g.extents(), workspace.take(repacked_bytes(g.b, g.extents())));
  job.sources = sources;
  draft.bind(job.order, g.order.address);
  list.launches.push_back(repacking(draft, g.b.number, "reorder"));
}

}  // namespace heddle::planner
