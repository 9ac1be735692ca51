// Finds the tools' commands among prompts, paths and pipes.
#pragma once

#include <string_view>

#include "replay/reading.hpp"

namespace heddle::profiler::replay {

bool has_command(std::string_view line);
/// Hands each command of the line to its tool's reader.
void read_commands(std::string_view line, Reading& reading);

}  // namespace heddle::profiler::replay
