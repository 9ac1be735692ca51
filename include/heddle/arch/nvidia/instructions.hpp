// NVIDIA's instructions. Declared for every compiler; defined in PTX and by the emulator.
#pragma once

#include "heddle/arch/tensor_map.hpp"
#include "heddle/core/vector.hpp"

namespace heddle::nvidia {

// ---- sm_75 and up

/// ldmatrix.x4: lane 8q + i gives the address of row i (16 bytes) of matrix q.
template <bool Transposed>
HEDDLE_DEVICE Vec<u32, 4> load_matrices(const void* shared_row);

/// mma.sync.row.col. T is f16 or bf16; Sum is float, or f16 when T is. sm_75 has only the first, in
/// f16.
template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k8(Vec<Sum, 4>& c, Vec<T, 4> a, Vec<T, 2> b);
template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k16(Vec<Sum, 4>& c, Vec<T, 8> a, Vec<T, 4> b);
/// The same for i8, u8 or u4 over 16 bytes of K, with sums that wrap around.
template <class T, int Count>
HEDDLE_DEVICE void mma_m8n8(Vec<i32, 2>& c, Vec<T, Count> a, Vec<T, Count> b);

/// bar.sync: a barrier of `threads` threads, whole warps. Number 0 is block_sync's.
HEDDLE_DEVICE void named_barrier(int number, int threads);

// ---- sm_80 and up

/// mma.sync over 32 bytes of K: of i8, u8, u4 or tf32, or from sm_89 on of e4m3 and e5m2 in any
/// mix.
template <class A, class B, int Count>
HEDDLE_DEVICE void mma_m16n8(Vec<SumOf<A>, 4>& c, Vec<A, 2 * Count> a, Vec<B, Count> b);
/// The second is m16n8k16, and needs sm_90a.
HEDDLE_DEVICE void mma_m8n8k4(Vec<f64, 2>& c, f64 a, f64 b);
HEDDLE_DEVICE void mma_f64(Vec<f64, 4>& c, const Vec<f64, 8>& a, const Vec<f64, 4>& b);
/// mma.sp of f16 or bf16. The first two lanes of each four give the positions of a's values.
template <class T>
HEDDLE_DEVICE void mma_sparse_m16n8k32(Vec<float, 4>& c, Vec<T, 8> a, Vec<T, 8> b, u32 metadata);

/// cp.async of 4, 8 or 16 bytes. If not `valid`, it reads nothing and writes zeros.
template <int Bytes>
HEDDLE_DEVICE void copy_async(void* shared, const void* global, bool valid);
HEDDLE_DEVICE void copy_async_commit();
/// Waits until at most `Pending` of this thread's committed groups are unfinished.
template <int Pending>
HEDDLE_DEVICE void copy_async_wait();

// ---- sm_90a

struct Mbarrier {
  u64 state;
};
HEDDLE_DEVICE void mbarrier_init(Mbarrier* barrier, int arrivals);
/// Publishes this thread's mbarrier_init calls; a block or cluster barrier must follow.
HEDDLE_DEVICE void mbarrier_init_fence();
HEDDLE_DEVICE void mbarrier_arrive(Mbarrier* barrier);
/// Arrives on the barrier at the same place in block `rank` of the cluster.
HEDDLE_DEVICE void mbarrier_arrive_at(Mbarrier* barrier, int rank);
HEDDLE_DEVICE void mbarrier_arrive_expecting(Mbarrier* barrier, int bytes);
/// Waits until the phase with this parity has ended.
HEDDLE_DEVICE void mbarrier_wait(Mbarrier* barrier, int parity);

/// True in exactly one lane of the warp, which calls it together.
HEDDLE_DEVICE bool elect_one();

/// How long L2 should keep what a copy reads. The values are the hardware's policy words.
enum class CacheHint : u64 {
  normal = 0x1000000000000000,
  evict_first = 0x12F0000000000000,
  evict_last = 0x14F0000000000000,
};

HEDDLE_DEVICE void tma_prefetch_map(const TensorMap* map);
/// What an im2col copy adds to each pixel's coordinates, the fastest axis first.
struct TapOffsets {
  u16 along[3];
};
/// Copies the box at `corner` to shared memory and counts its bytes on `barrier`. Rank is 2 to 5.
template <int Rank, bool Im2col = false>
HEDDLE_DEVICE void tma_load(void* shared, const TensorMap* map, const int (&corner)[Rank],
                            Mbarrier* barrier, CacheHint hint, TapOffsets taps = {});
/// The same into each block of the cluster whose bit is set in `receivers`.
template <int Rank, bool Im2col = false>
HEDDLE_DEVICE void tma_multicast(void* shared, const TensorMap* map, const int (&corner)[Rank],
                                 Mbarrier* barrier, CacheHint hint, u16 receivers,
                                 TapOffsets taps = {});
/// Brings the box into L2. It has no visible effect, so it may precede wait_for_earlier_kernels.
template <int Rank, bool Im2col = false>
HEDDLE_DEVICE void tma_prefetch(const TensorMap* map, const int (&corner)[Rank],
                                TapOffsets taps = {});
/// The same for a range whose address and length are multiples of 16.
HEDDLE_DEVICE void bulk_prefetch(const void* global, int bytes);
/// Lets other waves issue first.
HEDDLE_DEVICE void pause();
/// Asks for the cache line, without waiting.
HEDDLE_DEVICE void prefetch_line(const void* global);

/// Makes this thread's earlier writes to shared memory visible to wgmma and TMA.
HEDDLE_DEVICE void async_proxy_fence();

HEDDLE_DEVICE int cluster_rank();
/// The two halves of a barrier of all threads in the cluster. With `Ordered`, it also orders
/// their memory accesses, which makes the arrival wait for this thread's stores.
template <bool Ordered>
HEDDLE_DEVICE void cluster_arrive();
HEDDLE_DEVICE void cluster_wait();
/// Reads 16 bytes at the same place in the shared memory of block `rank`.
HEDDLE_DEVICE Vec<u32, 4> load_peer_shared(const void* shared, int rank);

// setmaxnreg, for a whole warpgroup.
template <int Registers>
HEDDLE_DEVICE void shrink_registers();
template <int Registers>
HEDDLE_DEVICE void grow_registers();

/// The address within the shared window, as a wgmma matrix descriptor holds it.
HEDDLE_DEVICE u32 shared_address(const void* shared);

/// The kept values of a 2:4 operand, and this lane's metadata as for mma.sp.
struct SparseOperand {
  u64 descriptor;
  u32 metadata;
};

/// wgmma m64nN over 32 bytes of A's K. N is 8 or a multiple of 16 up to 256; the types are as for
/// mma, without u4 and f64. `b` is a matrix descriptor. So is `a`, or it is a SparseOperand, or a
/// lane's registers of f16, bf16 or i8, which are read until the wait. `Transposed` operands are
/// MN-major, and have 16 bits. Unless `accumulate`, c is overwritten. Only the first N / 2 of its
/// values take part.
template <class T, int N, bool TransposedA, bool TransposedB, class OfB = T, class Sum, int Count,
          class A>
HEDDLE_DEVICE void wgmma(Vec<Sum, Count>& c, const A& a, u64 b, bool accumulate);
HEDDLE_DEVICE void wgmma_fence();
HEDDLE_DEVICE void wgmma_commit();
template <int Pending>
HEDDLE_DEVICE void wgmma_wait();
/// Stops the compiler from moving accesses to the registers of a wgmma across this point.
template <class Sum, int Count>
HEDDLE_DEVICE void pin_registers(Vec<Sum, Count>& c);

}  // namespace heddle::nvidia
