// The one interface between kernels that a host compiler built and the emulator that runs them.
#pragma once

#include "heddle/arch/launch_shape.hpp"
#include "heddle/arch/target.hpp"
#include "heddle/arch/tensor_map.hpp"
#include "heddle/core/number_kind.hpp"

namespace heddle::emulator {

enum class MatrixInstruction : u8 {
  mma_m16n8k8,
  mma_m16n8k16,
  mma_m8n8k16,
  mma_m16n8k32,
  mma_m8n8k32,
  mma_m16n8k64,
  mma_tf32,
  mma_m8n8k4,
  mma_f64,
  mma_sparse,
  mfma_16x16x16,
  mfma_32x32x8,
  mfma_16x16x32,
  mfma_32x32x16,
  mfma_16x16x4,
  mfma_32x32x2,
  mfma_16x16x8,
  mfma_f64,
  smfmac,
  swmmac,
  wmma_rdna3,
  wmma_rdna4_nibbles,
  wmma_rdna4_bytes,
  wmma_rdna4,
};

/// One lane's registers in c += a b.
struct Multiply {
  MatrixInstruction instruction;
  Number input, input_b, sum;
  const void* a;
  const void* b;
  void* c;
  u32 metadata;  ///< of a 2:4 instruction
};

/// What all threads of a warpgroup pass alike to a wgmma.
struct Wgmma {
  enum class Source : u8 { tile, sparse_tile, registers };
  Number input, input_b, sum;
  Source source;  ///< of a
  int n;
  u64 a, b;
  bool transposed_a, transposed_b, accumulate;
  bool operator==(const Wgmma&) const = default;
};

/// What each passes of its own.
struct WgmmaRegisters {
  void* sums;
  const void* a;
  u32 metadata;
};

struct TmaLoad {
  void* shared;
  const TensorMap* map;
  const int* corner;
  int rank;
  void* barrier;
  bool multicast;
  u16 receivers;
  const u16* taps;  ///< null unless it is an im2col copy
};

struct Position {
  int thread, threads, block, blocks, cluster_rank;
  char* shared;
};

/// In place of a rank in the cluster: the calling thread's block.
inline constexpr int own_block = -1;

/// Each function acts for the calling thread of the kernel, and does not return from a fault.
struct Interface {
  const float* f16_values;  ///< indexed by bits

  void (*begin)(Target target, int max_threads, int min_blocks);
  const Position* (*position)();
  void (*report)(const char* cause);
  void (*wait_for_earlier_kernels)();

  // These four check an access; the caller makes it.
  void (*read_global)(const void* address, int bytes);
  void (*write_global)(void* address, int bytes);
  void (*read_shared)(const void* address, int bytes);
  void (*write_shared)(void* address, int bytes);

  void (*block_sync)();
  void (*named_barrier)(int number, int threads);
  void (*wave_sync)();
  int (*uniform)(int value);
  u32 (*shuffle)(u32 value, int source_lane);
  bool (*elect_one)();
  void (*load_matrices)(const void* shared_row, bool transposed, u32* registers);
  void (*multiply)(const Multiply& operands);

  void (*copy_async)(void* shared, const void* global, int bytes, bool valid);
  void (*copy_async_commit)();
  void (*copy_async_wait)(int pending);

  void (*mbarrier_init)(void* barrier, int arrivals);
  void (*mbarrier_init_fence)();
  void (*mbarrier_arrive)(void* barrier, int rank, int expected_bytes);
  void (*mbarrier_wait)(void* barrier, int parity);
  void (*tma_load)(const TmaLoad& load);
  void (*tma_prefetch)(const TensorMap* map, const int* corner, int rank);
  void (*async_proxy_fence)();
  void (*cluster_sync)(bool ordered);
  const void* (*read_peer_shared)(const void* address, int bytes, int rank);
  void (*set_registers)(int registers, bool grow);
  u32 (*shared_address)(const void* address);
  void (*wgmma)(const Wgmma& instruction, const WgmmaRegisters& own);
  void (*wgmma_fence)();
  void (*wgmma_commit)();
  void (*wgmma_wait)(int pending);
};

// Only host code calls the rest, so a kernel's shared object needs no symbol of its loader.

/// The Interface, as a shared object's `heddle_attach` takes it.
const void* interface();

/// Runs a kernel to its end. A fault raises heddle::Error naming the block, thread and cause.
/// Several host threads may launch at once.
void launch(Target target, const LaunchShape& shape, void (*entry)(const void* arguments),
            const void* arguments, u64 bytes);

/// Raises heddle::Error where the hardware would refuse the map.
TensorMap encode(const TensorMapSpec& spec);

}  // namespace heddle::emulator
