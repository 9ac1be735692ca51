// The PTX of the instructions from before Hopper: ldmatrix, mma.sync and cp.async.
#pragma once

#include "heddle/arch/nvidia/instructions.hpp"

namespace heddle::nvidia {

HEDDLE_DEVICE u32 shared_address(const void* shared) {
  return static_cast<u32>(__cvta_generic_to_shared(shared));
}

#define HEDDLE_LDMATRIX(form)                                                             \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(rows[0]), "=r"(rows[1]), "=r"(rows[2]), "=r"(rows[3])               \
               : "r"(shared_address(shared_row))                                          \
               : "memory")

template <bool Transposed>
HEDDLE_DEVICE Vec<u32, 4> load_matrices(const void* shared_row) {
  Vec<u32, 4> rows;
  if constexpr (Transposed) {
    HEDDLE_LDMATRIX(".trans");
  } else {
    HEDDLE_LDMATRIX("");
  }
  return rows;
}

// The text of A and B comes twice, since their operand numbers follow those of the sums.
#define HEDDLE_MMA(shape, after_two, after_four, ...)                                      \
  if constexpr (Same<Sum, f16>) {                                                          \
    asm volatile("mma.sync.aligned." shape ".row.col.f16.f16.f16.f16 {%0, %1}, " after_two \
                 ", {%0, %1};"                                                             \
                 : "+r"(c.words[0]), "+r"(c.words[1])                                      \
                 : __VA_ARGS__);                                                           \
  } else if constexpr (Same<T, f16>) {                                                     \
    HEDDLE_MMA_F32(shape ".row.col.f32.f16.f16.f32", after_four, __VA_ARGS__);             \
  } else {                                                                                 \
    HEDDLE_MMA_F32(shape ".row.col.f32.bf16.bf16.f32", after_four, __VA_ARGS__);           \
  }
#define HEDDLE_MMA_F32(form, operands, ...)                                                  \
  asm volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, " operands ", {%0, %1, %2, %3};" \
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                              \
               : __VA_ARGS__)

template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k8(Vec<Sum, 4>& c, Vec<T, 4> a, Vec<T, 2> b) {
  HEDDLE_MMA("m16n8k8", "{%2, %3}, {%4}", "{%4, %5}, {%6}", "r"(a.words[0]), "r"(a.words[1]),
             "r"(b.words[0]))
}

// clang-format off
template <class T, class Sum>
HEDDLE_DEVICE void mma_m16n8k16(Vec<Sum, 4>& c, Vec<T, 8> a, Vec<T, 4> b) {
  HEDDLE_MMA("m16n8k16", "{%2, %3, %4, %5}, {%6, %7}", "{%4, %5, %6, %7}, {%8, %9}",
             "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]),
             "r"(b.words[1]))
}

#define HEDDLE_MMA_M8(Type, depth, types)                                                          \
  if constexpr (Same<T, Type>)                                                                     \
    asm volatile("mma.sync.aligned.m8n8" depth ".row.col.s32." types ".s32 {%0, %1}, {%2}, {%3}, " \
                 "{%0, %1};" : "+r"(c[0]), "+r"(c[1]) : "r"(a.words[0]), "r"(b.words[0]))

template <class T, int Count>
HEDDLE_DEVICE void mma_m8n8(Vec<i32, 2>& c, Vec<T, Count> a, Vec<T, Count> b) {
  HEDDLE_MMA_M8(i8, "k16", "s8.s8");
  HEDDLE_MMA_M8(u8, "k16", "u8.u8");
  HEDDLE_MMA_M8(u4, "k32", "u4.u4");
}

#define HEDDLE_MMA_M16(TypeA, TypeB, depth, types, kind)                                           \
  if constexpr (Same<A, TypeA> && Same<B, TypeB>)                                                  \
    asm volatile("mma.sync.aligned.m16n8" depth ".row.col." types " {%0, %1, %2, %3}, "            \
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                   \
                 : "+" kind(c[0]), "+" kind(c[1]), "+" kind(c[2]), "+" kind(c[3])                  \
                 : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))

