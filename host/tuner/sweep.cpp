#include "tuner/sweep.hpp"

#include <algorithm>
#include <limits>

namespace heddle::tuner {

void require_usable(Device& device, const std::string& suspect) {
  try {
    device.synchronize(nullptr);
  } catch (const Error& error) {
    throw DeviceLost("the device is lost after " + suspect + ": " + error.what());
  }
}

reference::Verdict judge(reference::Trial& trial, const Plan& plan) {
  try {
    return trial.verify(plan);
  } catch (const Error& error) {
    require_usable(trial.device(), plan.choice());
    return {error.what(), std::numeric_limits<double>::infinity()};
  }
}

Sweep::Sweep(const GemmProblem& problem, const PlanOptions& options, std::size_t limit,
             const DeviceInfo& device, KernelSet& kernels)
    : kernels_(&kernels) {
  std::vector<Candidate> cheapest = candidates(problem, options, device);
  if (!options.choice.empty()) {
    std::erase_if(cheapest, [&](const Candidate& other) { return other.choice != options.choice; });
    if (cheapest.empty()) throw Error("there is no candidate " + options.choice);
  }
  cheapest.resize(std::min(limit, cheapest.size()));
  entries_.resize(cheapest.size());
  parallel_for(entries_.size(), [&](std::size_t index) {
    PlanOptions exactly = options;
    exactly.choice = cheapest[index].choice;
    entries_[index] = {cheapest[index], exactly, launches(problem, exactly, device)};
  });
  for (const Entry& entry : entries_) kernels.add(entry.launches);
}

TriedCandidate Sweep::attempt(std::size_t index, reference::Trial& trial,
                              const Stopwatch* stopwatch) const {
  constexpr double budget_us = 12'000;
  const Entry& entry = entries_[index];
  TriedCandidate tried{entry.candidate.choice, entry.candidate.estimate_us};
  try {
    kernels_->require(entry.launches);
    const Plan planned = plan(trial.problem(), entry.options, trial.device());
    tried.fault = trial.verify(planned).fault;
    if (tried.correct() && stopwatch != nullptr) {
      const Contender contender = contender_for(planned, trial.device());
      tried.time_us = stopwatch->median_us({&contender, 1}, budget_us).front();
    }
  } catch (const Error& error) {
    require_usable(trial.device(), tried.choice);
    constexpr std::size_t enough_to_see_the_cause = 1000;
    tried.fault = std::string_view(error.what()).substr(0, enough_to_see_the_cause);
  }
  return tried;
}

}  // namespace heddle::tuner
