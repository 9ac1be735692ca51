#include "conv/pieces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "planner/pointer_check.hpp"

namespace heddle::planner {
namespace {

double product_of(const Window& window, Divisor WindowAxis::* count) {
  double product = 1;
  for (const WindowAxis& axis : window.axes) product *= (axis.*count).value();
  return product;
}

/// Keeps some of the images, or of the places along an axis.
void narrow(WindowedTensor& tensor, int axis, int first, int count, bool of_patches) {
  Window& window = tensor.window;
  if (axis < 0) {
    tensor.offset += first * window.image_pitch;
    window.images = Divisor(count);
    return;
  }
  WindowAxis& along = window.axes[axis];
  along.places = Divisor(count);
  if (of_patches) {
    along.first += first * along.stride;
  } else {
    tensor.offset += first * along.pitch;
    along.extent = count;
  }
}

/// Halves the slowest dimension until the pieces fit a launch.
void cut(const Piece& piece, std::vector<Piece>& pieces) {
  const Window& pixels = piece.pixels.window;
  const double lines = pixels.images.value() * product_of(pixels, &WindowAxis::places);
  if (std::ceil(lines / 64) * ceil_div(pixels.channels, 64) * pixels.groups <= most_tiles)
    return pieces.push_back(piece);
  if (lines <= 64 || std::ssize(pieces) >= ConvShape::most_pieces)
    throw Error(
        "the output has too many channels, groups or pixels: the limit is 2^34 tiles of 64 x 64");
  int axis = -1, whole = pixels.images.value();
  while (whole == 1) whole = pixels.axes[++axis].places.value();
  for (const auto& [first, count] :
       {std::pair(0, whole / 2), std::pair(whole / 2, whole - whole / 2)}) {
    Piece half = piece;
    narrow(half.patches, axis, first, count, true);
    narrow(half.pixels, axis, first, count, false);
    narrow(half.residual, axis, first, count, false);
    half.first_line += first * (places_in(pixels) / whole);
    cut(half, pieces);
  }
}

/// Whether each line of the patches is one pixel of the image.
bool is_pointwise(const Window& window) {
  return window.tap_columns.value() == window.channels &&
         std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
           return axis.taps.value() == 1 && axis.first >= 0 &&
                  axis.first + (axis.places.value() - 1) * axis.stride < axis.extent;
         });
}

/// Joins the axes of pixels to each other and to the images. Returns how many are left.
int join_pixels(WindowedTensor& tensor) {
  Window& window = tensor.window;
  std::vector<WindowAxis> kept;
  const auto add = [&](Divisor count, i64 pitch) {
    if (count.value() == 1) return;
    if (!kept.empty() && kept.back().pitch == pitch * count.value()) {
      count = Divisor(count.value() * kept.back().extent);
      kept.pop_back();
    }
    kept.push_back({.places = count, .extent = count.value(), .pitch = pitch});
  };
  add(window.images, window.image_pitch);
  for (WindowAxis& axis : window.axes) {
    tensor.offset += axis.first * axis.pitch;
    add(axis.places, axis.pitch * axis.stride);
    axis = {};
  }
  if (kept.empty()) return 0;
  window.images = kept.front().places;
  window.image_pitch = kept.front().pitch;
  std::copy(kept.begin() + 1, kept.end(), &window.axes[0]);
  return static_cast<int>(kept.size()) - 1;
}

bool is_dense(const Window& filters) {
  i64 next = filters.channels * filters.channel_pitch;
  for (int i = Window::max_rank - 1; i >= 0; --i) {
    const WindowAxis& axis = filters.axes[i];
    if (axis.taps.value() > 1 && (axis.first != 0 || axis.pitch != next)) return false;
    next *= axis.taps.value();
  }
  return filters.tap_columns.value() == filters.channels;
}

/// An input with places is always patches, which the copy engine can load.
Matrix matrix_of(const Placed& placed, WindowedTensor tensor, WindowKind kind, int rank) {
  const Window& window = tensor.window;
  if (kind == WindowKind::filters ? is_dense(window) : is_pointwise(window))
    rank = kind == WindowKind::filters ? 0 : join_pixels(tensor);
  Matrix matrix = PlacedConv::matrix_at(placed, tensor.offset);
  matrix.rows = places_in(window);
  matrix.columns = taps_in(window) * window.tap_columns.value();
  matrix.row_stride = window.image_pitch;
  matrix.column_stride = window.channel_pitch;
  matrix.batch_strides = {window.groups > 1 ? window.group_pitch : 0};
  if (rank > 0) matrix.window_form = {kind, rank}, matrix.window = window;
  return matrix;
}

Matrix vector_of(const Tensor& term, Slot slot, const Matrix& c) {
  const i64 stride = term.extents[0] > 1 ? term.strides[0] : 0;
  return {.present = term.present(),
          .address = {slot},
          .number = term.type,
          .rows = c.rows,
          .columns = c.columns,
          .column_stride = stride,
          .batch_strides = {c.batch_strides[0] != 0 ? stride * c.columns : 0}};
}

}  // namespace

