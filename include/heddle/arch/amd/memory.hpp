// The intrinsics on AMD that need clang's own types, and that the emulator therefore replaces.
#pragma once

#include "heddle/arch/portable.hpp"

namespace heddle::arch {
namespace detail {

enum AddressSpace { global_space = 1, shared_space = 3 };

// Naming the address space keeps the compiler from falling back on flat instructions. Accesses are
// made as vectors, which may alias anything.
template <class V, AddressSpace Space>
struct Access {
  using Word = UnsignedOfSize<lesser<int>(sizeof(V), 4)>;
  using Bits = Word __attribute__((vector_size(sizeof(V))));
  using Pointer = __attribute__((address_space(Space))) Bits*;

  HEDDLE_DEVICE static V load(const void* address) {
    const Bits bits = *(Pointer)address;
    return bit_cast<V>(bits);
  }
  HEDDLE_DEVICE static void store(void* address, const V& value) {
    *(Pointer)address = bit_cast<Bits>(value);
  }
};

}  // namespace detail

HEDDLE_DEVICE char* shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser
  extern __attribute__((shared, aligned(1024))) char heddle_shared_memory[];
  return heddle_shared_memory;
}

template <class V>
HEDDLE_DEVICE V load_global(const void* address) {
  return detail::Access<V, detail::global_space>::load(address);
}
template <class V>
HEDDLE_DEVICE void store_global(void* address, const V& value) {
  detail::Access<V, detail::global_space>::store(address, value);
}
template <class V>
HEDDLE_DEVICE V load_shared(const void* address) {
  return detail::Access<V, detail::shared_space>::load(address);
}
template <class V>
HEDDLE_DEVICE void store_shared(void* address, const V& value) {
  detail::Access<V, detail::shared_space>::store(address, value);
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  using Wide = float __attribute__((vector_size(8)));
  using Narrow = Choose<Same<T, f16>, _Float16, __bf16> __attribute__((vector_size(4)));
  return bit_cast<Vec<T, 2>>(__builtin_convertvector((Wide{first, second}), Narrow));
}

}  // namespace heddle::arch