template <class A, class B, int Count>
HEDDLE_DEVICE void mma_m16n8(Vec<SumOf<A>, 4>& c, Vec<A, 2 * Count> a, Vec<B, Count> b) {
  const auto x = bit_cast<Vec<u32, 4>>(a);
  const auto y = bit_cast<Vec<u32, 2>>(b);
  HEDDLE_MMA_M16(i8, i8, "k32", "s32.s8.s8.s32", "r");
  HEDDLE_MMA_M16(u8, u8, "k32", "s32.u8.u8.s32", "r");
  HEDDLE_MMA_M16(u4, u4, "k64", "s32.u4.u4.s32", "r");
  HEDDLE_MMA_M16(tf32, tf32, "k8", "f32.tf32.tf32.f32", "f");
  HEDDLE_MMA_M16(e4m3, e4m3, "k32", "f32.e4m3.e4m3.f32", "f");
  HEDDLE_MMA_M16(e4m3, e5m2, "k32", "f32.e4m3.e5m2.f32", "f");
  HEDDLE_MMA_M16(e5m2, e4m3, "k32", "f32.e5m2.e4m3.f32", "f");
  HEDDLE_MMA_M16(e5m2, e5m2, "k32", "f32.e5m2.e5m2.f32", "f");
}

HEDDLE_DEVICE void mma_m8n8k4(Vec<f64, 2>& c, f64 a, f64 b) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1]) : "d"(a), "d"(b));
}
HEDDLE_DEVICE void mma_f64(Vec<f64, 4>& c, const Vec<f64, 8>& a, const Vec<f64, 4>& b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
               "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
               : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
               : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]),
                 "d"(a[7]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
}

#define HEDDLE_MMA_SPARSE(Type)                                                                    \
  if constexpr (Same<T, Type>)                                                                     \
    asm volatile("mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32." #Type "." #Type     \
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, " \
                 "%12, 0;" : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                        \
                 : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]),             \
                   "r"(b.words[0]), "r"(b.words[1]), "r"(b.words[2]), "r"(b.words[3]), "r"(metadata))

template <class T>
HEDDLE_DEVICE void mma_sparse_m16n8k32(Vec<float, 4>& c, Vec<T, 8> a, Vec<T, 8> b, u32 metadata) {
  HEDDLE_MMA_SPARSE(f16);
  HEDDLE_MMA_SPARSE(bf16);
}
// clang-format on

HEDDLE_DEVICE void named_barrier(int number, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

#define HEDDLE_CP_ASYNC(cache)                                                           \
  asm volatile(                                                                          \
      "{ .reg .pred ignore; setp.eq.b32 ignore, %3, 0;\n"                                \
      "cp.async." cache                                                                  \
      ".shared.global.L2::128B [%0], [%1], %2, ignore; }" ::"r"(shared_address(shared)), \
      "l"(global), "n"(Bytes), "r"(int{valid})                                           \
      : "memory")

template <int Bytes>
HEDDLE_DEVICE void copy_async(void* shared, const void* global, bool valid) {
  if constexpr (Bytes == 16) {
    HEDDLE_CP_ASYNC("cg");  // only this size may bypass L1
  } else {
    HEDDLE_CP_ASYNC("ca");
  }
}
HEDDLE_DEVICE void copy_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }
template <int Pending>
HEDDLE_DEVICE void copy_async_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

#undef HEDDLE_LDMATRIX
#undef HEDDLE_MMA
#undef HEDDLE_MMA_F32
#undef HEDDLE_MMA_M8
#undef HEDDLE_MMA_M16
#undef HEDDLE_MMA_SPARSE
#undef HEDDLE_CP_ASYNC

}  // namespace heddle::nvidia
