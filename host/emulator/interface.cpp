// The table of functions that kernels call.
#include <algorithm>

#include "emulator/arithmetic.hpp"
#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

void begin(Thread& thread, Target target, int max_threads, int min_blocks) {
  if (target != thread.launch->target) fault("the kernel was built for {}", describe(target).name);
  if (thread.launch->shape.threads > max_threads) {
    fault("a block of {} threads exceeds the kernel's bound of {}", thread.launch->shape.threads,
          max_threads);
  }
  constexpr int register_file = 65536;
  const int share = register_file / (max_threads * std::max(min_blocks, 1));
  thread.block->entry_registers = std::min(share / 8 * 8, 256);
}

const Position* position(Thread& thread) { return &thread.position; }

void report(Thread& /*thread*/, const char* cause) { fault("{}", cause); }

/// Converts to any member of Interface, whose signature decides the template's arguments.
template <auto Instruction, class Result, class... Operands>
Result call(Operands... operands) {
  Thread& thread = running_thread();
  thread.site = __builtin_return_address(0);
  return guarded(thread, [&] { return Instruction(thread, operands...); });
}

}  // namespace

const void* interface() {
  static const Interface table{
      .f16_values = values_of(Number::f16, false),
      .begin = call<begin>,
      .position = call<position>,
      .report = call<report>,
      .wait_for_earlier_kernels = call<wait_for_earlier_kernels>,
      .read_global = call<read_global>,
      .write_global = call<write_global>,
      .read_shared = call<read_shared>,
      .write_shared = call<write_shared>,
      .block_sync = call<block_sync>,
      .named_barrier = call<named_barrier>,
      .wave_sync = call<wave_sync>,
      .uniform = call<uniform>,
      .shuffle = call<shuffle>,
      .elect_one = call<elect_one>,
      .load_matrices = call<load_matrices>,
      .multiply = call<multiply>,
      .copy_async = call<copy_async>,
      .copy_async_commit = call<copy_async_commit>,
      .copy_async_wait = call<copy_async_wait>,
      .mbarrier_init = call<mbarrier_init>,
      .mbarrier_init_fence = call<mbarrier_init_fence>,
      .mbarrier_arrive = call<mbarrier_arrive>,
      .mbarrier_wait = call<mbarrier_wait>,
      .tma_load = call<tma_load>,
      .tma_prefetch = call<tma_prefetch>,
      .async_proxy_fence = call<async_proxy_fence>,
      .cluster_sync = call<cluster_sync>,
      .read_peer_shared = call<read_peer_shared>,
      .set_registers = call<set_registers>,
      .shared_address = call<shared_address>,
      .wgmma = call<wgmma>,
      .wgmma_fence = call<wgmma_fence>,
      .wgmma_commit = call<wgmma_commit>,
      .wgmma_wait = call<wgmma_wait>,
  };
  return &table;
}

}  // namespace heddle::emulator
