// The predicated copy: a block's threads load tile after tile of any view, along K.
#pragma once

#include "heddle/arch/spaces.hpp"
#include "heddle/block/copy_walk.hpp"
#include "heddle/block/loader_kind.hpp"
#include "heddle/block/partition.hpp"
#include "heddle/thread/terms.hpp"

namespace heddle {

/// Vectors of `Length` elements must be whole and aligned in the view. Where the target cannot
/// copy them asynchronously they pass through registers, fetched one tile ahead. A `buffer` loader
/// leaves the bounds check to AMD's hardware; it needs strides, and tiles within 2 GiB.
/// Elements of another type than the tile's are converted, and f32 in a tile of bf16 is split into
/// terms.
template <class TileType, class V, int Threads, int Length = elements_in<typename V::Element>(16),
          LoaderKind Kind = LoaderKind::copy>
class CopyLoader {
  using X = typename TileType::Across;
  using Y = typename TileType::Down;
  using Row = Choose<Same<X, dim::K>, Y, X>;
  using Element = typename TileType::Element;
  static constexpr bool k_major = Same<X, dim::K>;
  static constexpr bool splits = Same<typename V::Element, f32> && Same<Element, bf16>;
  static constexpr int tile_depth =
      (k_major ? TileType::width : TileType::height) / (splits ? term_count : 1);
  static constexpr bool windowed = window_form_of<V>.rank > 0;
  // Each place along K costs a window's walk some divisions, so a thread takes few of them.
  using Share =
      Partition<Threads, k_major ? tile_depth : TileType::width,
                k_major ? TileType::height : tile_depth, Length,
                windowed && !k_major ? greater(elements_in<Element>(128) / Length / 2, 8) : 1024>;
  using Walk = Choose<windowed, WindowWalk<V, Share, X, Y, Row>, CursorWalk<V, Share, X, Y, Row>>;
  using Vector = Vec<typename V::Element, Length>;

 public:
  /// Whether the ring's `commit` and `wait` complete the copies.
  static constexpr bool asynchronous =
      describe(build_target).async_copy && Vector::bytes >= 4 && Same<typename V::Element, Element>;

  HEDDLE_DEVICE CopyLoader(const V& source, const Work& work)
      : source_(source),
        thread_(arch::thread_index()),
        // A buffer is read from the corner of the tile, which the wave shares.
        walk_(source, work, pick<Kind == LoaderKind::buffer>(at<>(), own(thread_))),
        rows_left_((Same<Row, dim::M> ? work.rows : work.columns) - get<Row>(own(thread_))),
        depth_left_(work.depth - get<dim::K>(own(thread_))) {
    if constexpr (!asynchronous) {
      fetch_all();
      advance();
    }
  }

  /// Puts the next tile there, with zeros outside the work. It may be done in `parts`, in order.
  HEDDLE_DEVICE void fill(TileType& tile, int part = 0, int parts = 1) {
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      if (pass * parts / Share::passes != part || !Share::covers(thread_, pass)) continue;
      [[maybe_unused]] auto* to =
          tile.address(Share::x(thread_), Share::y(thread_), Share::dx(pass), Share::dy(pass));
      if constexpr (asynchronous) {
        const auto place = walk_.place(pass);
        nvidia::copy_async<Vector::bytes>(to, source_.address(place.offset()),
                                          in_work(pass) && place.backed());
      } else if constexpr (splits) {
        store_terms(tile, pass);
      } else {
        Shared::store(to, convert<Element>(held_[pass]));
      }
      if constexpr (Kind == LoaderKind::buffer) {
        fetch(pass);
        arch::keep_order();
      }
    }
    if (part < parts - 1) return;
    // These loads come last: they lie behind branches, so a later store would wait for all of them.
    if constexpr (!asynchronous && Kind != LoaderKind::buffer) fetch_all();
    advance();
  }

 private:
  // nvcc's host pass keeps a constructor's initialisers, but takes an `auto` here for void.
  HEDDLE_DEVICE static decltype(at<X, Y>(0, 0)) own(int thread) {
    return at<X, Y>(Share::x(thread), Share::y(thread));
  }
  HEDDLE_DEVICE static auto distance(int pass) {
    return at<X, Y>(Share::dx(pass), Share::dy(pass));
  }

  HEDDLE_DEVICE void store_terms(TileType& tile, int pass) const {
    const int x = Share::x(thread_), y = Share::y(thread_), dx = Share::dx(pass),
              dy = Share::dy(pass);
    split_into_terms(held_[pass], [&](int term, const auto& values) HEDDLE_INLINE {
      Shared::store(k_major ? tile.address(place_of_term(x + dx, 0), y, term * term_run, dy)
                            : tile.address(x, place_of_term(y + dy, 0), dx, term * term_run),
                    values);
    });
  }

  HEDDLE_DEVICE bool in_rows(int pass) const {
    return Share::covers(thread_, pass) && get<Row>(distance(pass)) < rows_left_;
  }
  HEDDLE_DEVICE bool in_depth(int pass) const { return get<dim::K>(distance(pass)) < depth_left_; }
  HEDDLE_DEVICE bool in_work(int pass) const {
    return windowed || (in_rows(pass) && in_depth(pass));
  }

  /// The same for every tile. The top bit puts it outside the buffer.
  HEDDLE_DEVICE u32 bytes_from_corner(int pass) const {
    const auto layout = source_.descriptor();
    const u32 offset = static_cast<u32>(layout.template stride<X>()) *
                           static_cast<u32>(Share::x(thread_) + Share::dx(pass)) +
                       static_cast<u32>(layout.template stride<Y>()) *
                           static_cast<u32>(Share::y(thread_) + Share::dy(pass));
    return (bits_of<typename V::Element> == 4 ? offset / 2
                                              : offset * u32{sizeof(typename V::Element)}) |
           (in_rows(pass) ? 0 : buffer_bytes);
  }

  HEDDLE_DEVICE void fetch(int pass) {
    if constexpr (Kind == LoaderKind::buffer) {
      const u32 offset = bytes_from_corner(pass);
      held_[pass] = amd::load_buffer<Vector>(source_.address(walk_.place(0).offset()), buffer_bytes,
                                             in_depth(pass) ? offset : buffer_bytes);
    } else {
      const auto place = walk_.place(pass);
      const bool wanted = in_work(pass) && place.backed();
      held_[pass] = wanted ? source_.template load<Length>(place.offset()) : Vector{};
    }
  }

  HEDDLE_DEVICE void fetch_all() {
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) fetch(pass);
  }

  HEDDLE_DEVICE void advance() {
    walk_.advance(Int<tile_depth>{});
    depth_left_ -= tile_depth;
  }

  V source_;
  int thread_;
  Walk walk_;
  int rows_left_;
  int depth_left_;
  Vector held_[asynchronous ? 1 : Share::passes];
};

}  // namespace heddle
