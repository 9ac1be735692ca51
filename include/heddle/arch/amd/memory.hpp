// The intrinsics on AMD that need clang's own types, and that the emulator therefore replaces.
#pragma once

#include "heddle/arch/portable.hpp"

namespace heddle::arch {
namespace detail {

// Naming the address space keeps the compiler from falling back on flat instructions. Accesses are
// made as vectors, which may alias anything.
template <class V, bool InShared>
struct Access {
  using Word = UnsignedOfSize<lesser<int>(sizeof(V), 4)>;
  using Bits = Word __attribute__((vector_size(sizeof(V))));
  using Pointer = __attribute__((address_space(InShared ? 3 : 1))) Bits*;
};
}  // namespace detail

HEDDLE_DEVICE char* shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser
  extern __attribute__((shared, aligned(1024))) char heddle_shared_memory[];
  return heddle_shared_memory;
}

template <bool InShared>
template <class V>
HEDDLE_DEVICE V Accesses<InShared>::load(const void* address) {
  const auto bits = *(typename detail::Access<V, InShared>::Pointer)address;
  return bit_cast<V>(bits);
}

template <bool InShared>
template <class V>
HEDDLE_DEVICE void Accesses<InShared>::store(void* address, const V& value) {
  using Access = detail::Access<V, InShared>;
  *(typename Access::Pointer)address = bit_cast<typename Access::Bits>(value);
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  using Wide = float __attribute__((vector_size(8)));
  using Narrow = Choose<Same<T, f16>, _Float16, __bf16> __attribute__((vector_size(4)));
  return bit_cast<Vec<T, 2>>(__builtin_convertvector((Wide{first, second}), Narrow));
}

}  // namespace heddle::arch
