#include "planner/normal_form.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "planner/format_check.hpp"
#include "planner/pointer_check.hpp"
#include "types/extents.hpp"

namespace heddle::planner {
namespace {

constexpr std::size_t launch_batch_rank = 3;

/// The stride of a dimension counted from the end, or zero where the tensor is broadcast.
i64 stride_from_end(const Tensor& tensor, int place) {
  return place <= tensor.rank && tensor.extents.at(tensor.rank - place) != 1
             ? tensor.strides.at(tensor.rank - place)
             : 0;
}

Matrix matrix_of(const Tensor& tensor, Slot slot, i64 rows, i64 columns, std::size_t batch_rank) {
  Matrix matrix{.present = tensor.present(),
                .address = {slot},
                .number = tensor.type,
                .alignment = alignment_of(tensor.data),
                .rows = rows,
                .columns = columns,
                .row_stride = stride_from_end(tensor, 2),
                .column_stride = stride_from_end(tensor, 1),
                .batch_strides = std::vector<i64>(batch_rank)};
  for (std::size_t i = 0; i < batch_rank; ++i)
    matrix.batch_strides[i] = stride_from_end(tensor, static_cast<int>(i) + 3);
  return matrix;
}

void add_sides(NormalGemm& g, const GemmProblem& problem) {
  const auto side = [&](Slot slot) {
    const Tensor& tensor = *tensors_of(problem)[slot];
    return matrix_of(tensor, slot, from_end(tensor, 2), from_end(tensor, 1), g.batch.size());
  };
  const GemmOptions& options = problem.options;
  g.a_side = side(Slot::a_zero_points).transposed();
  g.b_side = side(Slot::b_zero_points).transposed();
  g.order = side(Slot::b_order);
  if (g.a_side.present || g.b_side.present) {
    g.coding = Coding::zero_points;
  } else if (options.a_block_scales.present()) {
    g.coding = Coding::block_scales;
    g.a_side = side(Slot::a_block_scales);
    g.b_side = side(Slot::b_block_scales).transposed();
    g.a_side.block = g.a_side.rows == g.a.rows ? 1 : 128;
    g.b_side.block = g.b_side.rows == ceil_div(g.b.rows, 128) ? 128 : 1;
  } else if (options.a_metadata.present()) {
    g.coding = Coding::sparse;
    g.a.only_by_rows = true;
    g.a_side = side(Slot::a_metadata);
    g.a_side.block = 32;
  } else if (options.b_group_scales.present() && g.k == 0) {
    g.b.number = g.a.number;
  } else if (const Tensor& pairs = options.b_group_scales; pairs.present()) {
    g.coding = Coding::group_scales;
    const Tensor words(pairs.data, DataType::i32, {g.b.rows, pairs.extents[0]},
                       {pairs.strides[1] / 2, pairs.strides[0] / 2});
    g.b_side = matrix_of(words, Slot::b_group_scales, g.b.rows, pairs.extents[0], g.batch.size());
    g.b_side.block = group_depth(problem);
  }
}

NormalGemm broadcast(const GemmProblem& problem) {
  const auto& [a, b, c, options] = problem;
  const i64 m = c.extents.at(c.rank - 2), n = c.extents.at(c.rank - 1);
  NormalGemm g;
  g.k = options.a_metadata.present() || options.b_order.present() ? from_end(b, 2) : from_end(a, 1);
  g.options = &options;
  const Tensor& stack = options.grouping == Grouping::m ? b : c;
  i64 weight = 1;
  for (int i = stack.rank - 3; i >= 0; --i) {
    g.batch.push_back(stack.extents.at(i));
    g.batch_weights.push_back(options.functor.empty() ? 0 : weight);
    weight *= stack.extents.at(i);
  }
  const std::size_t rank = g.batch.size();
  g.a = matrix_of(a, Slot::a, m, from_end(a, 1), rank);
  g.b = matrix_of(b, Slot::b, from_end(b, 2), n, rank).transposed();
  g.c = matrix_of(c, Slot::c, m, n, rank);
  g.a.only_by_rows = lies_along_k(g.a.number);
  g.b.only_by_rows = lies_along_k(g.b.number);
  g.column_scale = matrix_of(options.scale, Slot::scale, m, n, rank);
  g.row_scale = matrix_of(options.row_scale, Slot::row_scale, n, m, rank).transposed();
  g.column_bias = matrix_of(options.bias, Slot::bias, m, n, rank);
  g.row_bias = matrix_of(options.row_bias, Slot::row_bias, n, m, rank).transposed();
  g.residual = matrix_of(options.residual, Slot::residual, m, n, rank);
  add_sides(g, problem);
  return g;
}

/// Every list that has an entry for each batch dimension, but that of their extents.
std::vector<std::vector<i64>*> batch_strides_of(NormalGemm& g) {
  std::vector<std::vector<i64>*> lists = {&g.batch_weights};
  for (Matrix* matrix : g.matrices()) lists.push_back(&matrix->batch_strides);
  return lists;
}

void erase_batch(NormalGemm& g, std::size_t dimension) {
  const auto place = static_cast<std::ptrdiff_t>(dimension);
  for (auto* list : batch_strides_of(g)) list->erase(list->begin() + place);
  g.batch.erase(g.batch.begin() + place);
}

/// Takes away one batch dimension, if any is of extent 1 or continues another.
bool join_batches(NormalGemm& g) {
  for (std::size_t outer = 0; outer < g.batch.size(); ++outer) {
    for (std::size_t inner = 0; inner < g.batch.size(); ++inner) {
      const auto continues = [&](const auto* strides) {
        return (*strides)[outer] == (*strides)[inner] * g.batch[inner];
      };
      if (g.batch[outer] != 1 &&
          (inner == outer || !std::ranges::all_of(batch_strides_of(g), continues)))
        continue;
      g.batch[inner] *= g.batch[outer];
      erase_batch(g, outer);
      return true;
    }
  }
  return false;
}

/// Makes one batch dimension part of M, if b is the same along it and the rest continue their rows.
bool fold_batch(NormalGemm& g) {
  if (g.numbers_rows() || (g.a_side.present && g.coding != Coding::zero_points)) return false;
  const std::array tall = g.tall_matrices();
  const i64 m = g.c.rows;
  for (std::size_t i = 0; i < g.batch.size(); ++i) {
    const auto continues = [&](const Matrix* matrix) {
      return m == 1 || matrix->batch_strides[i] == matrix->row_stride * m;
    };
    if (g.b.batch_strides[i] != 0 || g.b_side.batch_strides[i] != 0 ||
        !std::ranges::all_of(tall, continues))
      continue;
    for (Matrix* matrix : tall) {
      if (m == 1) matrix->row_stride = matrix->batch_strides[i];
      matrix->rows = m * g.batch[i];
    }
    erase_batch(g, i);
    return true;
  }
  return false;
}

void advance(Matrix& matrix, i64 elements) {
  matrix.address.offset += elements * bits_in(matrix.number) / 8;
}

NormalGemm batch_range(NormalGemm g, std::size_t dimension, i64 first, i64 count) {
  for (Matrix* matrix : g.matrices()) {
    const i64 stride = matrix->batch_strides[dimension];
    advance(*matrix, first * stride);
    matrix->alignment = power_of_two_in(stride * bits_in(matrix->number) / 8, matrix->alignment);
  }
  g.origin.batch += static_cast<int>(first * g.batch_weights[dimension]);
  g.batch[dimension] = count;
  if (count == 1) erase_batch(g, dimension);
  return g;
}

NormalGemm row_range(NormalGemm g, i64 first, i64 count) {
  for (Matrix* matrix : g.tall_matrices()) {
    advance(*matrix, first * matrix->row_stride);
    matrix->rows = count;
  }
  const int rows_each = g.coding == Coding::block_scales ? g.a_side.block : 1;
  advance(g.a_side, first / rows_each * g.a_side.row_stride);
  g.a_side.rows = ceil_div(count, rows_each);
  g.origin.m += static_cast<int>(first);
  return g;
}

i64 tiles_of(const GemmExtents& e) { return ceil_div(e.m, 64) * ceil_div(e.n, 64) * e.matrices(); }

/// Groups along M share their rows, and a grid of fixed size, so only their tiles must be counted.
void check_one_grouped_launch(const NormalGemm& g) {
  const GemmExtents e = g.extents();
  const bool fits =
      std::max({e.m, e.n, e.matrices()}) <= max_extent &&
      (g.options->grouping == Grouping::k
           ? tiles_of(e) <= most_tiles
           : (ceil_div(e.m, 64) + e.matrices()) * ceil_div(e.n, 64) <= max_extent / 64);
  if (!fits) {
    throw Error(
        "a grouped GEMM is limited to extents under 2^31 - 65536, and to 2^25 tiles of 64 x 64 "
        "for groups along m or 2^22 along k");
  }
}

/// Rows in multiples of this keep every operand's alignment.
constexpr i64 row_quantum = 1024;

/// Cuts into equal parts and a shorter last one, so that a plan for the first serves them all.
void cut(NormalGemm g, std::vector<NormalGemm>& pieces) {
  if (g.batch.size() > launch_batch_rank) {
    const auto shortest =
        static_cast<std::size_t>(std::ranges::min_element(g.batch) - g.batch.begin());
    for (i64 i = 0; i < g.batch[shortest]; ++i) cut(batch_range(g, shortest, i, 1), pieces);
    return;
  }
  const GemmExtents e = g.extents();
  const i64 tiles = tiles_of(e);
  if (tiles <= most_tiles) {
    pieces.push_back(g);
  } else if (!g.batch.empty()) {
    const i64 whole = g.batch.back(), part = std::max<i64>(most_tiles / (tiles / whole), 1);
    for (i64 first = 0; first < whole; first += part)
      cut(batch_range(g, g.batch.size() - 1, first, std::min(part, whole - first)), pieces);
  } else {
    const bool tall = e.m >= e.n;
    if (!tall) g = g.exchange();
    const i64 whole = g.c.rows, most_rows = most_tiles / ceil_div(g.c.columns, 64) * 64;
    i64 part = std::max(most_rows / row_quantum, i64{1}) * row_quantum;
    // A single row has no stride, and might count as another layout.
    while (whole % part == 1 && part > row_quantum) part -= row_quantum;
    // Where a's vectors run along the rows, the last part decides how long they can be.
    if (g.a.unit() == UnitStride::row)
      g.a.alignment = power_of_two_in(whole * bytes_of(g.a.number), g.a.alignment);
    g.partial = true;
    for (i64 first = 0; first < whole; first += part) {
      const NormalGemm rows = row_range(g, first, std::min(part, whole - first));
      cut(tall ? rows : rows.exchange(), pieces);
    }
  }
}

UnitStride unit_of(WindowForm form, const Window& window) {
  const WindowAxis& fastest = window.axes[form.rank - 1];
  const bool along_channels = window.channels > 1 && window.channel_pitch == 1;
  const bool along_lines =
      !along_channels &&
      (form.kind == WindowKind::filters ? window.images.value() > 1 && window.image_pitch == 1
                                        : fastest.extent > 1 && fastest.pitch == 1);
  if (!along_channels && !along_lines && window.channels > 1) return UnitStride::neither;
  return along_lines != form.transposed ? UnitStride::row : UnitStride::column;
}

}  // namespace

double elements_under(const Window& window) {
  double elements = 1.0 * window.images.value() * window.channels;
  for (const WindowAxis& axis : window.axes)
    elements *= std::min(1.0 * axis.extent, 1.0 * axis.places.value() * axis.taps.value());
  return elements;
}

double distinct_bytes(const Matrix& matrix, const GemmExtents& extents) {
  const double elements =
      matrix.windowed() ? elements_under(matrix.window)
                        : static_cast<double>(matrix.rows) * static_cast<double>(matrix.columns);
  double bytes = elements * bits_in(matrix.number) / 8;
  for (std::size_t i = 0; i < matrix.batch_strides.size(); ++i)
    bytes *= matrix.batch_strides[i] == 0 ? 1 : static_cast<double>(extents.batch[i]);
  return bytes;
}

UnitStride Matrix::unit() const {
  if (windowed()) {
    const UnitStride found = unit_of(window_form, window);
    return found == UnitStride::row && only_by_rows ? UnitStride::neither : found;
  }
  if (columns > 1 && column_stride == 1) return UnitStride::column;
  if (only_by_rows) return columns <= 1 ? UnitStride::column : UnitStride::neither;
  if (rows > 1 && row_stride == 1) return UnitStride::row;
  return columns <= 1 ? UnitStride::column : rows <= 1 ? UnitStride::row : UnitStride::neither;
}

StridedOperand Matrix::operand(const GemmExtents& extents) const {
  const auto* data = reinterpret_cast<const void*>(static_cast<std::uintptr_t>(alignment));
  if (windowed()) {
    return operand_of(data, bits_in(number), window_form, window,
                      (unit() == UnitStride::row) != window_form.transposed);
  }
  const Matrix& lines = unit() == UnitStride::row ? transposed() : *this;
  const StridedMatrix s = lines.strides();
  return {
      .data = data,
      .element_bits = bits_in(number),
      .extents = {lines.columns, lines.rows, extents.batch[0], extents.batch[1], extents.batch[2]},
      .strides = {s.column_stride, s.row_stride, s.batch_strides[0], s.batch_strides[1],
                  s.batch_strides[2]}};
}

StridedMatrix Matrix::strides() const {
  StridedMatrix result{.row_stride = row_stride, .column_stride = column_stride};
  std::ranges::copy(batch_strides, &result.batch_strides[0]);
  return result;
}

Matrix Matrix::transposed() const {
  Matrix result = *this;
  std::swap(result.rows, result.columns);
  std::swap(result.row_stride, result.column_stride);
  result.window_form.transposed = windowed() && !window_form.transposed;
  return result;
}

GemmExtents NormalGemm::extents() const {
  GemmExtents result{c.rows, c.columns, k};
  std::ranges::copy(batch, &result.batch[0]);
  return result;
}

StridedOperands NormalGemm::operands() const {
  StridedOperand side = a_side.operand(extents());
  if (a_side.unit() != UnitStride::row) {
    std::swap(side.extents[0], side.extents[1]);
    std::swap(side.strides[0], side.strides[1]);
  }
  return {a.operand(extents()), b.operand(extents()), side};
}

NormalGemm NormalGemm::exchange() const {
  NormalGemm g = *this;
  std::swap(g.a, g.b);
  std::swap(g.a_side, g.b_side);
  g.c = c.transposed();
  g.residual = residual.transposed();
  g.column_scale = row_scale.transposed();
  g.row_scale = column_scale.transposed();
  g.column_bias = row_bias.transposed();
  g.row_bias = column_bias.transposed();
  std::swap(g.origin.m, g.origin.n);
  g.exchanged = !exchanged;
  return g;
}

std::vector<NormalGemm> normalise(const GemmProblem& problem) {
  NormalGemm g = broadcast(problem);
  const i64 matrices = std::accumulate(g.batch.begin(), g.batch.end(), i64{1}, std::multiplies<>());
  if (g.c.rows == 0 || g.c.columns == 0 || matrices == 0) return {};
  if (!problem.options.functor.empty() &&
      std::max({g.c.rows, g.c.columns, matrices}) > max_extent) {
    throw Error(
        "a functor's positions are 32-bit, so m, n and the batch must be under 2^31 - 65536");
  }
  if (problem.options.grouping != Grouping::none) {
    check_one_grouped_launch(g);
    return {g};
  }
  for (int side = 0; side < 2; ++side) {
    while (join_batches(g) || fold_batch(g)) {
    }
    g = g.exchange();
  }
  std::vector<NormalGemm> pieces;
  cut(g, pieces);
  return pieces;
}

}  // namespace heddle::planner
