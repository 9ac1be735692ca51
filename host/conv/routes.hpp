// The ways to run a convolution: which tensors pass through the workspace, and by which method.
#pragma once

#include "conv/pieces.hpp"
#include "heddle/gemm.hpp"

namespace heddle::planner {

std::vector<std::string> choices_near(const PlacedConv& conv, const PlanOptions& options,
                                      const DeviceInfo& device);
/// The planner's choice, then the rest from the cheapest on.
std::vector<Candidate> candidates_of(const PlacedConv& conv, const PlanOptions& options,
                                     const DeviceInfo& device);
/// Adds the launches of the cheapest way, or of the one that the options name, and returns its
/// name.
std::string lower(const PlacedConv& conv, const PlanOptions& options, const DeviceInfo& device,
                  LaunchList& list);

}  // namespace heddle::planner
