#include "planner/repacking.hpp"

#include <fmt/core.h>

#include <utility>

#include "permute/lowering.hpp"
#include "planner/kernel_text.hpp"

namespace heddle::planner {
namespace {

/// Filters are always copied along K.
bool turned(const Matrix& matrix) { return matrix.unit() == UnitStride::row && !matrix.windowed(); }

/// The matrix with its contiguous dimension as the columns.
Matrix lines_of(const Matrix& matrix) { return turned(matrix) ? matrix.transposed() : matrix; }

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

/// Whether it must lie along K, and is stored the other way.
bool transposes(const Matrix& matrix) {
  Matrix stored = matrix;
  stored.only_by_rows = false;
  return !matrix.windowed() && matrix.unit() == UnitStride::neither &&
         stored.unit() == UnitStride::row;
}

/// Binds a job to the matrix, which then names its copy.
void assign(LaunchDraft<RepackArguments>& draft, RepackJob& job, Matrix& matrix,
            const GemmExtents& extents, const Address& to) {
  const Matrix lines = lines_of(matrix);
  const GemmExtents copied = distinct(matrix, extents);
  const i64 per_row = pitch_of(lines) * bytes_of(lines.number) / 16;
  job = {.from = lines.strides(),
         .columns = static_cast<int>(lines.columns),
         .vectors = static_cast<int>(copied.matrices() * lines.rows * per_row),
         .vectors_per_row = Divisor(static_cast<int>(per_row)),
         .rows = Divisor(static_cast<int>(lines.rows)),
         .batches = copied.batches()};
  draft.bind(job.from.data, lines.address);
  draft.bind(job.to, to);
  matrix = repacked(matrix, extents);
  matrix.address = to;
}

/// The same by permutes: one of the rows' whole vectors, and one that fills up the last.
void transpose(Matrix& matrix, const GemmExtents& extents, const Address& to, int processors,
               LaunchList& list) {
  const Matrix from = std::exchange(matrix, repacked(matrix, extents));
  matrix.address = to;
  const auto permute = [&](i64 first, i64 columns) {
    const i64 bytes = first * bytes_of(from.number), skipped = bytes * from.column_stride;
    Copy copy{{{from.address.slot, from.address.offset + skipped}, from.number, from.alignment},
              {{to.slot, to.offset + bytes}, from.number},
              {{from.rows, {from.row_stride, matrix.row_stride}},
               {columns, {from.column_stride, 1}, std::min(columns, from.columns - first)}}};
    for (std::size_t i = 0; i < from.batch_strides.size(); ++i)
      copy.axes.push_back(
          {distinct(from, extents).batch[i], {from.batch_strides[i], matrix.batch_strides[i]}});
    lower(copy, processors, list);
  };
  const i64 whole = from.columns - from.columns % per_16_bytes(from.number);
  permute(0, whole);
  permute(whole, matrix.columns - whole);
}

/// Gathers jobs into launches: two matrices with strides share one, and a window has its own.
class Repacks {
 public:
  Repacks(std::string_view rewrite, const GemmExtents& extents, LaunchList& list)
      : rewrite_(rewrite), extents_(extents), list_(list) {}

  RepackJob& add(Matrix& matrix, const Address& to) {
    if (matrix.windowed() || form_.rank > 0) finish();
    number_ = matrix.number;
    form_ = matrix.window_form;
    draft_.arguments.window = matrix.window;
    RepackJob& job = jobs_++ == 0 ? draft_.arguments.first : draft_.arguments.second;
    assign(draft_, job, matrix, extents_, to);
    return job;
  }
  LaunchDraft<RepackArguments>& draft() { return draft_; }

