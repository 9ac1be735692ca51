// Prepares a view on the host for a kernel's TileQueue.
#pragma once

#include "heddle/arch/launch.hpp"
#include "heddle/block/tile_queue.hpp"
#include "heddle/op/view_facts.hpp"

namespace heddle {

/// Becomes the TileSource of any tile. The view is [Batch, M, N], and N is contiguous.
template <class V>
class TiledView {
 public:
  explicit TiledView(const V& matrices) : operand_(operand_of<dim::N, dim::M>(matrices)) {
    if (!operand_.suits_tma() || operand_.vector_length() < operand_.widest()) {
      throw Error(
          "a tiled view needs matrices that are not empty, with a pointer, rows and ascending "
          "strides in multiples of 16 bytes");
    }
    if (greater(greater(operand_.extents[0], operand_.extents[1]), operand_.extents[2]) > 1 << 30)
      throw Error("the extents of a tiled view are at most 2^30");
  }

  template <class TileType>
  operator TileSource<TileType>() const {
    using Source = TileSource<TileType>;
    using Element = typename V::Element;
    static_assert(Same<Element, typename TileType::Element>,
                  "heddle: the view and the tile must have one element type");
    const auto extent = [&](int i) { return static_cast<int>(operand_.extents[i]); };
    Source source{
        .tma = {.batch_steps = {operand_.broadcast(2) ? 0 : 1}},
        .view = view(static_cast<const Element*>(operand_.data),
                     strided(Source::index(extent(2), extent(1), extent(0)),
                             Source::index(operand_.strides[2], operand_.strides[1], 1_c)))};
    if constexpr (describe(build_target).tma)
      source.tma.map = arch::encode(operand_.map_spec(TileType::span, TileType::height, true));
    return source;
  }

 private:
  StridedOperand operand_;
};

}  // namespace heddle
