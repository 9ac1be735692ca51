// A view is a pointer, its address space, and a descriptor.
#pragma once

#include "heddle/core/vector.hpp"
#include "heddle/descriptor/transforms.hpp"

namespace heddle {

// An address space says how to load and store. The two that need intrinsics are in arch/spaces.hpp.
struct Global;
struct Shared;

/// A thread's own variables, or host memory in host code.
struct Local {
  template <class V>
  HEDDLE_FUNCTION static V load(const void* address) {
    V value;
    compiler::copy_words<sizeof(V)>(reinterpret_cast<u8*>(&value), static_cast<const u8*>(address));
    return value;
  }
  template <class V>
  HEDDLE_FUNCTION static void store(void* address, const V& value) {
    compiler::copy_words<sizeof(V)>(static_cast<u8*>(address), reinterpret_cast<const u8*>(&value));
  }
};

template <class T, class AddressSpace, class D>
class View : Tuple<T*, D> {
 public:
  using Element = WithoutConst<T>;
  using Space = AddressSpace;
  using Layout = D;
  using Names = typename D::Names;

  constexpr View() = default;
  HEDDLE_FUNCTION constexpr View(T* data, const D& descriptor) : Tuple<T*, D>(data, descriptor) {}

  HEDDLE_FUNCTION constexpr T* data() const { return get<0>(parts()); }
  HEDDLE_FUNCTION constexpr D descriptor() const { return get<1>(parts()); }
  template <class Name>
  HEDDLE_FUNCTION constexpr auto length() const {
    return descriptor().template length<Name>();
  }

  /// The element, or zero if the index is outside.
  template <class I>
  HEDDLE_FUNCTION Element operator[](const I& index) const {
    return descriptor().contains(index) ? load<1>(descriptor().offset(index))[0] : Element{};
  }

  /// Does nothing if the index is outside. Two threads must not write to one byte of a 4-bit
  /// tensor.
  template <class I>
  HEDDLE_FUNCTION void set(const I& index, Element value) const {
    Vec<Element, 1> one{};
    one.set(0, value);
    if (descriptor().contains(index)) store(descriptor().offset(index), one);
  }

  // By offset, with no check: a vector of 16 bytes at most, aligned to its size.

  template <class Offset>
  HEDDLE_FUNCTION constexpr T* address(Offset offset) const {
    return data() + (sub_byte ? +offset >> 1 : +offset);
  }

  HEDDLE_ANY_CALLABLE
  template <int Count, class Offset>
  HEDDLE_FUNCTION Vec<Element, Count> load(Offset offset) const {
    if constexpr (sub_byte && Count == 1) {
      return load<2>(offset).template part<1>(static_cast<int>(offset & 1));
    } else {
      return Space::template load<Vec<Element, Count>>(address(offset));
    }
  }

  HEDDLE_ANY_CALLABLE
  template <int Count, class Offset>
  HEDDLE_FUNCTION void store(Offset offset, const Vec<Element, Count>& values) const {
    static_assert(Same<T, Element>, "heddle: this view is read-only");
    if constexpr (sub_byte && Count == 1) {
      auto pair = load<2>(offset);
      pair.set_part(static_cast<int>(offset & 1), values);
      store(offset, pair);
    } else if constexpr (Same<T, Element>) {
      Space::store(address(offset), values);
    }
  }

 private:
  static constexpr bool sub_byte = bits_of<T> < 8;
  HEDDLE_FUNCTION constexpr const Tuple<T*, D>& parts() const { return *this; }
};

/// `view(pointer, descriptor)` is in global memory; `view<Local>(...)` and `view<Shared>(...)` are
/// not.
template <class Space = Global, class T, class D>
HEDDLE_FUNCTION constexpr auto view(T* data, const D& descriptor) {
  return View<T, Space, D>(data, descriptor);
}

template <class T, class Space, class D, class Old, class New, class Apply>
HEDDLE_FUNCTION constexpr auto operator|(const View<T, Space, D>& from,
                                         const Transform<Old, New, Apply>& transform) {
  return view<Space>(from.data(), from.descriptor() | transform);
}

}  // namespace heddle
