#pragma once

#include <string>
#include <vector>

namespace heddle::profiler {

struct SuiteLine {
  std::string origin;  ///< "file:line: "
  std::string text;    ///< without its comment, and not blank
};

/// Raises if the file cannot be read, or has no such line.
std::vector<SuiteLine> read_suite(const std::string& path);

}  // namespace heddle::profiler
