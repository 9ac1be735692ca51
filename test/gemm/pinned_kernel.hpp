// One kernel of a family, and the plans by which other problems reach it.
#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "gemm/random_problem.hpp"

namespace heddle::test {

inline std::vector<std::string> parts_of(const std::string& name) {
  std::vector<std::string> parts;
  std::istringstream stream(name);
  for (std::string part; std::getline(stream, part, '-');) parts.push_back(part);
  return parts;
}

/// The candidates that have a part for each pattern, and as few other parts as can be.
inline std::vector<std::string> choices_like(const std::vector<std::string>& patterns,
                                             const GemmProblem& problem, const PlanOptions& options,
                                             const DeviceInfo& device) {
  std::vector<std::string> choices;
  std::size_t fewest = SIZE_MAX;
  for (const Candidate& candidate : candidates(problem, options, device)) {
    const std::vector<std::string> parts = parts_of(candidate.choice);
    const auto found = [&](const std::string& pattern) {
      return std::ranges::any_of(parts, [&](const std::string& part) {
        return fnmatch(pattern.c_str(), part.c_str(), 0) == 0;
      });
    };
    if (parts.size() > fewest || !std::ranges::all_of(patterns, found)) continue;
    if (parts.size() < fewest) choices.clear();
    fewest = parts.size();
    choices.push_back(candidate.choice);
  }
  std::ranges::sort(choices);  // so that the cost model has no say
  return choices;
}

class PinnedKernel {
 public:
  PinnedKernel(const Family& family, Device& device)
      : device_(&device), options_{.tile = family.forced_tile, .atom = family.atom} {
    Random random(family.name + to_string(device.info().target));
    ProblemSource source(family, random);
    for (int attempt = 0; attempt < 200; ++attempt) {
      const GemmProblem problem = source.ordinary().problem;
      const auto choices = choices_like(family.plan, problem, options_, device.info());
      if (choices.empty()) continue;
      const std::string choice = random.among(choices);
      sources_ = sources_of(problem, choice);
      for (const std::string& part : parts_of(choice)) {
        // The number of splits is an argument of the kernel.
        patterns_.push_back(part.starts_with("split") ? "split*" + part.substr(part.size() - 1)
                                                      : part);
        read_tile(part);
      }
      return;
    }
    throw std::runtime_error("the planner offers no plan for the family " + family.name);
  }

  /// Along the user's M, N and K.
  TileShape tile() const { return tile_; }

  /// The plans of the problem that need no other kernel.
  std::vector<std::string> choices(const GemmProblem& problem) const {
    std::vector<std::string> all = choices_like(patterns_, problem, options_, device_->info());
    std::erase_if(all, [&](const auto& choice) { return sources_of(problem, choice) != sources_; });
    return all;
  }

  Plan plan(const GemmProblem& problem, const std::string& choice) const {
    return heddle::plan(problem, with(choice), *device_);
  }

 private:
  PlanOptions with(const std::string& choice) const {
    return {.tile = options_.tile, .atom = options_.atom, .choice = choice};
  }

  std::set<std::string> sources_of(const GemmProblem& problem, const std::string& choice) const {
    std::set<std::string> texts;
    for (const LaunchRecord& launch : launches(problem, with(choice), device_->info()))
      texts.insert(launch.source.text);
    return texts;
  }

  void read_tile(std::string part) {
    if (part == "t") std::swap(tile_.m, tile_.n);
    if (std::ranges::count(part, 'x') != 2) return;
    std::ranges::replace(part, 'x', ' ');
    std::istringstream(part) >> tile_.m >> tile_.n >> tile_.k;
  }

  Device* device_;
  PlanOptions options_;
  std::vector<std::string> patterns_;
  std::set<std::string> sources_;
  TileShape tile_;
};

}  // namespace heddle::test
