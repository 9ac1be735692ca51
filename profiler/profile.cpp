#include "profile.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "baseline/baseline.hpp"
#include "emit.hpp"
#include "system/environment.hpp"

namespace heddle::profiler {
namespace {

Device& device_of(const Settings& settings) {
  return settings.target.empty() ? default_device() : device_for(settings.target);
}

/// Emitted code is always for a real chip, whether or not it is present.
DeviceInfo planned_device(const Settings& settings) {
  if (settings.emit.empty()) return device_of(settings).info();
  if (settings.baseline || settings.tune || settings.sweep > 0) {
    throw Error("--emit runs nothing, so it excludes --baseline, --tune and --sweep");
  }
  const std::string_view named =
      settings.target.empty() ? environment("HEDDLE_TARGET") : settings.target;
  TargetName target = named.empty() ? default_device().info().target : parse_target(named);
  target.emulated = false;
  return typical_device(target);
}

/// Times heddle, in turns with the baseline if one is wanted and can be had.
void time(const Plan& plan, reference::Trial& trial, const tuner::Stopwatch& stopwatch,
          const Job& job, Result& result) {
  constexpr double budget_us_each = 100'000;
  std::vector<tuner::Contender> contenders{tuner::contender_for(plan, trial.device())};
  if (job.settings.baseline) {
    try {
      const Baseline baseline = fastest_baseline(trial, job.gemm.group_sizes(), stopwatch);
      contenders.push_back(baseline.contender);
      result.baseline = baseline.name;
    } catch (const Error& error) {
      tuner::require_usable(trial.device(), "the baseline");
      result.baseline = std::string("none: ") + error.what();
    }
  }
  const std::vector<double> times_us =
      stopwatch.median_us(contenders, budget_us_each * static_cast<double>(contenders.size()));
  Timing timing{times_us[0], trial.products().flops(), stopwatch.cache_is_cold()};
  if (result.target.target == Target::sm_90a) {
    timing.floor_us = tuner::h100_floor_us(trial.products());
  }
  if (times_us.size() > 1) timing.baseline_us = times_us[1];
  result.timing = timing;
}

}  // namespace

void show_progress(std::string_view step, std::size_t done, std::size_t total) {
  // A terminal has one line rewritten; a log gets a line for each tenth.
  const bool terminal = isatty(STDERR_FILENO) != 0;
  if (!terminal && 10 * done / total == 10 * (done - 1) / total) return;
  fmt::print(stderr, "{} {}/{}{}", step, done, total, terminal && done < total ? '\r' : '\n');
}

Profile::Profile(const Job& job, KernelSets& kernel_sets)
    : job_(job),
      shape_(shape_of(job.gemm)),
      device_info_(planned_device(job.settings)),
      launches_(heddle::launches(shape_, job.gemm.plan, device_info_)) {
  const Settings& settings = job.settings;
  const TargetName& target = device_info_.target;
  if (settings.tune && settings.tune_limit == 0) throw Error("--tune-limit must be 1 or more");
  if (settings.emit.empty()) {
    const double bytes = reference::Products(shape_, job.gemm.group_sizes()).bytes();
    if (bytes > static_cast<double>(device_info_.memory_bytes)) {
      throw Error(fmt::format("the tensors take {:.1f} GB, more than the memory of {}", bytes / 1e9,
                              to_string(target)));
    }
  }

  tuner::KernelSet& kernels = kernel_sets.try_emplace(to_string(target), target).first->second;
  kernels.add(launches_);
  if (settings.emit.empty() && !target.emulated) kernels.add(reference::job_kernel());
  if (settings.sweep > 0)
    sweep_.emplace(shape_, job.gemm.plan, settings.sweep, device_info_, kernels);
}

Result Profile::begin_result() const {
  constexpr std::size_t explained = 8;
  Result result{to_string(job_.gemm), device_info_.target};
  if (job_.settings.explain) {
    result.explanation = candidates(shape_, job_.gemm.plan, device_info_);
    result.explanation.resize(std::min(explained, result.explanation.size()));
  }
  return result;
}

PlanOptions Profile::tuned(const GemmProblem& problem, Device& device) const {
  const auto progress = [](const TuneProgress& at) {
    const bool compiling = at.stage == TuneProgress::Stage::compiling;
    show_progress(compiling ? "tuning: compiled" : "tuning: tried", at.done, at.total);
  };
  PlanOptions options = job_.gemm.plan;
  const TuneResult tuning = tune(
      problem, {.limit = job_.settings.tune_limit, .plan = options, .progress = progress}, device);
  for (const TriedCandidate& tried : tuning.candidates) {
    if (!tried.correct()) fmt::print(stderr, "tuning: {} failed: {}\n", tried.choice, tried.fault);
  }
  if (!tuning.save_error.empty()) fmt::print(stderr, "tuning: not saved: {}\n", tuning.save_error);
  options.choice = tuning.winner;
  return options;
}

Result Profile::run() const {
  const Settings& settings = job_.settings;
  Device& device = device_of(settings);
  Result result = begin_result();
  reference::Trial trial(device, shape_, job_.gemm.group_sizes());
  constexpr double slow_to_emulate = 1e10;
  if (device_info_.target.emulated && trial.products().flops() > slow_to_emulate) {
    fmt::print(stderr,
               "emulating {} on the CPU, untimed: a problem of this size may take minutes\n",
               device_info_.target.architecture);
  }
  const Plan planned = plan(
      trial.problem(), settings.tune ? tuned(trial.problem(), device) : job_.gemm.plan, device);
  result.kernel = planned.choice();
  const reference::Verdict verdict = tuner::judge(trial, planned);
  result.verdict = verdict;

  std::optional<tuner::Stopwatch> stopwatch;
  if (device_info_.target.emulated) {
    if (settings.baseline) result.baseline = "none: the emulator is not timed";
  } else if (!launches_.empty()) {
    stopwatch.emplace(trial);
    if (verdict.correct()) time(planned, trial, *stopwatch, job_, result);
  }
  for (std::size_t index = 0; sweep_ && index < sweep_->size(); ++index) {
    result.sweep.push_back(sweep_->attempt(index, trial, stopwatch ? &*stopwatch : nullptr));
  }
  return result;
}

Result Profile::emit(const std::vector<std::string>& folders) const {
  Result result = begin_result();
  const PlanOptions& options = job_.gemm.plan;
  result.kernel = options.choice.empty() ? candidates(shape_, options, device_info_).front().choice
                                         : options.choice;
  for (std::size_t index = 0; index < launches_.size(); ++index) {
    profiler::emit(launches_[index], device_info_.target, folders[index]);
  }
  result.emitted = folders;
  return result;
}

}  // namespace heddle::profiler
