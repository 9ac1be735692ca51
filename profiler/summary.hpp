// What a run's results come to.
#pragma once

#include <algorithm>
#include <span>

#include "result.hpp"

namespace heddle::profiler {

struct Run {
  std::vector<Result> results{};
  std::vector<std::string> failures{};  ///< for each problem that could not run, why
  std::size_t planned = 0;              ///< an interruption or a lost device leaves some out
  std::int64_t lines_not_served = 0;    ///< of a replay

  std::size_t left_out() const {
    return planned - std::min(planned, results.size() + failures.size());
  }
};

using Ratio = std::optional<double> (Timing::*)() const;

inline std::optional<double> ratio_of(const Result& result, Ratio ratio) {
  return result.timing ? (*result.timing.*ratio)() : std::nullopt;
}

/// The geometric mean of a ratio of speeds, weighted by the counts, over the results that have it.
struct Mean {
  Mean(std::span<const Result> results, Ratio ratio);

  std::size_t problems = 0;
  double calls = 0;
  double value = 0;
  double worst = 0;
  std::size_t worst_index = 0;
};

/// As in "over 3 problems weighted by their 12 calls".
std::string coverage_of(const Mean& mean);
/// As in "3 of 4 problems correct". Empty if none was checked.
std::string verdict_of(const Run& run);
/// The time of all calls, if a problem has several. Where some have a baseline, it is of those
/// alone.
std::string total_time(std::span<const Result> results);

/// All of these, a line for each.
std::string summary_of(const Run& run);

}  // namespace heddle::profiler
