#include "profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "emit.hpp"
#include "system/environment.hpp"

namespace heddle::profiler {

Device& device_of(const Settings& settings) {
  return settings.target.empty() ? default_device() : device_for(settings.target);
}

TargetName target_of(const Settings& settings) {
  const std::string_view named =
      settings.target.empty() ? environment("HEDDLE_TARGET") : settings.target;
  return named.empty() ? default_device().info().target : parse_target(named);
}

namespace {

/// Emitted code is always for a real chip, whether or not it is present.
DeviceInfo planned_device(const Settings& settings) {
  if (settings.compile_only &&
      (settings.tune || !(settings.emit + settings.csv + settings.report).empty()))
    throw Error("--compile-only excludes --tune, --emit, --csv and --report");
  if (settings.emit.empty()) return device_of(settings).info();
  if (settings.baseline || settings.tune || settings.sweep > 0) {
    throw Error("--emit runs nothing, so it excludes --baseline, --tune and --sweep");
  }
  TargetName target = target_of(settings);
  target.emulated = false;
  return typical_device(target);
}

}  // namespace

std::vector<Candidate> explained(std::vector<Candidate> all, const std::string& choice,
                                 const PlanOptions& options) {
  constexpr std::size_t listed = 8;
  const char* why = !options.choice.empty() ? "chosen by --choice"
                    : all.front().choice == choice
                        ? "chosen as the cheapest of the few kernels that run without tuning"
                        : "chosen by tuning";
  std::ranges::stable_partition(all, [&](const Candidate& c) { return c.choice == choice; });
  all.front().reason = fmt::format("{}; {}", why, all.front().reason);
  all.resize(std::min(listed, all.size()));
  return all;
}

Profile::Profile(const Job& job) : job_(job), device_info_(planned_device(job.settings)) {}

void Profile::require_memory(double bytes) const {
  if (job_.settings.emit.empty() && bytes > static_cast<double>(device_info_.memory_bytes))
    throw Error(fmt::format("the tensors take {:.1f} GB, more than the memory of {}", bytes / 1e9,
                            to_string(device_info_.target)));
}

tuner::KernelSet& Profile::adopt(std::vector<LaunchRecord> launches, double bytes,
                                 KernelSets& kernel_sets) {
  const TargetName& target = device_info_.target;
  const bool runs = job_.settings.emit.empty();
  require_memory(bytes);
  launches_ = std::move(launches);
  tuner::KernelSet& kernels = kernel_sets.try_emplace(to_string(target), target).first->second;
  kernels.add(launches_);
  if (runs && !target.emulated) kernels.add(reference::job_kernel());
  return kernels;
}

Timing Profile::time(const std::vector<tuner::Contender>& contenders,
                     const tuner::Stopwatch& stopwatch, const Work& work,
                     const tuner::Limits& h100_limits) const {
  constexpr double budget_us_each = 100'000;
  const std::vector<double> times_us =
      stopwatch.median_us(contenders, budget_us_each * static_cast<double>(contenders.size()));
  Timing timing{times_us[0], work, stopwatch.cache_is_cold()};
  if (device_info_.target.target == Target::sm_90a) {
    timing.limits = h100_limits;
    timing.floor_us = h100_limits.floor_us(work.flops, work.bytes);
  }
  if (times_us.size() > 1) timing.baseline_us = times_us[1];
  return timing;
}

Result Profile::emit(const std::vector<std::string>& folders) const {
  Result result = planned_result();
  for (std::size_t index = 0; index < launches_.size(); ++index) {
    profiler::emit(launches_[index], device_info_.target, folders[index]);
  }
  result.emitted = folders;
  return result;
}

}  // namespace heddle::profiler
