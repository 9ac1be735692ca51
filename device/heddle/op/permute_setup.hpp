// Chooses the tile of a permute and prepares its launch. The device op and the runtime both use it.
#pragma once

#include "heddle/arch/launch_shape.hpp"
#include "heddle/kernel/permute_arguments.hpp"

namespace heddle {

/// A copy between two tensors of the same extents.
struct CopyShape {
  struct Axis {
    i64 extent = 1;
    i64 strides[2] = {};  ///< of the source and of the destination, in elements
    // Either tensor may have fewer positions, if the extent is at most 32.
    i64 filled = extent;  ///< of the source
    i64 kept = extent;    ///< of the destination

    bool whole() const { return filled == extent && kept == extent; }
  };
  int bytes[2] = {};      ///< of an element
  int alignment[2] = {};  ///< of the pointers, in bytes
  int rank = 0;
  static constexpr int max_rank = PermuteArguments::max_rank - 2;
  Axis axes[max_rank + 1] = {};  ///< so that a caller may add one, and then refuse

  /// Joins the axis to any that it continues, or that continues it.
  void add(Axis axis) {
    if (axis.extent == 1 && axis.filled == 1) return;
    for (int d = 0; d < rank; ++d) {
      const bool inner = continues(axis, axes[d]);
      if (!inner && !continues(axes[d], axis)) continue;
      const Axis& first = inner ? axis : axes[d];
      const Axis joined{axis.extent * axes[d].extent, {first.strides[0], first.strides[1]}};
      axes[d] = axes[--rank];
      return add(joined);
    }
    axes[rank++] = axis;
  }

 private:
  static bool continues(const Axis& inner, const Axis& outer) {
    return inner.whole() && outer.whole() && outer.strides[0] == inner.strides[0] * inner.extent &&
           outer.strides[1] == inner.strides[1] * inner.extent;
  }
};

class PermuteSetup {
 public:
  /// The shape is not empty. `longest` bounds the vectors; if `exactly`, the kernel is the one for
  /// that length.
  PermuteSetup(const CopyShape& shape, int longest, bool exactly = false, bool brief = false)
      : shape_(shape), longest_(longest), exactly_(exactly), brief_(brief) {
    for (int side = 0; side < 2; ++side) sort(side);
    Tile tile;
    for (int d = 0; d < shape.rank; ++d)
      tile.extents[d] = axis(d).whole() ? 1 : static_cast<int>(axis(d).extent);
    consider(tile);
    grow(tile, 0);
    if (possible() && !brief && transposes_words()) form_.rows = 4;
  }

  /// False if no tile has the vectors that were asked for exactly, or if there are too many tiles.
  bool possible() const { return cost_ < no_cost; }
  PermuteForm form() const { return form_; }

  LaunchShape launch_shape(int processors) const {
    const bool heavy = (form_.from_bytes == 1 && form_.rows == 1) ||
                       form_.each() > 8 * lesser(form_.load, form_.store);
    const double room = (heavy ? 2.0 : 3.0) * processors;
    // Blocks that come and go keep the accesses close together, but each must repay its set-up.
    const int tiles_each = heavy ? 32 : form_.from_bytes == 4 ? 3 : 7;
    const int waves = greater(static_cast<int>(tiles(tile_) / (room * tiles_each)), 1);
    return {.blocks = static_cast<int>(lesser(tiles(tile_), room * waves)),
            .threads = PermuteForm::threads,
            .shared_bytes = form_.capacity() * form_.from_bytes,
            .starts_early = true};
  }

  /// All but the pointers and the scale.
  PermuteArguments arguments() const {
    PermuteArguments result;
    result.tiles = static_cast<int>(tiles(tile_));
    result.grid[0].last_extent = result.grid[1].last_extent = 1;
    result.rank = 2;
    int edge_weights[max_rank] = {}, place_strides[max_rank] = {}, cut = 0;
    for (int i = 0; i < shape_.rank; ++i) {
      const int d = order_[1][i], side = tile_.extents[d];
      if (side == axis(d).extent) continue;
      if (side > 1) edge_weights[d] = 1 << (16 * cut);
      const i64 count = ceil_div(axis(d).extent, side);
      result.grid[side > 1 ? cut++ : result.rank++] = {
          Divisor(static_cast<int>(count)), static_cast<int>(axis(d).extent - (count - 1) * side),
          side * axis(d).strides[0], side * axis(d).strides[1]};
    }
    for (int i = 0, stride = 1; i < shape_.rank; stride *= tile_.extents[order_[0][i++]])
      place_strides[order_[0][i]] = stride;
    for (int side = 0; side < 2; ++side) {
      TileWalk& walk = side == 0 ? result.reading : result.writing;
      for (int i = 0; i < shape_.rank; ++i) {
        const int d = order_[side][i], extent = tile_.extents[d];
        const auto filled =
            static_cast<int>(lesser<i64>(side == 0 ? axis(d).filled : axis(d).kept, extent));
        const int rows = side == 1 && d == order_[0][0] ? form_.rows : 1;
        if (rows > 1) result.row_stride = axis(d).strides[1];
        if (extent > 1 || filled == 0)
          walk.axes[walk.rank++] = {Divisor(extent / rows), place_strides[d] * rows,
                                    axis(d).strides[side] * rows, edge_weights[d] * rows, filled};
      }
    }
    result.swizzle_shift = best_shift(result);
    return result;
  }

 private:
  static constexpr int max_rank = PermuteArguments::max_rank;
  static constexpr double no_cost = 1e30;
  struct Tile {
    int extents[max_rank] = {};
  };

  const CopyShape::Axis& axis(int d) const { return shape_.axes[d]; }
  PermuteForm form_of(int load, int store) const {
    return {shape_.bytes[0], shape_.bytes[1], load, store, 1, brief_};
  }

