#include "heddle/tuner.hpp"

#include <algorithm>

#include "planner/recent_plans.hpp"
#include "tuner/sweep.hpp"
#include "tuner/tuning_file.hpp"

namespace heddle {
namespace {

using Stage = TuneProgress::Stage;

/// The caller's group sizes, or equal ones if the problem has no pointer to them.
std::vector<int> group_sizes_of(const GemmProblem& problem, Device& device) {
  const GemmOptions& options = problem.options;
  if (options.grouping == Grouping::none || options.group_sizes.extents[0] == 0) return {};
  const std::int64_t groups = options.group_sizes.extents[0];
  const std::int64_t total = problem.a.extents[options.grouping == Grouping::m ? 0 : 1];
  std::vector<int> sizes(groups, static_cast<int>(total / groups));
  if (options.group_sizes.data != nullptr) {
    device.copy(sizes.data(), options.group_sizes.data, sizes.size() * sizeof(int));
  }
  return sizes;
}

/// The brief timings were taken at different clocks, so the best few meet again, side by side.
std::string run_final(std::vector<TriedCandidate*> finalists, const reference::Trial& trial,
                      PlanOptions options, const tuner::Stopwatch& stopwatch) {
  constexpr std::size_t most_finalists = 4;
  constexpr double budget_us = 200'000;
  std::ranges::sort(finalists, {}, &TriedCandidate::time_us);
  finalists.resize(std::min(finalists.size(), most_finalists));
  std::vector<tuner::Contender> contenders;
  for (const TriedCandidate* finalist : finalists) {
    options.choice = finalist->choice;
    contenders.push_back(
        tuner::contender_for(plan(trial.problem(), options, trial.device()), trial.device()));
  }
  const std::vector<double> times = stopwatch.median_us(contenders, budget_us);
  for (std::size_t i = 0; i < times.size(); ++i) finalists[i]->time_us = times[i];
  return std::ranges::min(finalists, {}, &TriedCandidate::time_us)->choice;
}

bool is_narrowed(const PlanOptions& options) {
  return options.tile || options.atom != AtomKind::automatic || !options.choice.empty();
}

}  // namespace

TuneResult tune(const GemmProblem& problem, const TuneOptions& options, Device& device) {
  if (options.limit == 0) throw Error("the tuner's limit must be 1 or more");
  const auto report = [&options](Stage stage, std::size_t done, std::size_t total) {
    if (options.progress) options.progress({stage, done, total});
  };
  GemmProblem checkable = problem;
  checkable.options.functor.clear();

  tuner::KernelSet kernels(device.info().target);
  const tuner::Sweep sweep(checkable, options.plan, options.limit, device.info(), kernels);
  kernels.compile([&](std::size_t done, std::size_t all) { report(Stage::compiling, done, all); });

  reference::Trial trial(device, checkable, group_sizes_of(problem, device));
  std::optional<tuner::Stopwatch> stopwatch;
  if (!device.info().target.emulated) stopwatch.emplace(trial);
  TuneResult result;
  for (std::size_t index = 0; index < sweep.size(); ++index) {
    result.candidates.push_back(sweep.attempt(index, trial, stopwatch ? &*stopwatch : nullptr));
    report(Stage::trying, index + 1, sweep.size());
  }

  std::vector<TriedCandidate*> correct;
  for (TriedCandidate& candidate : result.candidates) {
    if (candidate.correct()) correct.push_back(&candidate);
  }
  if (correct.empty()) {
    throw Error("no candidate is correct; of the first: " + result.candidates.front().fault);
  }
  result.winner =
      stopwatch ? run_final(correct, trial, options.plan, *stopwatch) : correct.front()->choice;

  if (options.save && !is_narrowed(options.plan)) {
    try {
      save_tuned_choice(problem, device.info(), result.winner);
      planner::forget_recent_plans();
    } catch (const Error& error) {
      result.save_error = error.what();
    }
  }
  return result;
}

}  // namespace heddle
