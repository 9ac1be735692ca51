#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

/// How tiles get to shared memory.
enum class LoaderKind {
  automatic,
  copy,    ///< by all threads, from any view
  buffer,  ///< the same by AMD's buffer loads, from views with strides
  tma,     ///< by Hopper's copy engine, from views with strides in multiples of 16 bytes
};

/// What a buffer load may reach from the corner of its tile.
inline constexpr u32 buffer_bytes = 0x80000000U;

}  // namespace heddle
