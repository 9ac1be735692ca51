#include "emulator/emulator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "emulator/fault.hpp"
#include "emulator/machine.hpp"

namespace heddle::emulator {
namespace {

thread_local Statistics last_statistics;

void check_limits(const TargetInfo& chip, const LaunchShape& shape, u64 argument_bytes) {
  const auto within = [&](i64 value, i64 least, i64 most, const char* what) {
    if (value >= least && value <= most) return;
    fault("emu:{}: a launch takes {} to {} {}, not {}", chip.name, least, most, what, value);
  };
  const bool amd = chip.vendor == Vendor::amd;
  within(shape.threads, 1, 1024, "threads in a block");
  // AMD counts a grid's threads in 32 bits.
  within(shape.blocks, 1, amd ? UINT32_MAX / shape.threads : INT32_MAX, "blocks in the grid");
  within(shape.cluster, 1, chip.tma ? 8 : 1, "blocks in a cluster");
  within(shape.shared_bytes, 0, chip.shared_bytes(), "bytes of shared memory");
  within(static_cast<i64>(argument_bytes), 0, amd ? 4096 : 32764, "bytes of arguments");
  if (shape.blocks % shape.cluster != 0) {
    fault("emu:{}: a cluster of {} does not divide a grid of {}", chip.name, shape.cluster,
          shape.blocks);
  }
}

}  // namespace

void launch(Target target, const LaunchShape& shape, void (*entry)(const void* arguments),
            const void* arguments, u64 bytes) {
  check_limits(describe(target), shape, bytes);
  // A copy, since the caller's bytes need not be aligned as the kernel's arguments are.
  std::vector<TensorMap> parameters(bytes / sizeof(TensorMap) + 1);
  if (bytes > 0) std::memcpy(parameters.data(), arguments, bytes);
  Launch state{.target = target,
               .chip = describe(target),
               .shape = shape,
               .entry = entry,
               .arguments = parameters.data(),
               .counts_conflicts = settings().count_bank_conflicts,
               .random = std::mt19937_64(settings().seed)};

  std::vector<int> order(shape.blocks / shape.cluster);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, state.random);
  last_statistics = {};
  for (const int cluster : order) Cluster(state, cluster * shape.cluster).run();
  last_statistics = state.statistics;
}

Settings& settings() {
  thread_local Settings current;
  return current;
}

Statistics statistics() { return last_statistics; }

}  // namespace heddle::emulator
