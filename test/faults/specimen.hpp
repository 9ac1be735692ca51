// A problem of any operation, stated as for the profiler, with a plan of a given kind.
#pragma once

#include <memory>

#include "request.hpp"

namespace heddle::test {

struct Specimen {
  const char* name;
  std::string command;
  /// Patterns for the parts of the plan's name. With none, the planner chooses.
  std::vector<std::string> plan{};

  /// Empty for the planner's choice, and none if the device has no such plan.
  std::optional<std::string> choice(const DeviceInfo& device) const;

  friend std::ostream& operator<<(std::ostream& out, const Specimen& specimen) {
    return out << specimen.command;
  }
};

/// A specimen after a verified run on the default device. Its output is packed.
struct Verified {
  std::shared_ptr<void> inputs;
  Plan plan;
  Tensor output;
  std::string fault;
};
/// `thinning` is as for a Trial.
Verified verified(const Specimen& specimen, int thinning = 1);

}  // namespace heddle::test
