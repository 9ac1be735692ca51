// Refuses outputs that cannot be written or would destroy something, before any is touched.
#pragma once

#include <string>
#include <vector>

#include "command_line.hpp"

namespace heddle::profiler {

/// The same for every way to spell a path.
std::string true_name(const std::string& path);

/// Of the jobs' --csv, --report and --emit. The tuning file counts as an input too.
void check_outputs(const Command& command);

/// Leaves the file as it is, or absent.
void require_writable_file(const std::string& path);

}  // namespace heddle::profiler
