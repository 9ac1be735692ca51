// Chooses a method for a problem, and lists its launches.
#pragma once

#include "planner/method.hpp"
#include "planner/pointer_check.hpp"

namespace heddle::planner {

struct Decision {
  std::string choice;
  LaunchList list;
};

Decision decide(const GemmProblem& problem, const PlanOptions& options, const DeviceInfo& device);
/// The ways to run one piece, the cheapest first. Raises if there is none, unless a plan is
/// `sought`: see Offers.
Methods methods_for(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                    Breadth breadth, std::string_view sought = {});
/// What the cost model expects of the planner's choice.
double estimate_us(const GemmProblem& problem, const DeviceInfo& device);

/// Loads the kernels of any operation's launches.
Plan plan_of(Decision decision, PointerCheck check, const BySlot<const Tensor*>& tensors,
             Scales scales, Device& device);
std::vector<LaunchRecord> records_of(LaunchList list);

}  // namespace heddle::planner
