#pragma once

#include "heddle/picture.hpp"

namespace heddle::profiler {

/// A lone scale of `count` values from zero on.
inline std::vector<Picture::Scale> counting(const char* name, int count, int step = 1) {
  Picture::Scale scale{name};
  for (i64 index = 0; index < count; ++index) scale.values.push_back(index * step);
  return {scale};
}

/// One of `count` hues, a power of two, such that neighbours differ much.
inline double hue_of(int index, int count = 8) {
  return index * (count / 2 - 1) % count / static_cast<double>(count);
}

}  // namespace heddle::profiler
