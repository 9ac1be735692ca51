// Runs kernels that g++ compiled on the CPU, as any target, and reports their faults.
#pragma once

#include <cstddef>
#include <cstdint>

#include "heddle/arch/emulated/interface.hpp"  // launch, encode and interface

namespace heddle::emulator {

/// Memory whose bounds the emulator checks, aligned to 256 bytes. Kernels may use any other host
/// memory too, unchecked.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;

struct Settings {
  std::uint64_t seed = 0;  ///< decides the order of threads and of clusters
  bool count_bank_conflicts = false;
};

/// Passes through the banks of shared memory beyond those that conflict-free accesses take.
struct Statistics {
  std::int64_t read_conflicts = 0;
  std::int64_t write_conflicts = 0;
};

/// The settings of the calling host thread's launches.
Settings& settings();
/// The counts of the calling host thread's last launch.
Statistics statistics();

}  // namespace heddle::emulator
