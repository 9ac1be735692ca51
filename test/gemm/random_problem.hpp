// Draws the problems of a family: their sizes, batches, strides and pointer offsets.
#pragma once

#include <fmt/core.h>

#include <numeric>
#include <span>
#include <vector>

#include "gemm/family.hpp"
#include "reference/scratch.hpp"
#include "support/layouts.hpp"
#include "support/random.hpp"
#include "types/slots.hpp"

namespace heddle::test {

/// Its pointers say only how they are aligned.
struct Shape {
  GemmProblem problem;
  std::vector<int> group_sizes;
};

inline std::string to_string(const GemmProblem& problem) {
  std::string text;
  for (const Slot slot : all_slots) text += layout_of(slot_keys[slot], *tensors_of(problem)[slot]);
  return text;
}

/// With no demands on the plan.
inline Family random_family(const std::string& name, Random& random) {
  const auto order = [&] { return static_cast<Order>(random.among({0, 0, 0, 1, 1, 1, 2})); };
  const auto operand = [&] {
    return Operand{order(), static_cast<int>(random.among({1, 2, 4, 8, 8, 8}))};
  };
  return {.name = name,
          .input = static_cast<DataType>(random.between(0, 2)),
          .output = random.one_in(3) ? std::optional(DataType::f32) : std::nullopt,
          .a = operand(),
          .b = operand(),
          .c = order(),
          .options = {.beta = random.one_in(3) ? 1.0F : 0.0F,
                      .grouping = static_cast<Grouping>(random.among({0, 0, 0, 0, 1, 2}))},
          .bias = random.one_in(3),
          .row_bias = random.one_in(3),
          .residual = static_cast<Residual>(random.among({0, 0, 1, 2})),
          .deep = random.one_in(3)};
}

class ProblemSource {
 public:
  ProblemSource(Family family, Random& random) : family_(std::move(family)), random_(&random) {}

  /// One with no special extent, and exactly the family's alignment.
  Shape ordinary() {
    ordinary_ = true;
    const auto side = [&] { return 8 * random_->between(2, 40); };
    return shape_of({}, side(), side(), family_.deep ? 2048 : side());
  }

  /// One whose edges fall anywhere in and around a tile. It has up to `most_tiles` along a side,
  /// and if that is over three, at least half as many.
  Shape around(TileShape tile, int most_tiles) {
    ordinary_ = false;
    Extents batch;
    if (family_.options.grouping == Grouping::none && random_->one_in(3)) {
      batch.resize(random_->among({1, 1, 2, 3, 4, 5}));
      for (i64& extent : batch) extent = random_->between(1, batch.size() > 2 ? 2 : 3);
      if (batch.size() > 3) std::fill_n(batch.begin(), 4, 2);
      most_tiles = batch.size() > 1 ? 1 : 2;
    }
    const auto edge = [&](i64 length) {
      return most_tiles > 3 ? random_->between(length * most_tiles / 2, length * most_tiles)
                            : side(static_cast<int>(length), most_tiles);
    };
    const i64 m = edge(tile.m), n = edge(tile.n);
    const int most_steps = m * n <= tile.m * tile.n && batch.empty() ? 14 : 3;
    const i64 k = family_.deep ? random_->between(tile.k, tile.k * (3 * most_steps + 2))
                               : side(tile.k, most_steps);
    return shape_of(batch, m, n, random_->one_in(16) ? 0 : k);
  }

  /// Up to so many matrices of one size.
  Shape batch_of(TileShape size, i64 most) {
    ordinary_ = false;
    Extents batch = {random_->between(2, most)};
    if (random_->one_in(4)) batch.push_back(random_->between(1, 3));
    return shape_of(batch, size.m, size.n, size.k);
  }

 private:
  using Extents = std::vector<i64>;

  i64 side(int tile, int most_tiles) {
    const i64 whole = tile * random_->between(1, most_tiles);
    return random_->among({1, random_->between(2, 9), whole - 1, whole, whole - tile + 1,
                           random_->between(1, whole), random_->between(1, whole)});
  }

  /// Vector loads need rows of whole vectors. TMA and repacking do not.
  void round_to_vectors(i64& m, i64& n, i64& k) {
    if (!ordinary_ && random_->one_in(2)) return;
    i64& of_a = family_.a.order == Order::by_rows ? k : m;
    of_a = round_up(of_a, family_.a.grain);
    i64& of_b = family_.b.order == Order::by_rows ? n : k;
    of_b = round_up(of_b, family_.b.grain);
  }

  Shape shape_of(const Extents& batch, i64 m, i64 n, i64 k) {
    round_to_vectors(m, n, k);
    Shape shape{{.a = {}, .b = {}, .c = {}, .options = family_.options}, {}};
    auto& [a, b, c, options] = shape.problem;
    Extents of_a = broadcast(batch), of_b = broadcast(batch), of_c = batch;
    if (options.grouping != Grouping::none) {
      shape.group_sizes = groups(options.grouping == Grouping::m ? m : k);
      (options.grouping == Grouping::m ? of_b : of_c).assign(1, std::ssize(shape.group_sizes));
      options.group_sizes = Tensor(nullptr, DataType::i32, {std::ssize(shape.group_sizes)});
    }
    of_a.insert(of_a.end(), {m, family_.coding == Coding::sparse ? 2 * ceil_div(k, 4) : k});
    of_b.insert(of_b.end(), {k, n});
    of_c.insert(of_c.end(), {m, n});
    a = tensor(0, family_.input, of_a, family_.a);
    b = tensor(1, family_.b_input.value_or(family_.input), of_b, family_.b);
    c = tensor(output_slot, family_.output.value_or(family_.input), of_c,
               {family_.c, random_->one_in(3) ? 1 : 8});
    if (family_.bias)
      options.bias = term(3, family_.input == DataType::u4 ? c.type : family_.input, {n});
    if (family_.row_bias) options.row_bias = term(4, DataType::f32, {m});
    if (family_.residual == Residual::output) options.residual = c;
    if (family_.residual == Residual::separate) options.residual = term(5, c.type, broadcast(of_c));
    if (family_.scale) options.scale = term(6, DataType::f32, broadcast({n}));
    if (family_.row_scale) options.row_scale = term(7, c.type, broadcast({m}));
    add_coding(shape.problem, m, n, k);
    return shape;
  }

