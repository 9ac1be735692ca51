// The vendor's GEMM that heddle is timed against.
#pragma once

#include <span>
#include <string>

#include "reference/trial.hpp"
#include "tuner/stopwatch.hpp"

namespace heddle::profiler {

struct Baseline {
  std::string name;
  tuner::Contender contender;
};

/// The fastest way that the vendor's libraries have to the trial's result, which has been checked.
/// Where they lack its epilogue they run without, and the name says so. Raises if there is none.
Baseline fastest_baseline(reference::Trial& trial, std::span<const int> group_sizes,
                          const tuner::Stopwatch& stopwatch);

}  // namespace heddle::profiler
