// What one line of another tool comes to.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "request.hpp"

namespace heddle::profiler::replay {

struct Reading {
  bool fp8_is_fnuz = false;
  std::vector<std::string> problems{};  ///< as lines of a suite
  std::set<std::string> notes{};        ///< where they differ from the line, or had to be guessed

  // Each raises if heddle has no such problem.
  void add(const GemmRequest& request);
  void add(ConvRequest request);

  /// For a type that AMD's tools name without its family.
  DataType amd_fp8(DataType type) const;
};

}  // namespace heddle::profiler::replay
