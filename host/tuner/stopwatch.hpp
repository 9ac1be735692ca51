// Times plans on a GPU, for the tuner and the profiler alike.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "heddle/gemm.hpp"
#include "reference/trial.hpp"

namespace heddle::tuner {

/// One way to run a problem.
struct Contender {
  std::function<void(const GemmPointers&, Stream)> run;
  bool capturable = true;  ///< if not, it is launched without a graph
};

/// The plan, with a workspace of its own.
Contender contender_for(const Plan& plan, Device& device);

reference::Pattern random_pattern(Slot slot, const reference::Scratch& scratch);

class Stopwatch {
 public:
  /// Makes random copies of the trial's tensors, through which the timed runs rotate.
  explicit Stopwatch(const reference::Trial& trial);
  /// The same for any tensors, of which some may be null. A run moves `bytes`.
  Stopwatch(Device& device, const BySlot<const Tensor*>& tensors, double bytes, double floor_us,
            const std::function<reference::Pattern(Slot, const reference::Scratch&)>& pattern);

  const std::vector<GemmPointers>& copies() const { return copies_; }
  /// Whether the copies fill more than twice the L2 cache. Those of a tiny problem do not.
  bool cache_is_cold() const { return cache_is_cold_; }

  /// The median time of one run of each. They take turns, in slices of equal length so that all
  /// meet the same clocks, until about `budget_us` is spent.
  std::vector<double> median_us(std::span<const Contender> contenders, double budget_us) const;

 private:
  struct Runner;
  Runner warm_up(const Contender& contender, double slice_us) const;

  Device* device_;
  std::shared_ptr<void> stream_;
  std::vector<reference::Scratch> tensors_;
  std::vector<GemmPointers> copies_;
  bool cache_is_cold_ = false;
  int runs_per_lap_ = 1;
};

}  // namespace heddle::tuner
