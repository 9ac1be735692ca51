// An einsum's launches, and the plans that one-call einsums keep.
#pragma once

#include "heddle/einsum.hpp"
#include "planner/planner.hpp"

namespace heddle::planner {

/// The output has Slot::c, the terms have their own, and the operands have the others in turn.
/// Raises if they are too many.
BySlot<const Tensor*> slots_of(const EinsumProblem& problem);
Decision decide(const EinsumProblem& problem, const DeviceInfo& device);
const Plan& recent_plan(const EinsumProblem& problem, Device& device);

}  // namespace heddle::planner
