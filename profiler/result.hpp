// What became of one problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heddle/tuner.hpp"
#include "reference/trial.hpp"
#include "tuner/limits.hpp"

namespace heddle::profiler {

/// What any kernel must do for a problem.
struct Work {
  std::string type{};  ///< as users name it
  double flops = 0;
  double bytes = 0;
};

struct Timing {
  double time_us;
  Work work;
  bool cache_is_cold;
  std::optional<double> floor_us{};  ///< where the chip's limits are known
  std::optional<double> baseline_us{};
  std::optional<tuner::Limits> limits{};  ///< with the floor

  std::optional<double> share_of_floor() const {
    return floor_us ? std::optional(*floor_us / time_us) : std::nullopt;
  }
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
  std::string device{};                ///< as its driver names it

  bool is_wrong() const { return verdict && !verdict->correct(); }
};

}  // namespace heddle::profiler
