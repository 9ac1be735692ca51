#pragma once

#include <mutex>
#include <set>
#include <string>

#include "heddle/device.hpp"

namespace heddle::planner {

/// Bounds the kernels of a family that has one for each shape. A loaded kernel stays for good, so
/// changing shapes would otherwise take more and more memory.
class KernelRation {
 public:
  explicit KernelRation(std::size_t limit) : limit_(limit) {}

  bool allows(const KernelSource& source) {
    const std::scoped_lock lock(mutex_);
    return texts_.size() < limit_ || texts_.contains(source.text);
  }
  void count(const KernelSource& source) {
    const std::scoped_lock lock(mutex_);
    if (texts_.size() < limit_) texts_.insert(source.text);
  }

 private:
  std::size_t limit_;
  std::mutex mutex_;
  std::set<std::string> texts_;
};

}  // namespace heddle::planner
