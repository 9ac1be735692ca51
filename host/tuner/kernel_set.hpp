// Kernels that are compiled together, on all cores.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "heddle/gemm.hpp"

namespace heddle::tuner {

/// Calls `work` for each index below `count`, on all cores. Raises one of the exceptions, if any.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

class KernelSet {
 public:
  explicit KernelSet(TargetName target) : target_(std::move(target)) {}

  void add(const KernelSource& source);
  void add(const std::vector<LaunchRecord>& launches);

  /// Brings the kernels that were added since the last call into the disk cache. Failures are
  /// kept for `require`. `progress` is called from one thread at a time.
  void compile(const std::function<void(std::size_t done, std::size_t total)>& progress = {});

  /// Raises the compiler's message if one of the kernels failed, without compiling it again.
  void require(const std::vector<LaunchRecord>& launches) const;

 private:
  TargetName target_;
  std::vector<KernelSource> waiting_;
  std::map<std::string, std::string> failures_;  ///< by source text; empty where there was none
};

}  // namespace heddle::tuner
