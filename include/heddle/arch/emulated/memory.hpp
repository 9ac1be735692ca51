// Checked loads and stores, and the other intrinsics that are emulated alike for both vendors.
#pragma once

#include "heddle/arch/emulated/machine.hpp"
#include "heddle/arch/portable.hpp"

namespace heddle::arch {

HEDDLE_DEVICE char* shared_memory() { return emulated::machine->position()->shared; }

template <class V>
HEDDLE_DEVICE V load_global(const void* address) {
  emulated::machine->read_global(address, emulated::access_bytes<V>());
  return emulated::read<V>(address);
}
template <class V>
HEDDLE_DEVICE void store_global(void* address, const V& value) {
  emulated::machine->write_global(address, emulated::access_bytes<V>());
  __builtin_memcpy(address, &value, sizeof(V));
}

// Always inlined: the count of bank conflicts tells instructions apart by their place in the code.
template <class V>
[[gnu::always_inline]] HEDDLE_DEVICE V load_shared(const void* address) {
  emulated::machine->read_shared(address, emulated::access_bytes<V>());
  return emulated::read<V>(address);
}
template <class V>
[[gnu::always_inline]] HEDDLE_DEVICE void store_shared(void* address, const V& value) {
  emulated::machine->write_shared(address, emulated::access_bytes<V>());
  __builtin_memcpy(address, &value, sizeof(V));
}

template <class T>
HEDDLE_DEVICE Vec<T, 2> round_pair(float first, float second) {
  return {{u32{T(first).bits} | u32{T(second).bits} << 16}};
}

}  // namespace heddle::arch
