// Reads the profiler's arguments, and the suites and logs that they name.
#pragma once

#include <string>
#include <vector>

#include "request.hpp"
#include "show/show.hpp"
#include "suite_file.hpp"

namespace heddle::profiler {

struct Command {
  enum class Kind { help, targets, single, suite, replay, list, show };
  Kind kind = Kind::single;
  Settings settings{};
  std::vector<Job> jobs{};
  std::string text{};                 ///< the help, or the suite that --list prints
  std::vector<std::string> inputs{};  ///< the suites or logs
  ShowRequest show{};
  // Of a replay.
  std::vector<std::string> remarks{};
  std::int64_t lines_not_served = 0;
};

/// The arguments are without the program's name. Raises an Error for a bad one; for a bad line of a
/// suite it names the file and line.
Command parse_command(const std::vector<std::string>& arguments);
Job parse_line(const SuiteLine& line, const Settings& settings);

}  // namespace heddle::profiler