ConvTensor& PlacedConv::layout(Role role) {
  if (role == Role::filters) return shape.w;
  return (role == Role::patches) != (shape.pass == ConvPass::backward_data) ? shape.x : shape.y;
}
Placed& PlacedConv::placed(Role role) {
  const ConvTensor* which = &layout(role);
  return which == &shape.x ? x : which == &shape.w ? w : y;
}

Matrix PlacedConv::matrix_at(const Placed& placed, i64 offset) {
  const i64 bytes = offset * size_of(placed.type);
  return {.present = true,
          .address = {placed.address.slot, placed.address.offset + bytes},
          .number = placed.type,
          .alignment = power_of_two_in(bytes, placed.alignment)};
}

std::vector<Piece> PlacedConv::pieces() const {
  std::vector<Piece> phases, all;
  if (!shape.for_each_piece([&](const ConvPiece& piece) { phases.push_back({piece}); }))
    throw Error(fmt::format("the strides give more than {} phases", ConvShape::most_pieces));
  PlacedConv beside = *this;
  // Only the strides change, so the phases are the same.
  std::ranges::copy(residual_layout.strides, &beside.layout(output()).strides[0]);
  beside.layout(output()).group_stride = residual_layout.group_stride;
  auto next = phases.begin();
  beside.shape.for_each_piece([&](const ConvPiece& piece) {
    next++->residual = of_weights() ? piece.filters : piece.pixels;
  });

  for (const Piece& piece : phases) {
    const Window& patches = piece.patches.window;
    const double columns = product_of(patches, &WindowAxis::taps) * patches.channels,
                 lines = patches.images.value() * product_of(patches, &WindowAxis::places),
                 tiles = std::ceil(columns / 64) * ceil_div(piece.pixels.window.channels, 64) *
                         shape.groups;
    if (const double terms = of_weights() ? lines : columns; terms > max_extent)
      throw Error(fmt::format("a sum has {:.0f} terms; the limit is {}", terms, max_extent));
    if (of_weights() && tiles > most_tiles)
      throw Error(fmt::format("the groups' filters make {:.0f} tiles of 64 x 64; the limit is {}",
                              tiles, most_tiles));
    if (!options->functor.empty() && lines > max_extent)
      throw Error(fmt::format("a functor counts at most {} pixels, not {:.0f}", max_extent, lines));
    of_weights() ? all.push_back(piece) : cut(piece, all);
  }
  return all;
}

std::optional<NormalGemm> PlacedConv::gemm_of(const Piece& whole, bool batches_images) const {
  Piece piece = whole;
  if (of_weights()) piece.residual.window.tap_columns = piece.filters.window.tap_columns;
  if (batches_images) {
    for (WindowedTensor* tensor : {&piece.patches, &piece.pixels, &piece.residual})
      tensor->window.images = Divisor(1);
  }
  using enum WindowKind;
  const Matrix of_patches = matrix_of(placed(Role::patches), piece.patches, patches, shape.rank),
               of_filters = matrix_of(placed(Role::filters), piece.filters, filters, shape.rank),
               of_pixels = matrix_of(placed(Role::pixels), piece.pixels,
                                     of_weights() ? patches : pixels, shape.rank);
  NormalGemm g;
  g.options = options;
  g.a = of_weights() ? of_pixels.transposed() : of_patches;
  g.b = of_weights() ? of_patches.transposed() : of_filters;
  g.c = of_weights() ? of_filters : of_pixels;
  g.k = g.a.columns;
  for (const WindowAxis& axis : piece.patches.window.axes) g.k *= int{axis.extent > 0};
  for (Matrix* operand : {&g.a, &g.b}) {
    if (g.k == 0)
      *operand = {.present = true,
                  .address = operand->address,
                  .number = operand->number,
                  .rows = operand->rows,
                  .columns = 0,
                  .batch_strides = {0}};
    operand->only_by_rows = lies_along_k(operand->number);
  }
  if (options->residual.present())
    g.residual = matrix_of(residual, piece.residual, of_weights() ? filters : pixels, shape.rank);
  g.column_scale = vector_of(options->scale, Slot::scale, g.c);
  g.column_bias = vector_of(options->bias, Slot::bias, g.c);
  g.batch = {shape.groups};
  g.batch_weights = {options->functor.empty() ? 0 : 1};
  g.origin.m = static_cast<int>(piece.first_line);
  for (Matrix* matrix : g.matrices()) matrix->batch_strides.resize(batches_images ? 2 : 1);
  if (!batches_images) return g;
  if (g.has_windows()) return std::nullopt;
  g.batch.push_back(whole.pixels.window.images.value());
  g.batch_weights.push_back(0);
  g.a.batch_strides[1] = whole.patches.window.image_pitch;
  g.c.batch_strides[1] = whole.pixels.window.image_pitch;
  g.residual.batch_strides[1] = whole.residual.window.image_pitch;
  return g;
}

}  // namespace heddle::planner
