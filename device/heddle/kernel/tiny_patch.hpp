// The patch of a tiny product that one thread or one wave computes.
#pragma once

#include "heddle/block/atom_choice.hpp"

namespace heddle {

/// An atom of a single lane. Its values lie in the order of memory.
template <class T, TileShape Shape, bool AKMajor, bool BKMajor>
struct ThreadAtom {
  static constexpr int m = Shape.m, n = Shape.n, k = Shape.k;

  template <class Row, class Depth, class D>
  HEDDLE_FUNCTION static constexpr auto operand_layout(const D& tile) {
    return own<Row, Depth, (Same<Row, dim::M> ? AKMajor : BKMajor)>(tile);
  }
  template <class Row, class Column, class D>
  HEDDLE_FUNCTION static constexpr auto sum_layout(const D& tile) {
    return own<Row, Column, true>(tile);
  }

  HEDDLE_DEVICE static void multiply(Vec<float, m * n>& c, const Vec<T, m * k>& a,
                                     const Vec<T, n * k>& b) {
    HEDDLE_UNROLL
    for (int term = 0; term < k * m * n; ++term) {
      const int depth = term / (m * n), row = term / n % m, column = term % n;
      const float left = a[AKMajor ? row * k + depth : depth * m + row];
      const float right = b[BKMajor ? column * k + depth : depth * n + column];
      c[row * n + column] = arch::dot(left, right, c[row * n + column]);
    }
  }

 private:
  template <class Row, class Column, bool RowMajor, class D>
  HEDDLE_FUNCTION static constexpr auto own(const D& tile) {
    return tile | broadcast<dim::Lane>(1_c) |
           merge<dim::Value, Choose<RowMajor, Row, Column>, Choose<RowMajor, Column, Row>>();
  }
};

/// One lane's values of an atom, in one matrix of a stack. The atom's rows and columns lie `Steps`
/// apart from `corner` on, and patches cover the matrix in multiples of `Spans`. Values outside the
/// matrix read as zero and are not written.
template <class Lanes, class Spans, class Steps, class StackType, class Corner>
struct Patch {
  using X = typename StackType::Across;
  using Y = typename StackType::Down;
  using Element = typename StackType::Element;
  static constexpr int values = values_of<Lanes>;

  const StackType& stack;
  int product;
  int lane;
  Corner corner;

  template <class Name>
  HEDDLE_DEVICE int place(int value) const {
    return get<Name>(corner) +
           (place_of<Name, Lanes>(lane, 0) + place_of<Name, Lanes>(0, value)) * get<Name>(Steps{});
  }

  HEDDLE_DEVICE Vec<Element, values> read() const {
    using Run = Vec<Element, run()>;
    Vec<Element, values> result{};
    HEDDLE_UNROLL
    for (int i = 0; i < values; i += Run::size)
      result.set_part(i, inside(i) ? Shared::load<Run>(address(i)) : Run{});
    return result;
  }

  HEDDLE_DEVICE void write(const Vec<Element, values>& from) const {
    constexpr int length = run();
    HEDDLE_UNROLL
    for (int i = 0; i < values; i += length) {
      if (inside(i)) Shared::store(address(i), from.template part<length>(i));
    }
  }

 private:
  /// How many consecutive values one access takes.
  HEDDLE_FUNCTION static constexpr int run() {
    int length = get<X>(Steps{}) == 1 ? power_of_two_in(values, StackType::grain) : 1;
    for (int i = 1; i < values; ++i) {
      const bool follows = place_of<X, Lanes>(0, i) == place_of<X, Lanes>(0, i - 1) + 1 &&
                           place_of<Y, Lanes>(0, i) == place_of<Y, Lanes>(0, i - 1);
      if (!follows) length = power_of_two_in(i, length);
    }
    return length;
  }

  /// The first two tests spare most values the third, at compile time.
  template <class Name, int Length>
  HEDDLE_DEVICE bool within(int value) const {
    constexpr int last_lane = Lanes{}.template length<dim::Lane>() - 1;
    return Length % get<Name>(Spans{}) == 0 ||
           Patch{stack, product, last_lane, corner}.template place<Name>(value) < Length ||
           place<Name>(value) < Length;
  }
  HEDDLE_DEVICE bool inside(int value) const {
    return within<X, StackType::width>(value) && within<Y, StackType::lines>(value);
  }
  HEDDLE_DEVICE Element* address(int value) const {
    return stack.address(product, place<Y>(value), place<X>(value));
  }
};

template <class Lanes, class Spans, class Steps, class StackType, class Corner>
HEDDLE_DEVICE auto patch_of(const StackType& stack, int product, int lane, const Corner& corner) {
  return Patch<Lanes, Spans, Steps, StackType, Corner>{stack, product, lane, corner};
}

}  // namespace heddle