  void add_coding(GemmProblem& problem, i64 m, i64 n, i64 k) {
    using enum DataType;
    auto& [a, b, c, options] = problem;
    const auto [a_block, b_block] = family_.blocks;
    const auto beside = [&](const Tensor& operand, DataType type, i64 rows, i64 columns) {
      Extents extents =
          broadcast({operand.extents.begin(), operand.extents.begin() + operand.rank - 2});
      extents.insert(extents.end(), {rows, columns});
      return term(8, type, extents);
    };
    if (family_.coding == Coding::sparse) options.a_metadata = beside(a, i32, m, ceil_div(k, 32));
    if (family_.coding == Coding::zero_points) {
      if (a_block > 0) options.a_zero_points = term(8, u8, {a_block == 1 ? m : 1});
      if (b_block > 0) options.b_zero_points = term(9, u8, {b_block == 1 ? n : 1});
    }
    if (family_.coding == Coding::block_scales) {
      options.a_block_scales = beside(a, f32, ceil_div(m, a_block), ceil_div(k, 128));
      options.b_block_scales = beside(b, f32, ceil_div(k, 128), ceil_div(n, b_block));
    }
    if (family_.coding == Coding::group_scales) {
      const i64 depth = round_up(k, 32) + (a_block == 1 ? 32 * random_->between(0, 2) : 0);
      b = Tensor(nullptr, u4, {depth, n}, {1, depth + random_->among({0, 0, 8, 32})});
      options.b_group_scales = Tensor(nullptr, a.type, {ceil_div(depth, b_block), n, 2},
                                      {2 * round_up(n, random_->among({4, 4, 1})), 2, 1});
      if (a_block == 1) options.b_order = Tensor(nullptr, i32, {depth});
    }
  }

  /// Some are empty, and they may add up to less than the extent.
  std::vector<int> groups(i64 extent) {
    std::vector<int> ends(random_->between(1, 5));
    for (int& end : ends) {
      end = static_cast<int>(random_->one_in(3) ? random_->among({0, extent})
                                                : random_->between(0, extent));
    }
    std::ranges::sort(ends);
    std::adjacent_difference(ends.begin(), ends.end(), ends.begin());
    return ends;
  }

  Extents broadcast(Extents extents) {
    for (i64& extent : extents) extent = random_->one_in(4) ? 1 : extent;
    if (extents.size() > 1 && random_->one_in(4)) extents.erase(extents.begin());
    return extents;
  }

  Tensor term(int slot, DataType type, const Extents& extents) {
    return tensor(slot, type, extents, {static_cast<Order>(random_->between(0, 2)), 1});
  }

  /// The dimensions, from that of the shortest stride to that of the longest.
  std::vector<int> nesting(int rank, Order order) {
    std::vector<int> dimensions(rank);
    std::iota(dimensions.rbegin(), dimensions.rend(), 0);
    if (rank > 1 && order == Order::by_columns) std::swap(dimensions[0], dimensions[1]);
    if (random_->one_in(3)) random_->shuffle(std::span(dimensions).subspan(1));
    return dimensions;
  }

  Tensor tensor(int slot, DataType type, const Extents& extents, Operand form) {
    const bool packed = random_->one_in(3);
    const auto twist = [&](i64 stride) {
      if (ordinary_ || packed) return stride;
      return slot != output_slot && random_->one_in(12) ? 0 : random_->one_in(6) ? -stride : stride;
    };
    Extents strides(extents.size());
    i64 span = 0;
    for (const int dimension : nesting(static_cast<int>(extents.size()), form.order)) {
      const bool innermost = span == 0;
      const bool unit = innermost && form.order != Order::scattered;
      const i64 gap = packed ? 0 : form.grain * random_->between(0, 3);
      const i64 step = unit ? 1 : innermost ? 2 + gap : round_up(span, form.grain) + gap;
      const bool reversed = innermost && !unit && type != DataType::u4 && random_->one_in(3);
      strides[dimension] = unit ? 1 : reversed ? -1 : twist(step);
      span = step * std::max<i64>(extents[dimension], 1);
    }
    if (form.descending) {
      for (i64& stride : strides) stride = stride == 1 ? 1 : -std::abs(stride);
    }
    const i64 offset = form.grain * (ordinary_ ? 1 : random_->between(0, 7));
    return {reference::placeholder(slot, offset * size_of(type)), type, extents, strides};
  }

  static constexpr int output_slot = 2;
  Family family_;
  Random* random_;
  bool ordinary_ = false;
};

}  // namespace heddle::test
