#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>

namespace heddle::planner {

/// Bounds the kernels of a family that has one for each shape. A loaded kernel stays for good, so
/// changing shapes would otherwise take more and more memory.
class KernelRation {
 public:
  explicit KernelRation(std::size_t limit) : limit_(limit) {}

  /// `text()` tells the kernel from the others. It is called only once the ration is spent.
  bool allows(const std::function<std::string()>& text) {
    const std::scoped_lock lock(mutex_);
    return texts_.size() < limit_ || texts_.contains(text());
  }
  void count(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (texts_.size() < limit_) texts_.insert(text);
  }

 private:
  std::size_t limit_;
  std::mutex mutex_;
  std::set<std::string> texts_;
};

}  // namespace heddle::planner
