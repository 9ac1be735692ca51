// The page of --report.
#pragma once

#include "summary.hpp"

namespace heddle::profiler {

/// HTML with no script, which refers to no other file.
std::string page_of(const Run& run);

}  // namespace heddle::profiler
