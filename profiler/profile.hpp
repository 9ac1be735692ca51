// Takes one job from its request to its result.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "request.hpp"
#include "result.hpp"
#include "tuner/sweep.hpp"

namespace heddle::profiler {

/// The kernels to compile, by the name of their target.
using KernelSets = std::map<std::string, tuner::KernelSet>;

Device& device_of(const Settings& settings);
/// The same device's target, which need not be present.
TargetName target_of(const Settings& settings);

/// The first few of all candidates, led by the chosen one with the reason for choosing it.
std::vector<Candidate> explained(std::vector<Candidate> all, const std::string& choice,
                                 const PlanOptions& options);

class Profile {
 public:
  virtual ~Profile() = default;

  const Job& job() const { return job_; }
  const DeviceInfo& device_info() const { return device_info_; }
  const std::vector<LaunchRecord>& launches() const { return launches_; }

  /// The kernel sets have been compiled by now.
  virtual Result run() const = 0;
  /// Writes the kernel of each launch to its folder.
  Result emit(const std::vector<std::string>& folders) const;

 protected:
  explicit Profile(const Job& job);

  /// Raises if tensors of so many bytes do not fit the device.
  void require_memory(double bytes) const;
  /// Adds the kernels to their set, and requires the memory.
  tuner::KernelSet& adopt(std::vector<LaunchRecord> launches, double bytes,
                          KernelSets& kernel_sets);
  /// Of heddle, in turns with the baseline if there is a second contender.
  Timing time(const std::vector<tuner::Contender>& contenders, const tuner::Stopwatch& stopwatch,
              const Work& work, const tuner::Limits& h100_limits) const;
  /// What is known before anything runs.
  virtual Result planned_result() const = 0;

 private:
  Job job_;
  DeviceInfo device_info_;
  std::vector<LaunchRecord> launches_;
};

// Each plans the job, raising if it is a bad one, and adds its kernels to the sets. They run
// nothing.
std::unique_ptr<Profile> profile_gemm(const Job& job, KernelSets& kernel_sets);
std::unique_ptr<Profile> profile_conv(const Job& job, const ConvRequest& request,
                                      KernelSets& kernel_sets);
std::unique_ptr<Profile> profile_einsum(const Job& job, const EinsumRequest& request,
                                        KernelSets& kernel_sets);

}  // namespace heddle::profiler
