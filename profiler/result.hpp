// What became of one problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heddle/tuner.hpp"
#include "reference/trial.hpp"

namespace heddle::profiler {

struct Timing {
  double time_us;
  double flops;
  bool cache_is_cold;
  std::optional<double> floor_us{};  ///< where the chip's limits are known
  std::optional<double> baseline_us{};

  std::optional<double> speedup() const {
    return baseline_us ? std::optional(*baseline_us / time_us) : std::nullopt;
  }
};

struct Result {
  std::string problem;
  TargetName target;
  std::string kernel{};
  std::optional<reference::Verdict> verdict{};  ///< none if nothing was run
  std::optional<Timing> timing{};
  std::string baseline{};  ///< what it was, or why there is none
  std::vector<Candidate> explanation{};
  std::vector<TriedCandidate> sweep{};
  std::vector<std::string> emitted{};  ///< a folder for each kernel
  std::int64_t count = 1;              ///< its weight in the summary
};

}  // namespace heddle::profiler
