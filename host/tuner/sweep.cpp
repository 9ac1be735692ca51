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
    : Sweep(
          candidates(problem, options, device), options, limit,
          [&](const PlanOptions& exactly) { return launches(problem, exactly, device); }, kernels) {
}

Sweep::Sweep(std::vector<Candidate> cheapest, const PlanOptions& options, std::size_t limit,
             const std::function<std::vector<LaunchRecord>(const PlanOptions&)>& launches_for,
             KernelSet& kernels)
    : kernels_(&kernels) {
  if (!options.choice.empty()) {
    std::erase_if(cheapest, [&](const Candidate& other) { return other.choice != options.choice; });
    if (cheapest.empty()) throw Error("there is no candidate " + options.choice);
  }
  cheapest.resize(std::min(limit, cheapest.size()));
  entries_.resize(cheapest.size());
  parallel_for(entries_.size(), [&](std::size_t index) {
    PlanOptions exactly = options;
    exactly.choice = cheapest[index].choice;
    entries_[index] = {cheapest[index], exactly, launches_for(exactly)};
  });
  for (const Entry& entry : entries_) kernels.add(entry.launches);
}

TriedCandidate Sweep::attempt(std::size_t index, reference::Trial& trial,
                              const Stopwatch* stopwatch) const {
  return attempt(
      index, trial.device(),
      [&](const PlanOptions& options) { return plan(trial.problem(), options, trial.device()); },
      [&](const Plan& planned) { return trial.verify(planned); }, stopwatch);
}

TriedCandidate Sweep::attempt(std::size_t index, Device& device,
                              const std::function<Plan(const PlanOptions&)>& plan_for,
                              const std::function<reference::Verdict(const Plan&)>& verify,
                              const Stopwatch* stopwatch) const {
  constexpr double budget_us = 12'000;
  const Entry& entry = entries_[index];
  TriedCandidate tried{entry.candidate.choice, entry.candidate.estimate_us};
  try {
    kernels_->require(entry.launches);
    const Plan planned = plan_for(entry.options);
    tried.fault = verify(planned).fault;
    if (tried.correct() && stopwatch != nullptr) {
      const Contender contender = contender_for(planned, device);
      tried.time_us = stopwatch->median_us({&contender, 1}, budget_us).front();
    }
  } catch (const Error& error) {
    require_usable(device, tried.choice);
    constexpr std::size_t enough_to_see_the_cause = 1000;
    tried.fault = std::string_view(error.what()).substr(0, enough_to_see_the_cause);
  }
  return tried;
}

}  // namespace heddle::tuner
