#pragma once

#include <string>

#include "heddle/device.hpp"

namespace heddle::test {

struct SampleArguments {
  int* values;
  int shared_offset;
};

inline constexpr int sample_threads = 64;

/// Replaces each thread's `value` with `expression`, by way of shared memory.
inline KernelSource sample_kernel(const std::string& expression) {
  return {"sample", R"(#include "heddle/arch/intrinsics.hpp"
struct Kernel {
  struct Arguments {
    int* values;
    int shared_offset;
  };
  static constexpr int threads = 64;
  static constexpr int min_blocks = 1;
  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    using namespace heddle::arch;
    using heddle::Global, heddle::Shared;
    wait_for_earlier_kernels();
    int* mine = arguments.values + block_index() * threads + thread_index();
    char* slot = shared_memory() + arguments.shared_offset + 4 * thread_index();
    Shared::store(slot, Global::load<int>(mine));
    block_sync();
    const int value = Shared::load<int>(slot);
    Global::store<int>(mine, )" +
                        expression + R"();
  }
};)"};
}

}  // namespace heddle::test
