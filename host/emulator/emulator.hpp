// Runs kernels that g++ compiled on the CPU, as any target, and reports their faults.
#pragma once

#include <cstddef>
#include <cstdint>

#include "heddle/arch/launch_shape.hpp"
#include "heddle/arch/target.hpp"
#include "heddle/arch/tensor_map.hpp"

namespace heddle::emulator {

/// Runs a kernel to its end. A fault raises heddle::Error naming the block, thread and cause.
/// Several host threads may launch at once.
void launch(Target target, const LaunchShape& shape, void (*entry)(const void* arguments),
            const void* arguments, std::size_t bytes);

/// Raises heddle::Error where the hardware would refuse the map.
TensorMap encode(const TensorMapSpec& spec);

/// Memory whose bounds the emulator checks, aligned to 256 bytes. Kernels may use any other host
/// memory too, unchecked.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

/// What the loader of a kernel's shared object passes to its `heddle_attach`.
const void* interface();

struct Settings {
  std::uint64_t seed = 0;  ///< decides the order of threads and of clusters
  bool count_bank_conflicts = false;
};

/// Passes through the banks of shared memory beyond those that a conflict-free access takes.
struct Statistics {
  std::int64_t read_conflicts = 0;
  std::int64_t write_conflicts = 0;
};

/// The settings of the calling host thread's launches.
Settings& settings();
/// The counts of the calling host thread's last launch.
Statistics statistics();

}  // namespace heddle::emulator
