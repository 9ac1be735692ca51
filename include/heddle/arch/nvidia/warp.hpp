// The instructions from before Hopper: ldmatrix, mma.sync and cp.async.
#pragma once

#include "heddle/arch/nvidia/ptx.hpp"

namespace heddle::nvidia {

/// The address within the shared window, as instructions and wgmma's matrix descriptors take it.
HEDDLE_DEVICE u32 shared_address(const void* shared) {
  return HEDDLE_EITHER(static_cast<u32>(__cvta_generic_to_shared(shared)),
                       emulated::machine->shared_address(shared));
}

// clang-format off
#define HEDDLE_LDMATRIX(form)                                                           \
  HEDDLE_PTX("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
             : "=r"(rows[0]), "=r"(rows[1]), "=r"(rows[2]), "=r"(rows[3])               \
             : "r"(shared_address(shared_row)) : "memory")

/// ldmatrix.x4: lane 8q + i gives the address of row i (16 bytes) of matrix q.
template <bool Transposed>
HEDDLE_DEVICE Vec<u32, 4> load_matrices(const void* shared_row) {
  Vec<u32, 4> rows;
  HEDDLE_EMULATE(emulated::machine->load_matrices(shared_row, Transposed, rows.words));
  if constexpr (Transposed) {
    HEDDLE_LDMATRIX(".trans");
  } else {
    HEDDLE_LDMATRIX("");
  }
  return rows;
}

// Every form passes four words of a and two of b, and its text names those that it has.
#define HEDDLE_MMA_FORM(TypeA, TypeB, TypeSum, values, shape, types, operands, ...)                \
  if constexpr (Same<A, TypeA> && Same<B, TypeB> && Same<Sum, TypeSum> && OfB == (values)) {       \
    HEDDLE_EMULATE(emulated::multiply<A, B>(Same<A, tf32> ? mma_tf32 : mma_##shape, c, &a, &b));   \
    HEDDLE_PTX("mma.sync.aligned." #shape ".row.col." types " " operands ";" : __VA_ARGS__         \
               : "r"(x[0]), "r"(x[1 % x.size]), "r"(x[2 % x.size]), "r"(x[3 % x.size]),            \
                 "r"(y[0]), "r"(y[1 % y.size]));                                                   \
  } else
#define HEDDLE_TWO_SUMS(a, b) "{%0, %1}, {" a "}, {" b "}, {%0, %1}", "+r"(c.words[0]), "+r"(c.words[1])
#define HEDDLE_FOUR_SUMS(kind, a, b) "{%0, %1, %2, %3}, {" a "}, {" b "}, {%0, %1, %2, %3}", \
  "+" kind(c[0]), "+" kind(c[1]), "+" kind(c[2]), "+" kind(c[3])
#define HEDDLE_FULL(kind) HEDDLE_FOUR_SUMS(kind, "%4, %5, %6, %7", "%8, %9")
#define HEDDLE_MMA(...) HEDDLE_MMA_FORM(__VA_ARGS__)

/// The mma.sync that these types and sizes name. Integer sums wrap around. sm_75 has the forms with
/// one word of b, and fp8 needs sm_89.
template <class Sum, int Sums, class A, int OfA, class B, int OfB>
HEDDLE_DEVICE void mma(Vec<Sum, Sums>& c, Vec<A, OfA> a, Vec<B, OfB> b) {
  HEDDLE_EMULATE(using enum emulator::MatrixInstruction;)
  [[maybe_unused]] const auto x = bit_cast<Vec<u32, sizeof a / 4>>(a);
  [[maybe_unused]] const auto y = bit_cast<Vec<u32, sizeof b / 4>>(b);
  HEDDLE_MMA(f16, f16, f16, 2, m16n8k8, "f16.f16.f16.f16", HEDDLE_TWO_SUMS("%2, %3", "%6"))
  HEDDLE_MMA(f16, f16, f32, 2, m16n8k8, "f32.f16.f16.f32", HEDDLE_FOUR_SUMS("f", "%4, %5", "%8"))
  HEDDLE_MMA(i8, i8, i32, 4, m8n8k16, "s32.s8.s8.s32", HEDDLE_TWO_SUMS("%2", "%6"))
  HEDDLE_MMA(u8, u8, i32, 4, m8n8k16, "s32.u8.u8.s32", HEDDLE_TWO_SUMS("%2", "%6"))
  HEDDLE_MMA(u4, u4, i32, 8, m8n8k32, "s32.u4.u4.s32", HEDDLE_TWO_SUMS("%2", "%6"))
  HEDDLE_MMA(f16, f16, f16, 4, m16n8k16, "f16.f16.f16.f16", HEDDLE_TWO_SUMS("%2, %3, %4, %5", "%6, %7"))
  HEDDLE_MMA(f16, f16, f32, 4, m16n8k16, "f32.f16.f16.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(bf16, bf16, f32, 4, m16n8k16, "f32.bf16.bf16.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(tf32, tf32, f32, 2, m16n8k8, "f32.tf32.tf32.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(i8, i8, i32, 8, m16n8k32, "s32.s8.s8.s32", HEDDLE_FULL("r"))
  HEDDLE_MMA(u8, u8, i32, 8, m16n8k32, "s32.u8.u8.s32", HEDDLE_FULL("r"))
  HEDDLE_MMA(u4, u4, i32, 16, m16n8k64, "s32.u4.u4.s32", HEDDLE_FULL("r"))
  HEDDLE_MMA(e4m3, e4m3, f32, 8, m16n8k32, "f32.e4m3.e4m3.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(e4m3, e5m2, f32, 8, m16n8k32, "f32.e4m3.e5m2.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(e5m2, e4m3, f32, 8, m16n8k32, "f32.e5m2.e4m3.f32", HEDDLE_FULL("f"))
  HEDDLE_MMA(e5m2, e5m2, f32, 8, m16n8k32, "f32.e5m2.e5m2.f32", HEDDLE_FULL("f"))
  static_assert(Sums < 0, "heddle: mma has no such form");
}

/// From sm_80 on.
HEDDLE_DEVICE void mma_m8n8k4(Vec<f64, 2>& c, f64 a, f64 b) {
  HEDDLE_EMULATE(emulated::multiply<f64>(emulator::MatrixInstruction::mma_m8n8k4, c, &a, &b));
  HEDDLE_PTX("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
             : "+d"(c[0]), "+d"(c[1]) : "d"(a), "d"(b));
}

/// m16n8k16, on sm_90a.
HEDDLE_DEVICE void mma_f64(Vec<f64, 4>& c, const Vec<f64, 8>& a, const Vec<f64, 4>& b) {
  HEDDLE_EMULATE(emulated::multiply<f64>(emulator::MatrixInstruction::mma_f64, c, &a, &b));
  HEDDLE_PTX("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
             "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
             : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
             : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]),
               "d"(a[7]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
}

#define HEDDLE_MMA_SPARSE(Type)                                                                  \
  if constexpr (Same<T, Type>)                                                                   \
    HEDDLE_PTX("mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32." #Type "." #Type     \
               ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, " \
               "%12, 0;" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                        \
               : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]),             \
                 "r"(b.words[0]), "r"(b.words[1]), "r"(b.words[2]), "r"(b.words[3]), "r"(metadata))

/// mma.sp of f16 or bf16. The first two lanes of each four give the positions of a's values.
template <class T>
HEDDLE_DEVICE void mma_sparse_m16n8k32(Vec<float, 4>& c, Vec<T, 8> a, Vec<T, 8> b, u32 metadata) {
  HEDDLE_EMULATE(emulated::multiply<T>(emulator::MatrixInstruction::mma_sparse, c, &a, &b, metadata));
  HEDDLE_MMA_SPARSE(f16);
  HEDDLE_MMA_SPARSE(bf16);
}

/// bar.sync: a barrier of `threads` threads, whole warps. Number 0 is block_sync's.
HEDDLE_DEVICE void named_barrier(int number, int threads) {
  HEDDLE_EMULATE(emulated::machine->named_barrier(number, threads));
  HEDDLE_PTX("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

#define HEDDLE_CP_ASYNC(cache)                                                           \
  HEDDLE_PTX(                                                                            \
      "{ .reg .pred ignore; setp.eq.b32 ignore, %3, 0;\n"                                \
      "cp.async." cache                                                                  \
      ".shared.global.L2::128B [%0], [%1], %2, ignore; }" ::"r"(shared_address(shared)), \
      "l"(global), "n"(Bytes), "r"(int{valid}) : "memory")

/// cp.async, from sm_80 on. If not `valid`, it reads nothing and writes zeros.
template <int Bytes>
HEDDLE_DEVICE void copy_async(void* shared, const void* global, bool valid) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16, "heddle: cp.async has 4, 8 or 16 bytes");
  HEDDLE_EMULATE(emulated::machine->copy_async(shared, global, Bytes, valid));
  if constexpr (Bytes == 16) {
    HEDDLE_CP_ASYNC("cg");  // only this size may bypass L1
  } else {
    HEDDLE_CP_ASYNC("ca");
  }
}
HEDDLE_DEVICE void copy_async_commit() {
  HEDDLE_EMULATE(emulated::machine->copy_async_commit());
  HEDDLE_PTX("cp.async.commit_group;" ::: "memory");
}
/// Waits until at most `Pending` of this thread's committed groups are unfinished.
template <int Pending>
HEDDLE_DEVICE void copy_async_wait() {
  HEDDLE_EMULATE(emulated::machine->copy_async_wait(Pending));
  HEDDLE_PTX("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}
// clang-format on

#undef HEDDLE_LDMATRIX
#undef HEDDLE_MMA
#undef HEDDLE_MMA_FORM
#undef HEDDLE_TWO_SUMS
#undef HEDDLE_FOUR_SUMS
#undef HEDDLE_FULL
#undef HEDDLE_MMA_SPARSE
#undef HEDDLE_CP_ASYNC

}  // namespace heddle::nvidia
