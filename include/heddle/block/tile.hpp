// Storage for tiles of static shape, in shared memory or in a thread's own.
#pragma once

#include "heddle/arch/spaces.hpp"

namespace heddle {

/// Room for the elements of a static descriptor. Sub-byte elements are packed.
template <class T, class D, int Alignment = 16>
struct alignas(Alignment) Tile {
  static_assert(Static<D>, "heddle: a tile needs a descriptor whose lengths are all static");
  using Element = T;
  using Layout = D;
  static constexpr int bytes = ceil_div(D{}.span() * bits_of<T>, 8);

  T storage[bytes / sizeof(T)];

  template <class Space = Shared>
  HEDDLE_FUNCTION auto view() {
    return heddle::view<Space>(&storage[0], D{});
  }
};

/// Two or three tiles that advance together: the next Zip of an array holds the next of each.
template <class First, class Second, class Third = void>
struct Zip {
  First first;
  Second second;
  Third third;
};
template <class First, class Second>
struct Zip<First, Second, void> {
  First first;
  Second second;
};

/// The block's shared memory from byte `offset` on, as a T.
template <class T>
HEDDLE_DEVICE T& shared_storage(int offset = 0) {
  return *reinterpret_cast<T*>(arch::shared_memory() + offset);
}

}  // namespace heddle
