#include "planner/recent_plans.hpp"

#include <algorithm>
#include <atomic>
#include <string>
#include <unordered_map>
#include <utility>

#include "planner/pointer_check.hpp"

namespace heddle {
namespace {

std::atomic<unsigned> generation = 0;

/// Each thread has its own, so that a call takes no lock. When the newer half is full the older is
/// dropped, which bounds the memory and keeps the plans that are in use.
class RecentPlans {
 public:
  template <class Make>
  const Plan& find(const std::string& key, const Make& make) {
    if (const unsigned now = generation.load(); now != generation_) {
      newer_.clear();
      older_.clear();
      generation_ = now;
    }
    if (const auto found = newer_.find(key); found != newer_.end()) return found->second;
    const auto old = older_.find(key);
    Plan plan = old != older_.end() ? old->second : make();
    if (newer_.size() == half_capacity) older_ = std::exchange(newer_, {});
    return newer_.emplace(key, std::move(plan)).first->second;
  }

 private:
  static constexpr std::size_t half_capacity = 2048;
  std::unordered_map<std::string, Plan> newer_;
  std::unordered_map<std::string, Plan> older_;
  unsigned generation_ = 0;
};

template <class T>
void append(std::string& key, const T* values, int count) {
  key.append(reinterpret_cast<const char*>(values), sizeof(T) * static_cast<std::size_t>(count));
}
template <class... Ts>
void append_all(std::string& key, const Ts&... values) {
  (append(key, &values, 1), ...);
}

}  // namespace

void planner::forget_recent_plans() { ++generation; }

const Plan& planner::recent_plan(std::string_view what, const BySlot<const Tensor*>& tensors,
                                 Device& device, const std::function<Plan()>& make) {
  thread_local RecentPlans plans;
  thread_local std::string key;
  key.clear();
  append_all(key, reinterpret_cast<std::uintptr_t>(&device));
  for (const Tensor* tensor : tensors) {
    if (tensor == nullptr || (tensor->rank == 0 && tensor->data == nullptr)) {
      append_all(key, false);
      continue;
    }
    // A null pointer in a run would stand for the one that the plan was made with.
    append_all(key, true, tensor->rank, tensor->type,
               tensor->data == nullptr ? 0 : planner::alignment_of(tensor->data));
    const int rank = std::clamp(tensor->rank, 0, Tensor::max_rank);
    append(key, tensor->extents.data(), rank);
    append(key, tensor->strides.data(), rank);
  }
  key += what;
  return plans.find(key, make);
}

const Plan& planner::recent_plan(const Tensor& a, const Tensor& b, const Tensor& c,
                                 const GemmOptions& options, Device& device) {
  thread_local std::string what;
  what = "gemm";
  append_all(what, options.alpha == 1, options.beta == 0, options.activation, options.grouping,
             options.f16_sums, options.flush_subnormals, options.tf32, options.fast_fp8_sums);
  what += options.functor;
  const auto make = [&] { return plan({a, b, c, options}, {}, device); };
  return recent_plan(what, tensors_of(a, b, c, options), device, std::cref(make));
}

void gemm(const Tensor& a, const Tensor& b, const Tensor& c, const GemmOptions& options,
          Stream stream, Device& device) {
  planner::run_call(planner::recent_plan(a, b, c, options, device), tensors_of(a, b, c, options),
                    {options.alpha, options.beta}, nullptr, stream);
}

}  // namespace heddle
