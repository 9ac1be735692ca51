// Atoms and tiles are types that depend on the build's target, so only a kernel can ask them.
#pragma once

#include <string_view>
#include <vector>

#include "heddle/arch/target.hpp"

namespace heddle::profiler {

/// The integers that some statements pass to `put` in one thread of the target's emulator.
class Probe {
 public:
  Probe(Target target, std::string_view header, std::string_view statements);

  int next() { return values_.at(taken_++); }

 private:
  std::vector<int> values_;
  std::size_t taken_ = 0;
};

}  // namespace heddle::profiler
