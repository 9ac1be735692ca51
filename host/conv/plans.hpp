// A convolution's launches, and the plans that one-call convolutions keep.
#pragma once

#include "heddle/conv.hpp"
#include "planner/planner.hpp"

namespace heddle::planner {

/// `Problem` is ConvProblem, const or not. Tensors that it leaves out are null.
template <class Problem>
auto conv_slots(Problem& problem) {
  const bool forward = problem.pass == ConvPass::forward,
             of_data = problem.pass == ConvPass::backward_data;
  BySlot<decltype(&problem.x)> tensors{};
  tensors[Slot::a] = of_data ? &problem.w : &problem.x;
  tensors[Slot::b] = forward ? &problem.w : &problem.y;
  tensors[Slot::c] = forward ? &problem.y : of_data ? &problem.x : &problem.w;
  const auto if_present = [](auto& term) { return term.present() ? &term : nullptr; };
  tensors[Slot::scale] = if_present(problem.options.scale);
  tensors[Slot::bias] = if_present(problem.options.bias);
  tensors[Slot::residual] = if_present(problem.options.residual);
  return tensors;
}
BySlot<const Tensor*> slots_of(const ConvProblem& problem);

Decision decide(const ConvProblem& problem, const PlanOptions& options, const DeviceInfo& device);
/// The candidates that are like the choice in the options, and maybe others: far quicker than all.
std::vector<std::string> choices_near(const ConvProblem& problem, const PlanOptions& options,
                                      const DeviceInfo& device);
const Plan& recent_plan(const ConvProblem& problem, Device& device);

}  // namespace heddle::planner
