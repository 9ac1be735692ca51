// The predicated copy: a block's threads load tile after tile of any view, along K.
#pragma once

#include "heddle/arch/spaces.hpp"
#include "heddle/block/loader_kind.hpp"
#include "heddle/block/partition.hpp"
#include "heddle/block/schedule.hpp"
#include "heddle/descriptor/cursor.hpp"

namespace heddle {

/// Vectors of `Length` elements must be whole and aligned in the view. Where the target cannot
/// copy them asynchronously they pass through registers, fetched one tile ahead. A `buffer` loader
/// leaves the bounds check to AMD's hardware; it needs strides, and tiles within 2 GiB.
template <class TileType, class Row, class V, int Threads, int Length,
          LoaderKind Kind = LoaderKind::copy>
class CopyLoader {
  using X = typename TileType::Across;
  using Y = typename TileType::Down;
  using Share = Partition<Threads, TileType::width, TileType::height, Length>;
  using Vector = Vec<typename TileType::Element, Length>;
  static constexpr bool k_major = Same<X, dim::K>;
  static constexpr int tile_depth = k_major ? TileType::width : TileType::height;

 public:
  /// Whether the ring's `commit` and `wait` complete the copies.
  static constexpr bool asynchronous = describe(build_target).async_copy && Vector::bytes >= 4;

  HEDDLE_DEVICE CopyLoader(const V& source, const Work& work, int thread)
      : source_(source),
        cursor_(start(source, work, thread)),
        thread_(thread),
        rows_left_((Same<Row, dim::M> ? work.rows : work.columns) - get<Row>(own(thread))),
        depth_left_(work.depth - get<dim::K>(own(thread))) {
    if constexpr (!asynchronous) fetch();
  }

  /// Puts the next tile there, with zeros outside the work.
  HEDDLE_DEVICE void fill(TileType& tile) {
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      if (!Share::covers(thread_, pass)) continue;
      const int offset = tile.view().descriptor().offset(
          at<X, Y>(Share::x(thread_) + Share::dx(pass), Share::y(thread_) + Share::dy(pass)));
      if constexpr (asynchronous) {
        const auto place = cursor_.stepped(distance(pass));
        nvidia::copy_async<Vector::bytes>(tile.view().address(offset),
                                          source_.address(place.offset()),
                                          inside(pass) && place.backed());
      } else {
        tile.view().store(offset, held_[pass]);
      }
    }
    cursor_.step(at<dim::K>(Int<tile_depth>{}));
    depth_left_ -= tile_depth;
    if constexpr (!asynchronous) fetch();
  }

 private:
  // nvcc's host pass keeps a constructor's initialisers, but takes an `auto` here for void.
  HEDDLE_DEVICE static decltype(at<X, Y>(0, 0)) own(int thread) {
    return at<X, Y>(Share::x(thread), Share::y(thread));
  }
  HEDDLE_DEVICE static auto distance(int pass) {
    return at<X, Y>(Share::dx(pass), Share::dy(pass));
  }

  /// At this thread's first vector; for a buffer, at the tile's corner, which the wave shares.
  HEDDLE_DEVICE static auto start(const V& source, const Work& work, int thread) {
    const auto corner = cursor(source.descriptor(), index_in<V>(work.corner, at<dim::K>(work.k)));
    return Kind == LoaderKind::buffer ? corner : corner.stepped(own(thread));
  }

  HEDDLE_DEVICE bool inside(int pass) const {
    return get<Row>(distance(pass)) < rows_left_ && get<dim::K>(distance(pass)) < depth_left_;
  }

  HEDDLE_DEVICE void fetch() {
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      const bool wanted = Share::covers(thread_, pass) && inside(pass);
      if constexpr (Kind == LoaderKind::buffer) {
        const auto layout = source_.descriptor();
        const u32 offset = static_cast<u32>(layout.template stride<X>()) *
                               static_cast<u32>(Share::x(thread_) + Share::dx(pass)) +
                           static_cast<u32>(layout.template stride<Y>()) *
                               static_cast<u32>(Share::y(thread_) + Share::dy(pass));
        held_[pass] =
            amd::load_buffer<Vector>(source_.address(cursor_.offset()), buffer_bytes,
                                     wanted ? offset * u32{Vector::bytes / Length} : buffer_bytes);
      } else {
        const auto place = cursor_.stepped(distance(pass));
        held_[pass] =
            wanted && place.backed() ? source_.template load<Length>(place.offset()) : Vector{};
      }
    }
  }

  V source_;
  decltype(cursor(typename V::Layout{}, index_in<V>(Position{}, at<dim::K>(0)))) cursor_;
  int thread_;
  int rows_left_;
  int depth_left_;
  Vector held_[asynchronous ? 1 : Share::passes];
};

}  // namespace heddle
