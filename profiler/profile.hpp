// Takes one job from its request to its result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "request.hpp"
#include "result.hpp"
#include "tuner/sweep.hpp"

namespace heddle::profiler {

/// The kernels to compile, by the name of their target.
using KernelSets = std::map<std::string, tuner::KernelSet>;

/// Says on the standard error stream how far a long step has come.
void show_progress(std::string_view step, std::size_t done, std::size_t total);

class Profile {
 public:
  /// Plans the job, raising if it is a bad one, and adds its kernels to the sets. Runs nothing.
  Profile(const Job& job, KernelSets& kernel_sets);

  const Job& job() const { return job_; }
  const std::vector<LaunchRecord>& launches() const { return launches_; }

  /// The kernel sets have been compiled by now.
  Result run() const;
  /// Writes the kernel of each launch to its folder.
  Result emit(const std::vector<std::string>& folders) const;

 private:
  Result begin_result() const;
  PlanOptions tuned(const GemmProblem& problem, Device& device) const;

  Job job_;
  GemmProblem shape_;
  DeviceInfo device_info_;
  std::vector<LaunchRecord> launches_;
  std::optional<tuner::Sweep> sweep_;
};

}  // namespace heddle::profiler
