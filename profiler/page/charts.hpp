#pragma once

#include <span>
#include <string>

#include "result.hpp"

namespace heddle::profiler {

/// The figures for which some result has the numbers, as HTML. A dot links to #case1 and so on.
std::string charts_of(std::span<const Result> results);

}  // namespace heddle::profiler