  void finish() {
    if (std::exchange(jobs_, 0) == 0) return;
    RepackArguments& arguments = draft_.arguments;
    constexpr int each = RepackArguments::vectors_per_block;
    arguments.first_blocks = ceil_div(arguments.first.vectors, each);
    list_.launches.push_back(draft_.finish(
        instantiate(fmt::format("heddle_repack_{}_bytes", bytes_of(number_)), "repack", "Repack",
                    fmt::format("{}, Rewrite::{}{}", text_of(of_same_size(number_)), rewrite_,
                                form_.rank > 0 ? ", " + text_of(form_) : "")),
        {.blocks = arguments.first_blocks + ceil_div(arguments.second.vectors, each),
         .threads = RepackArguments::threads,
         .starts_early = true}));
    draft_ = {};
  }

 private:
  std::string_view rewrite_;
  GemmExtents extents_;
  LaunchList& list_;
  LaunchDraft<RepackArguments> draft_;
  int jobs_ = 0;
  Number number_ = Number::f32;
  WindowForm form_;
};

/// The f32 that would take the place of the terms: whole runs along K, and whole vectors of terms.
Matrix padded_for_terms(Matrix matrix) {
  const bool k_major = !turned(matrix);
  if (!k_major) {
    // The stride of an extent of 1 may be anything, and must not turn the padded matrix.
    matrix.row_stride = 1;
    matrix.column_stride *= int{matrix.columns > 1};
    matrix.rows = round_up(matrix.rows, matrix.rows >= 256 ? 64 : 8);
  }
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
  copy.window_form = {};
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
  return turned(matrix) ? copy.transposed() : copy;
}

i64 repacked_bytes(const Matrix& matrix, const GemmExtents& extents) {
  const Matrix lines = lines_of(matrix);
  return distinct(matrix, extents).matrices() * lines.rows * pitch_of(lines) *
         bytes_of(lines.number);
}

bool can_repack(const Matrix& matrix, const GemmExtents& extents) {
  if (matrix.windowed() && (matrix.window_form.kind != WindowKind::filters ||
                            matrix.window.tap_columns.value() % per_16_bytes(matrix.number) != 0))
    return false;
  const i64 vectors =
      repacked_bytes(matrix.number == Number::f32 ? padded_for_terms(matrix) : matrix, extents) /
      16;
  return vectors > 0 && vectors <= max_extent;
}

void lower_repack(const std::vector<Matrix*>& matrices, const GemmExtents& extents, int processors,
                  WorkspaceCursor& workspace, LaunchList& list) {
  Repacks repacks("none", extents, list);
  for (Matrix* matrix : matrices) {
    const Address to = workspace.take(repacked_bytes(*matrix, extents));
    if (transposes(*matrix)) {
      transpose(*matrix, extents, to, processors, list);
    } else {
      repacks.add(*matrix, to);
    }
  }
  repacks.finish();
}

void lower_terms(NormalGemm& g, bool of_both, WorkspaceCursor& workspace, LaunchList& list) {
  Repacks repacks("terms", g.extents(), list);
  const auto split = [&](Matrix& matrix, const Matrix& side) {
    matrix = padded_for_terms(side);
    RepackJob& job =
        repacks.add(matrix, workspace.take(repacked_bytes(matrix, g.extents()) * term_count / 2));
    job.k_major = !turned(side);
    job.columns = static_cast<int>(lines_of(side).columns);
    job.filled_rows = static_cast<int>(lines_of(side).rows);
    matrix.number = Number::bf16;
    matrix.columns *= term_count;
    if (job.k_major) matrix.row_stride *= term_count;
    for (i64& stride : matrix.batch_strides) stride *= term_count;
  };
  g.a_side = g.a;
  g.b_side = g.b;
  if (of_both) split(g.a, g.a_side);
  split(g.b, g.b_side);
  g.coding = Coding::terms;
  repacks.finish();
}

void lower_reorder(NormalGemm& g, WorkspaceCursor& workspace, LaunchList& list) {
  Repacks repacks("reorder", g.extents(), list);
  const auto sources = static_cast<int>(std::exchange(g.b.columns, g.k));
  g.b.only_by_rows = true;
  RepackJob& job = repacks.add(g.b, workspace.take(repacked_bytes(g.b, g.extents())));
  job.sources = sources;
  repacks.draft().bind(job.order, g.order.address);
  repacks.finish();
}

}  // namespace heddle::planner
