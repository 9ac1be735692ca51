// Checked loads and stores, and the other intrinsics that are emulated alike for both vendors.
#pragma once

#include "heddle/arch/emulated/machine.hpp"
#include "heddle/arch/portable.hpp"

namespace heddle::arch {

HEDDLE_DEVICE char* shared_memory() { return emulated::machine->position()->shared; }

// Always inlined: the count of bank conflicts tells instructions apart by their place in the code.
template <bool InShared>
template <class V>
[[gnu::always_inline]] HEDDLE_DEVICE V Accesses<InShared>::load(const void* address) {
  static_assert(16 % sizeof(V) == 0, "heddle: one access has 1, 2, 4, 8 or 16 bytes");
  (InShared ? emulated::machine->read_shared : emulated::machine->read_global)(address, sizeof(V));
  Vec<u8, sizeof(V)> bytes;
  __builtin_memcpy(&bytes, address, sizeof(V));
  return bit_cast<V>(bytes);
}

template <bool InShared>
template <class V>
[[gnu::always_inline]] HEDDLE_DEVICE void Accesses<InShared>::store(void* address, const V& value) {
  static_assert(16 % sizeof(V) == 0, "heddle: one access has 1, 2, 4, 8 or 16 bytes");
  (InShared ? emulated::machine->write_shared : emulated::machine->write_global)(address,
                                                                                 sizeof(V));
  __builtin_memcpy(address, &value, sizeof(V));
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  return {{u32{T(first).bits} | u32{T(second).bits} << 16}};
}

}  // namespace heddle::arch
