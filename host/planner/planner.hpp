// Chooses a method for a problem, and lists its launches.
#pragma once

#include "planner/launch_list.hpp"

namespace heddle::planner {

struct Decision {
  std::string choice;
  LaunchList list;
};

Decision decide(const GemmProblem& problem, const PlanOptions& options, const DeviceInfo& device);

}  // namespace heddle::planner
