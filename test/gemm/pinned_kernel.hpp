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

/// Along the user's M, N and K. It is small for a plan whose name has none.
inline TileShape tile_of(const std::string& choice) {
  TileShape tile{16, 16, 16};
  for (std::string& part : parts_of(choice)) {
    if (part == "t") std::swap(tile.m, tile.n);
    if (std::ranges::count(part, 'x') != 2) continue;
    std::ranges::replace(part, 'x', ' ');
    std::istringstream(part) >> tile.m >> tile.n >> tile.k;
  }
  return tile;
}

/// Those that match the plans with the same kernels, which take the number of splits as an
/// argument.
inline std::vector<std::string> patterns_of(const std::string& choice) {
  std::vector<std::string> patterns = parts_of(choice);
  for (std::string& part : patterns) {
    if (part.starts_with("split")) part = std::string("split*") + part.back();
  }
  return patterns;
}

/// None where the options rule out every kernel.
inline std::vector<Candidate> offered(const GemmProblem& problem, const PlanOptions& options,
                                      const DeviceInfo& device) {
  try {
    return candidates(problem, options, device);
  } catch (const Error& refusal) {
    if (!std::string_view(refusal.what()).starts_with("no kernel with")) throw;
    return {};
  }
}

/// The candidates that have a part for each pattern, and as few other parts as can be. None repacks
/// an operand if another need not.
inline std::vector<std::string> choices_like(const std::vector<std::string>& patterns,
                                             const std::vector<Candidate>& all) {
  std::vector<std::string> choices;
  std::size_t fewest = SIZE_MAX;
  for (const Candidate& candidate : all) {
    const std::vector<std::string> parts = parts_of(candidate.choice);
    const auto found = [&](const std::string& pattern) {
      return std::ranges::any_of(parts, [&](const std::string& part) {
        return fnmatch(pattern.c_str(), part.c_str(), 0) == 0;
      });
    };
    const std::size_t weight = parts.size() + (found("repack*") ? 2 : 0);
    if (weight > fewest || !std::ranges::all_of(patterns, found)) continue;
    if (weight < fewest) choices.clear();
    fewest = weight;
    choices.push_back(candidate.choice);
  }
  std::ranges::sort(choices);  // so that the cost model has no say
  return choices;
}

inline std::vector<std::string> choices_like(const std::vector<std::string>& patterns,
                                             const GemmProblem& problem, const PlanOptions& options,
                                             const DeviceInfo& device) {
  return choices_like(patterns, offered(problem, options, device));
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
      name_ = random.among(choices);
      sources_ = sources_of(problem, name_);
      patterns_ = patterns_of(name_);
      return;
    }
    throw std::runtime_error("the planner offers no plan for the family " + family.name);
  }

  const std::string& name() const { return name_; }
  TileShape tile() const { return tile_of(name_); }

  /// A plan of the problem that needs no other kernel, if there is one.
  std::optional<std::string> choice_for(const GemmProblem& problem, Random& random) const {
    const auto choices = choices_like(patterns_, problem, options_, device_->info());
    if (choices.empty()) return {};
    const std::string choice = random.among(choices);
    return serves(problem, choice) ? std::optional(choice) : std::nullopt;
  }

  bool serves(const GemmProblem& problem, const std::string& choice) const {
    const auto all = offered(problem, options_, device_->info());
    return std::ranges::count(all, choice, &Candidate::choice) > 0 &&
           sources_of(problem, choice) == sources_;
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

  Device* device_;
  PlanOptions options_;
  std::string name_;
  std::vector<std::string> patterns_;
  std::set<std::string> sources_;
};

}  // namespace heddle::test
