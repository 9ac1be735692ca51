// The intrinsics on NVIDIA that the emulator replaces, alike for both vendors.
#pragma once

#include "heddle/arch/portable.hpp"

namespace heddle::arch {
namespace detail {

// One access of `Bytes` bytes, which may overlap accesses of any other type.
template <int Bytes>
struct __attribute__((may_alias, aligned(Bytes))) Bits {
  UnsignedOfSize<lesser(Bytes, 4)> words[ceil_div(Bytes, 4)];
};

}  // namespace detail

HEDDLE_DEVICE char* shared_memory() {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): shared memory has no initialiser
  extern __shared__ __align__(1024) char heddle_shared_memory[];
  return heddle_shared_memory;
}

// Never ld.global.nc, which could move above wait_for_earlier_kernels.
template <bool InShared>
template <class V>
HEDDLE_DEVICE V Accesses<InShared>::load(const void* address) {
  const auto bits = *static_cast<const detail::Bits<sizeof(V)>*>(address);
  return bit_cast<V>(bits);
}

template <bool InShared>
template <class V>
HEDDLE_DEVICE void Accesses<InShared>::store(void* address, const V& value) {
  if constexpr (!InShared && sizeof(V) == 16) {
    // In asm, since the compiler cuts a vector that comes from a selection into four stores.
    const auto words = bit_cast<Vec<u32, 4>>(value);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(words[0]),
                 "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
  } else {
    *static_cast<detail::Bits<sizeof(V)>*>(address) = bit_cast<detail::Bits<sizeof(V)>>(value);
  }
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  Vec<T, 2> pair;
  if constexpr (build_target == Target::sm_75) {
    pair.words[0] = T(first).bits | u32{T(second).bits} << 16;
  } else if constexpr (Same<T, f16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair.words[0]) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair.words[0]) : "f"(second), "f"(first));
  }
  return pair;
}

}  // namespace heddle::arch
