// The time that the kernel for tiny matrices takes.
#pragma once

#include <string>

#include "planner/tiny_layout.hpp"

namespace heddle::planner {

struct TinyEstimate {
  double memory_us = 0;
  double issue_us = 0;   ///< of all instructions
  double shared_us = 0;  ///< of the accesses to shared memory
  double total_us = 0;
};

/// The sums that one thread or one wave computes at a time.
Grid patch_shape(const TinyLayout& layout, Target target);

TinyEstimate estimate(const TinyLayout& layout, i64 products, const EpilogueForm& epilogue,
                      const DeviceInfo& device);
std::string to_string(const TinyEstimate& estimate);

}  // namespace heddle::planner
