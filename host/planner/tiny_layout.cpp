#include "planner/tiny_layout.hpp"

namespace heddle::planner {
namespace {

constexpr int vector_bytes = 16;

Spacing spacing_of(const Matrix& lines, const std::vector<i64>& batch, bool gapless) {
  bool dense = gapless, single = true;
  i64 continued = lines.rows * lines.columns;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    dense = dense && lines.batch_strides[i] == continued;
    single = single && lines.batch_strides[i] == 0;
    continued *= batch[i];
  }
  return dense ? Spacing::dense : single ? Spacing::single : Spacing::strided;
}

StackShape stack_of(const Matrix& matrix, const std::vector<i64>& batch, int products) {
  const Matrix lines = matrix.unit() == UnitStride::row ? matrix.transposed() : matrix;
  const bool contiguous = matrix.unit() != UnitStride::neither;
  const bool gapless = contiguous && (lines.rows == 1 || lines.row_stride == lines.columns);
  StackShape s{.form = matrix.form(),
               .spacing = spacing_of(lines, batch, gapless),
               .lines = static_cast<int>(lines.rows),
               .width = static_cast<int>(lines.columns)};

  // An odd number of vectors from one line or matrix to the next spreads them over the banks.
  const int full = vector_bytes / bytes_of(matrix.number);
  if (s.width % (2 * full) == 0 && s.width > 2 * full) s.line_gap = full;
  if (s.matrix_pitch() % (2 * full) == 0) s.matrix_gap = full;

  const int aligned = matrix.alignment / bytes_of(matrix.number);
  s.grain = power_of_two_in(s.width, full);
  if (s.spacing != Spacing::dense) {
    s.vector = contiguous ? power_of_two_in(s.size(), aligned) : 1;
    if (!gapless) s.vector = power_of_two_in(s.width | lines.row_stride, s.vector);
    for (const i64 stride : lines.batch_strides) s.vector = power_of_two_in(stride, s.vector);
  } else if (s.matrix_pitch() != s.size()) {
    s.vector = aligned;  // none may straddle a gap
  } else {
    s.vector = full;
    s.shifted = aligned < full || products * s.size() % full != 0;
    s.grain = std::min(s.grain, aligned);
  }
  return s;
}

}  // namespace

NormalGemm unfolded(const NormalGemm& piece) {
  constexpr i64 shortest = 16384, most_rows = 32;
  NormalGemm g = piece.c.rows >= piece.c.columns ? piece : piece.exchange();
  // Pieces of a matrix would not share a divisor.
  if (g.c.rows < shortest || g.partial || g.batch.size() > 2 || g.numbers_rows()) return piece;
  i64 rows = most_rows;
  while (g.c.rows % rows != 0) --rows;
  g.batch.insert(g.batch.begin(), g.c.rows / rows);
  g.batch_weights.insert(g.batch_weights.begin(), 0);
  g.b.batch_strides.insert(g.b.batch_strides.begin(), 0);
  for (Matrix* tall : g.tall_matrices()) {
    tall->batch_strides.insert(tall->batch_strides.begin(), tall->row_stride * rows);
    tall->rows = rows;
  }
  return g;
}

TinyLayout tiny_layout(const NormalGemm& g, TinyConfig config) {
  config.extents = {static_cast<int>(g.c.rows), static_cast<int>(g.c.columns),
                    static_cast<int>(g.k)};
  config.nested = g.batch.size() > 1;
  TinyLayout layout{config, stack_of(g.a, g.batch, config.products),
                    stack_of(g.b, g.batch, config.products),
                    stack_of(g.c, g.batch, config.products)};
  for (StackShape* s : {&layout.a, &layout.b, &layout.c}) {
    s->first_byte = layout.shared_bytes;
    const int elements =
        s->height(config.products) * s->matrix_pitch() + (s->shifted ? s->vector : 0);
    layout.shared_bytes += round_up(elements * bytes_of(s->form.number), 128);
  }
  return layout;
}

}  // namespace heddle::planner
