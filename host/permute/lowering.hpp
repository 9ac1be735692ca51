// A copy between strided tensors as a launch.
#pragma once

#include <vector>

#include "heddle/op/permute_setup.hpp"
#include "planner/launch_list.hpp"

namespace heddle::planner {

/// Where a tensor lies, and what it holds.
struct Placed {
  Address address;
  DataType type = DataType::f32;
  int alignment = 16;
};

struct Copy {
  Placed from, to;
  std::vector<CopyShape::Axis> axes{};
  double scale = 1;  ///< unless it is 1, each run gives its own as alpha
  u64 filler = 0;
};

/// From `to` back to `from`.
Copy reversed(Copy copy);
double copied_bytes_per_us(const DeviceInfo& device);
/// The time of a copy that reads and writes so many bytes in all.
double copy_us(double bytes, const DeviceInfo& device);
double estimate_us(const Copy& copy, const DeviceInfo& device);

/// Adds no launch for an empty one. Returns a name for the plan.
std::string lower(const Copy& copy, int processors, LaunchList& list);

/// Raises unless the type can be copied and converted.
void check_copyable(DataType type);

}  // namespace heddle::planner
