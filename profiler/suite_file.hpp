#pragma once

#include <istream>
#include <string>
#include <vector>

namespace heddle::profiler {

struct SuiteLine {
  std::string origin;  ///< "file:line: "
  std::string text;    ///< without its comment, and not blank
};

/// Raises if the stream cannot be read, or has no such line.
std::vector<SuiteLine> read_suite(std::istream& stream, const std::string& name);

}  // namespace heddle::profiler
