// Runs a Job on a GPU. The build embeds this text after that of elements.hpp.
#include "heddle/arch/intrinsics.hpp"

struct Kernel {
  using Arguments = heddle::reference::Job;
  static constexpr int threads = heddle::reference::job_threads;
  static constexpr int min_blocks = 1;

  HEDDLE_DEVICE static void run(const Arguments& job) {
    namespace arch = heddle::arch;
    job.run(arch::block_index() * threads + arch::thread_index(), arch::block_count() * threads);
  }
};
