// Tries a problem's candidates one by one.
#pragma once

#include <cstddef>
#include <vector>

#include "heddle/tuner.hpp"
#include "reference/trial.hpp"
#include "tuner/kernel_set.hpp"
#include "tuner/stopwatch.hpp"

namespace heddle::tuner {

/// A kernel faulted so that the device runs nothing more.
class DeviceLost : public Error {
 public:
  using Error::Error;
};

/// Raises DeviceLost if the GPU has faulted. Every later call would fail, and be blamed for it.
void require_usable(Device& device, const std::string& suspect);

/// Checks a plan. If the run raises but the device is still usable, that is the fault.
reference::Verdict judge(reference::Trial& trial, const Plan& plan);

class Sweep {
 public:
  /// Takes the `limit` cheapest candidates, or the one that is forced, and adds their kernels to a
  /// set.
  Sweep(const GemmProblem& problem, const PlanOptions& options, std::size_t limit,
        const DeviceInfo& device, KernelSet& kernels);
  /// The same for the candidates of any operation.
  Sweep(std::vector<Candidate> cheapest, const PlanOptions& options, std::size_t limit,
        const std::function<std::vector<LaunchRecord>(const PlanOptions&)>& launches_for,
        KernelSet& kernels);

  std::size_t size() const { return entries_.size(); }

  /// Checks one candidate and, given a stopwatch, times it briefly. It raises only if the device
  /// is lost. The trial is of the same problem, and the kernel set has been compiled.
  TriedCandidate attempt(std::size_t index, reference::Trial& trial,
                         const Stopwatch* stopwatch) const;
  TriedCandidate attempt(std::size_t index, Device& device,
                         const std::function<Plan(const PlanOptions&)>& plan_for,
                         const std::function<reference::Verdict(const Plan&)>& verify,
                         const Stopwatch* stopwatch) const;

 private:
  struct Entry {
    Candidate candidate;
    PlanOptions options;
    std::vector<LaunchRecord> launches;
  };

  const KernelSet* kernels_;
  std::vector<Entry> entries_;
};

}  // namespace heddle::tuner