  /// By the size of the stride, with broadcasts last.
  void sort(int side) {
    const auto key = [&](int d) {
      return static_cast<u64>(greater(axis(d).strides[side], -axis(d).strides[side])) - 1;
    };
    for (int d = 0; d < shape_.rank; ++d) {
      int place = d;
      for (; place > 0 && key(order_[side][place - 1]) > key(d); --place)
        order_[side][place] = order_[side][place - 1];
      order_[side][place] = d;
    }
  }

  i64 volume(const Tile& tile) const {
    i64 product = 1;
    for (int d = 0; d < shape_.rank; ++d) product *= tile.extents[d];
    return product;
  }
  double tiles(const Tile& tile) const {
    double product = 1;
    for (int d = 0; d < shape_.rank; ++d)
      product *= static_cast<double>(ceil_div(axis(d).extent, tile.extents[d]));
    return product;
  }

  /// Tries each way to take in one side's fastest dimensions: some whole, and a part of the next.
  void grow(Tile tile, int side) {
    const i64 most = form_of(longest_, longest_).capacity();
    for (int i = 0; i < shape_.rank; ++i) {
      int& extent = tile.extents[order_[side][i]];
      const i64 whole = axis(order_[side][i]).extent, room = most / (volume(tile) / extent);
      const auto attempt = [&, least = extent](i64 length) {
        if (length < least || length > lesser(room, whole)) return;
        extent = static_cast<int>(length);
        side == 0 ? grow(tile, 1) : consider(tile);
      };
      for (i64 length = 2; length <= room; length *= 2) attempt(length), attempt(length * 3 / 2);
      const i64 even_share = ceil_div(whole, ceil_div(whole, room));
      for (const int unit : {1, 4, 16}) attempt(round_up(even_share, unit));
      if (whole > room) return;
      extent = static_cast<int>(whole);
    }
  }

  struct Run {
    i64 length = 1;
    int vector = 1;
  };
  Run run_of(const Tile& tile, int side) const {
    Run run;
    i64 bits = shape_.alignment[side] / shape_.bytes[side];
    int i = 0;
    for (bool whole = true;
         whole && i < shape_.rank && axis(order_[side][i]).strides[side] == run.length; ++i) {
      const CopyShape::Axis& next = axis(order_[side][i]);
      const i64 extent = tile.extents[order_[side][i]],
                present = side == 0 ? next.filled : next.extent;
      whole = extent == next.extent && present == extent;
      if (!whole) bits |= run.length * present;
      run.length *= extent;
      if (side == 1 && i == 1) bits |= run.length;
    }
    for (; i < shape_.rank; ++i) bits |= axis(order_[side][i]).strides[side];
    run.vector = power_of_two_in(bits | run.length, lesser(longest_, 16 / shape_.bytes[side]));
    return run;
  }

  /// Short runs waste memory's bursts, short vectors take more instructions, and idle threads keep
  /// fewer loads in flight.
  void consider(const Tile& tile) {
    const Run in = run_of(tile, 0), out = run_of(tile, 1);
    const PermuteForm form = form_of(in.vector, out.vector);
    int rank = 0;
    for (int d = 0; d < shape_.rank; ++d)
      rank += tile.extents[d] > 1 || axis(d).filled == 0 ? 1 : 0;
    if (volume(tile) > form.capacity() || rank > TileWalk::max_rank || tiles(tile) > 0x7fff0000 ||
        (exactly_ && lesser(in.vector, out.vector) < longest_))
      return;
    const auto waste = [&](const Run& run, int side) {
      return 1 + 40.0 / static_cast<double>(run.length * shape_.bytes[side]) +
             1.0 / (run.vector * shape_.bytes[side]);
    };
    double elements = 1;
    for (int d = 0; d < shape_.rank; ++d) elements *= static_cast<double>(axis(d).extent);
    const double cost = waste(in, 0) + waste(out, 1) +
                        10'000 * tiles(tile) / (elements * greater(form.from_bytes, form.to_bytes));
    if (cost < cost_) cost_ = cost, tile_ = tile, form_ = form;
  }

  /// Whether the tile has bytes in whole words along the source's fastest dimension, and no stored
  /// vector reaches into that.
  bool transposes_words() const {
    const int from = order_[0][0], to = order_[1][0];
    return form_.from_bytes == 1 && form_.to_bytes == 1 && lesser(form_.load, form_.store) >= 4 &&
           from != to && axis(from).whole() && (axis(from).extent | tile_.extents[from]) % 4 == 0 &&
           tile_.extents[to] % form_.store == 0;
  }

  /// The one under which a wave's first gather meets the fewest bank conflicts.
  int best_shift(const PermuteArguments& arguments) const {
    int best = 3, fewest = 33;
    for (int shift = 3; shift < 11; ++shift) {
      const int unit = greater(form_.from_bytes, 4), lanes = 128 / unit;
      u32 words[32] = {};
      int counts[32] = {}, worst = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        int index = lane * form_.store, place = 0;
        for (const TileWalk::Axis& along : arguments.writing.axes) {
          place += along.extent.remainder(index) * along.place_stride;
          index = along.extent.quotient(index);
        }
        const u32 word = words[lane] = swizzled_byte(place * form_.from_bytes, shift) / unit;
        int earlier = 0;
        while (words[earlier] != word) ++earlier;
        if (earlier == lane) worst = greater(worst, ++counts[word % lanes]);
      }
      if (worst < fewest) fewest = worst, best = shift;
    }
    return best;
  }

  CopyShape shape_;
  int longest_;
  bool exactly_, brief_;
  int order_[2][max_rank] = {};
  Tile tile_;
  PermuteForm form_;
  double cost_ = no_cost;
};

}  // namespace heddle
