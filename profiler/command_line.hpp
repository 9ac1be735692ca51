// Reads the profiler's arguments, and the suites that they name.
#pragma once

#include <string>
#include <vector>

#include "request.hpp"

namespace heddle::profiler {

struct Command {
  enum class Kind { help, targets, single, suite };
  Kind kind = Kind::single;
  Settings settings{};
  std::vector<Job> jobs{};
  std::string help{};
};

/// The arguments are without the program's name. Raises an Error for a bad one; for a bad line of a
/// suite it names the file and line.
Command parse_command(const std::vector<std::string>& arguments);

}  // namespace heddle::profiler
