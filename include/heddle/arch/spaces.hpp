// The address spaces that views reach through intrinsics.
#pragma once

#include "heddle/arch/intrinsics.hpp"
#include "heddle/descriptor/view.hpp"

namespace heddle {

struct Global {
  template <class V>
  HEDDLE_DEVICE static V load(const void* address) {
    return arch::load_global<V>(address);
  }
  template <class V>
  HEDDLE_DEVICE static void store(void* address, const V& value) {
    arch::store_global(address, value);
  }
};

struct Shared {
  template <class V>
  HEDDLE_DEVICE static V load(const void* address) {
    return arch::load_shared<V>(address);
  }
  template <class V>
  HEDDLE_DEVICE static void store(void* address, const V& value) {
    arch::store_shared(address, value);
  }
};

}  // namespace heddle
