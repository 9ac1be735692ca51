// How long the tiled GEMM should take, from waves, traffic and latency. It times nothing.
#pragma once

#include <string>

#include "planner/tiled_choice.hpp"

namespace heddle::planner {

struct Estimate {
  double total_us = 0;
  double waves = 0;         ///< tiles for each processor
  double processor_us = 0;  ///< the multiplies, loads and stores of the busiest
  double l2_us = 0;
  double memory_us = 0;   ///< from and to device memory
  double latency_us = 0;  ///< of launches, first loads and last stores
  double repack_us = 0;
};

/// The time of work that overlaps. The higher the sharpness, the nearer it is to the longer.
double overlapped(double first, double second, double sharpness);

/// How many matrices like the output it reads.
int added_matrices(const EpilogueForm& epilogue);
/// The cycles that a wave spends on one value of each lane, but for reading matrices.
double cycles_of(const EpilogueForm& epilogue);

Estimate estimate(const TiledChoice& choice, const TiledTraffic& traffic, const DeviceInfo& device);
std::string to_string(const Estimate& estimate);

}  // namespace heddle::planner
