// Where the vectors lie that one thread of a predicated copy reads, tile after tile along K.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/block/schedule.hpp"
#include "heddle/descriptor/cursor.hpp"
#include "heddle/descriptor/window_views.hpp"

namespace heddle {

/// For any view, by a cursor. `Share` says where each pass lies along X and Y from the first.
template <class V, class Share, class X, class Y, class Row>
class CursorWalk {
 public:
  template <class Own>
  HEDDLE_DEVICE CursorWalk(const V& source, const Work& work, const Own& own)
      : cursor_(cursor(source.descriptor(), index_in<V>(work.corner, at<dim::K>(work.k)))
                    .stepped(own)) {}

  HEDDLE_DEVICE auto place(int pass) const {
    return cursor_.stepped(at<X, Y>(Share::dx(pass), Share::dy(pass)));
  }
  template <class Depth>
  HEDDLE_DEVICE void advance(Depth depth) {
    cursor_.step(at<dim::K>(depth));
  }

 private:
  decltype(cursor(typename V::Layout{}, index_in<V>(Position{}, at<dim::K>(0)))) cursor_;
};

/// Under a window, an offset and a position along each axis are sums of a part for the row and a
/// part for K. Keeping the rows' parts takes a fifth of the instructions that a cursor does. A
/// place outside the work is not backed.
template <class V, class Share, class X, class Y, class Row>
class WindowWalk {
  static constexpr int rank = window_form_of<V>.rank;
  struct Part {
    i64 offset = 0;
    int along[rank] = {};
  };

 public:
  struct Place {
    i64 at;
    bool inside;
    HEDDLE_DEVICE i64 offset() const { return at; }
    HEDDLE_DEVICE bool backed() const { return inside; }
  };

  template <class Own>
  HEDDLE_DEVICE WindowWalk(const V& source, const Work& work, const Own& own)
      : source_(source), k_(work.k + get<dim::K>(own)), end_(work.k + work.depth) {
    const int first = get<Row>(index_in<V>(work.corner)),
              rows = Same<Row, dim::M> ? work.rows : work.columns;
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      const int row = get<Row>(own) + get<Row>(distance(pass));
      rows_[pass] = part(work.corner.batch, first + row, 0_c, row < rows, {}, MakeSequence<rank>{});
    }
  }

  HEDDLE_DEVICE Place place(int pass) const {
    constexpr MakeSequence<rank> axes;
    const int k = k_ + get<dim::K>(distance(pass));
    const Part of_k = part(0_c, 0_c, k, k < end_, part(0_c, 0_c, 0_c, true, {}, axes), axes);
    bool inside = true;
    HEDDLE_UNROLL
    for (int i = 0; i < rank; ++i)
      inside &=
          detail::in_range(of_k.along[i] + rows_[pass].along[i], source_.window.axes[i].extent);
    return {of_k.offset + rows_[pass].offset, inside};
  }
  HEDDLE_DEVICE void advance(int depth) { k_ += depth; }

 private:
  HEDDLE_DEVICE static decltype(at<X, Y>(0, 0)) distance(int pass) {
    return at<X, Y>(Share::dx(pass), Share::dy(pass));
  }

  /// One that is unwanted, or past the channels, lies far before the first axis.
  template <class Group, class Line, class Depth, int... As>
  HEDDLE_DEVICE Part part(Group group, Line row, Depth k, bool wanted, const Part& origin,
                          Sequence<As...>) const {
    using namespace conv_dim;
    const auto layout = source_.descriptor();
    const auto index = at<dim::Batch, Row, dim::K>(group, row, k);
    wanted = wanted && layout.template locate<Channel>(index) < source_.window.channels;
    return {
        arch::settled(layout.offset(index) - origin.offset),
        {arch::settled(As > 0 || wanted ? layout.template locate<Axis<As>>(index) - origin.along[As]
                                        : -(1 << 30))...}};
  }

  V source_;
  int k_;
  int end_;
  Part rows_[Share::passes];
};

}  // namespace heddle
