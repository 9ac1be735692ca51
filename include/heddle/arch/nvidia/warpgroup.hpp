// Hopper's instructions for a whole warpgroup: wgmma and setmaxnreg.
#pragma once

#include "heddle/arch/nvidia/ptx.hpp"

// clang-format off
// An asm statement spells out each operand and its number. These lists run from 1 to one below
// their name, and so cover every register of an accumulator but the first.
#define HEDDLE_TO_2(X) X(1)
#define HEDDLE_TO_4(X) HEDDLE_TO_2(X) X(2) X(3)
#define HEDDLE_TO_8(X) HEDDLE_TO_4(X) X(4) X(5) X(6) X(7)
#define HEDDLE_TO_12(X) HEDDLE_TO_8(X) X(8) X(9) X(10) X(11)
#define HEDDLE_TO_16(X) HEDDLE_TO_12(X) X(12) X(13) X(14) X(15)
#define HEDDLE_TO_20(X) HEDDLE_TO_16(X) X(16) X(17) X(18) X(19)
#define HEDDLE_TO_24(X) HEDDLE_TO_20(X) X(20) X(21) X(22) X(23)
#define HEDDLE_TO_28(X) HEDDLE_TO_24(X) X(24) X(25) X(26) X(27)
#define HEDDLE_TO_32(X) HEDDLE_TO_28(X) X(28) X(29) X(30) X(31)
#define HEDDLE_TO_36(X) HEDDLE_TO_32(X) X(32) X(33) X(34) X(35)
#define HEDDLE_TO_40(X) HEDDLE_TO_36(X) X(36) X(37) X(38) X(39)
#define HEDDLE_TO_44(X) HEDDLE_TO_40(X) X(40) X(41) X(42) X(43)
#define HEDDLE_TO_48(X) HEDDLE_TO_44(X) X(44) X(45) X(46) X(47)
#define HEDDLE_TO_52(X) HEDDLE_TO_48(X) X(48) X(49) X(50) X(51)
#define HEDDLE_TO_56(X) HEDDLE_TO_52(X) X(52) X(53) X(54) X(55)
#define HEDDLE_TO_60(X) HEDDLE_TO_56(X) X(56) X(57) X(58) X(59)
#define HEDDLE_TO_64(X) HEDDLE_TO_60(X) X(60) X(61) X(62) X(63)
#define HEDDLE_TO_72(X) HEDDLE_TO_64(X) X(64) X(65) X(66) X(67) X(68) X(69) X(70) X(71)
#define HEDDLE_TO_80(X) HEDDLE_TO_72(X) X(72) X(73) X(74) X(75) X(76) X(77) X(78) X(79)
#define HEDDLE_TO_88(X) HEDDLE_TO_80(X) X(80) X(81) X(82) X(83) X(84) X(85) X(86) X(87)
#define HEDDLE_TO_96(X) HEDDLE_TO_88(X) X(88) X(89) X(90) X(91) X(92) X(93) X(94) X(95)
#define HEDDLE_TO_104(X) HEDDLE_TO_96(X) X(96) X(97) X(98) X(99) X(100) X(101) X(102) X(103)
#define HEDDLE_TO_112(X) HEDDLE_TO_104(X) X(104) X(105) X(106) X(107) X(108) X(109) X(110) X(111)
#define HEDDLE_TO_120(X) HEDDLE_TO_112(X) X(112) X(113) X(114) X(115) X(116) X(117) X(118) X(119)
#define HEDDLE_TO_128(X) HEDDLE_TO_120(X) X(120) X(121) X(122) X(123) X(124) X(125) X(126) X(127)

#define HEDDLE_OPERAND(i) ", %" #i
#define HEDDLE_BIND_f(i) , "+f"(c.words[i])
#define HEDDLE_BIND_r(i) , "+r"(c.words[i])
#define HEDDLE_UNWRAP(...) __VA_ARGS__
// What follows the sums, with the numbers of its operands. Only 16-bit floats take transpositions.
#define HEDDLE_TILES(x, y, z, ...) "%" #x ", %" #y ", keep"
#define HEDDLE_SIGNED(...) HEDDLE_TILES(__VA_ARGS__) ", 1, 1"
#define HEDDLE_HALVES(x, y, z, ta, tb, ...) HEDDLE_SIGNED(x, y, z, ) ", %" #ta ", %" #tb
#define HEDDLE_SPARSE(x, y, z, ta, tb, at, ...) "%" #x ", %" #y ", %" #at ", 0, keep, 1, 1, %" #ta ", %" #tb
#define HEDDLE_HELD(x, y, z, x1, tb, x2, x3) "{%" #x ", %" #x1 ", %" #x2 ", %" #x3 "}, %" #y ", keep"
#define HEDDLE_HELD_HALVES(x, y, z, x1, tb, x2, x3) HEDDLE_HELD(x, y, z, x1, tb, x2, x3) ", 1, 1, %" #tb
#define HEDDLE_FROM_TILES "l"(a), "l"(b), "r"(keep), "n"(int{TransposedA}), "n"(int{TransposedB})
#define HEDDLE_FROM_SPARSE \
  "l"(a.descriptor), "l"(b), "r"(keep), "n"(int{TransposedA}), "n"(int{TransposedB}), "r"(a.metadata)
#define HEDDLE_FROM_HELD \
  "r"(a.words[0]), "l"(b), "r"(keep), "r"(a.words[1]), "n"(int{TransposedB}), "r"(a.words[2]), "r"(a.words[3])
// The inputs are numbered on from the accumulator's registers, so the first number is their count.
#define HEDDLE_WGMMA(...) HEDDLE_WGMMA_NUMBERED(__VA_ARGS__)
#define HEDDLE_WGMMA_NUMBERED(sparse, n, form, kind, tail, from, x, y, z, ...)               \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %" #z ", 0;\n"                          \
               "wgmma.mma_async" sparse ".sync.aligned.m64n" #n form                         \
               " {%0" HEDDLE_TO_##x(HEDDLE_OPERAND) "}, " HEDDLE_##tail(x, y, z, __VA_ARGS__) "; }" \
               : "+" #kind(c.words[0]) HEDDLE_TO_##x(HEDDLE_BIND_##kind) : HEDDLE_FROM_##from)
#define HEDDLE_FORM(Operand, TypeA, TypeB, sparse, n, form, kind, tail, from, numbers)       \
  else if constexpr (Same<Source, Operand> && Same<T, TypeA> && Same<OfB, TypeB>)            \
    HEDDLE_WGMMA(sparse, n, form, kind, tail, from, HEDDLE_UNWRAP numbers);
#define HEDDLE_SHAPE(n, wide, narrow)                                                        \
  if constexpr (N != (n)) {                                                                  \
  } else if constexpr (Same<Sum, f16>)                                                       \
    HEDDLE_WGMMA("", n, "k16.f16.f16.f16", r, HALVES, TILES, HEDDLE_UNWRAP narrow);          \
  HEDDLE_FORM(u64, f16, f16, "", n, "k16.f32.f16.f16", f, HALVES, TILES, wide)               \
  HEDDLE_FORM(u64, bf16, bf16, "", n, "k16.f32.bf16.bf16", f, HALVES, TILES, wide)           \
  HEDDLE_FORM(u64, tf32, tf32, "", n, "k8.f32.tf32.tf32", f, SIGNED, TILES, wide)            \
  HEDDLE_FORM(u64, e4m3, e4m3, "", n, "k32.f32.e4m3.e4m3", f, SIGNED, TILES, wide)           \
  HEDDLE_FORM(u64, e4m3, e5m2, "", n, "k32.f32.e4m3.e5m2", f, SIGNED, TILES, wide)           \
  HEDDLE_FORM(u64, e5m2, e4m3, "", n, "k32.f32.e5m2.e4m3", f, SIGNED, TILES, wide)           \
  HEDDLE_FORM(u64, e5m2, e5m2, "", n, "k32.f32.e5m2.e5m2", f, SIGNED, TILES, wide)           \
  HEDDLE_FORM(u64, i8, i8, "", n, "k32.s32.s8.s8", r, TILES, TILES, wide)                    \
  HEDDLE_FORM(u64, u8, u8, "", n, "k32.s32.u8.u8", r, TILES, TILES, wide)                    \
  HEDDLE_FORM(Local, f16, f16, "", n, "k16.f32.f16.f16", f, HELD_HALVES, HELD, wide)         \
  HEDDLE_FORM(Local, bf16, bf16, "", n, "k16.f32.bf16.bf16", f, HELD_HALVES, HELD, wide)     \
  HEDDLE_FORM(Local, i8, i8, "", n, "k32.s32.s8.s8", r, HELD, HELD, wide)                    \
  HEDDLE_FORM(SparseOperand, f16, f16, ".sp", n, "k32.f32.f16.f16", f, SPARSE, SPARSE, wide) \
  HEDDLE_FORM(SparseOperand, bf16, bf16, ".sp", n, "k32.f32.bf16.bf16", f, SPARSE, SPARSE, wide) \
  else static_assert(N < 0, "heddle: wgmma has no such form");

namespace heddle::nvidia {

/// The kept values of a 2:4 operand, and this lane's metadata as for mma.sp.
struct SparseOperand {
  u64 descriptor;
  u32 metadata;
};

/// wgmma m64nN over 32 bytes of A's K. The types are as for mma, without u4 and f64. `b` is a matrix
/// descriptor. So is `a`, or it is a SparseOperand, or a lane's registers of f16, bf16 or i8, which
/// are read until the wait. `Transposed` operands are MN-major. Unless `accumulate`, c is
/// overwritten. Only the first N / 2 of its values take part.
template <class T, int N, bool TransposedA, bool TransposedB, class OfB = T, class Sum, int Count, class A>
HEDDLE_DEVICE void wgmma(Vec<Sum, Count>& c, const A& a, u64 b, bool accumulate) {
  static_assert(2 * Count >= N, "heddle: wgmma needs N / 2 sums");
  static_assert(N == 8 || (N % 16 == 0 && N <= 256),
                "heddle: wgmma's N is 8 or a multiple of 16 up to 256");
  static_assert(sizeof(T) == 2 || !(TransposedA || TransposedB),
                "heddle: wgmma transposes only 16-bit operands");
  static_assert(Same<Sum, SumOf<T>> || (Same<Sum, f16> && Same<T, f16>),
                "heddle: sums are float, i32 for integers, or f16 for f16 operands");
#if defined(HEDDLE_EMULATED)
  // The emulator keeps the addresses of the registers, and reads and writes them at the wait.
  using enum emulator::Wgmma::Source;
  constexpr auto source = Same<A, u64> ? tile : Same<A, SparseOperand> ? sparse_tile : registers;
  SparseOperand in_tile{};
  if constexpr (source == tile) in_tile.descriptor = a;
  if constexpr (source == sparse_tile) in_tile = a;
  emulated::machine->wgmma({number_of<T>, number_of<OfB>, number_of<Sum>, source, N,
                            in_tile.descriptor, b, TransposedA, TransposedB, accumulate},
                           {&c, &a, in_tile.metadata});
#elif defined(HEDDLE_CUDA)
  struct Local;
  using Source = Choose<OneOf<A, u64, SparseOperand>, A, Local>;
  const int keep = accumulate;
  HEDDLE_SHAPE(8, (4, 5, 6, 7, 8, 9, 10), (2, 3, 4, 5, 6, 7, 8))
  HEDDLE_SHAPE(16, (8, 9, 10, 11, 12, 13, 14), (4, 5, 6, 7, 8, 9, 10))
  HEDDLE_SHAPE(32, (16, 17, 18, 19, 20, 21, 22), (8, 9, 10, 11, 12, 13, 14))
  HEDDLE_SHAPE(48, (24, 25, 26, 27, 28, 29, 30), (12, 13, 14, 15, 16, 17, 18))
  HEDDLE_SHAPE(64, (32, 33, 34, 35, 36, 37, 38), (16, 17, 18, 19, 20, 21, 22))
  HEDDLE_SHAPE(80, (40, 41, 42, 43, 44, 45, 46), (20, 21, 22, 23, 24, 25, 26))
  HEDDLE_SHAPE(96, (48, 49, 50, 51, 52, 53, 54), (24, 25, 26, 27, 28, 29, 30))
  HEDDLE_SHAPE(112, (56, 57, 58, 59, 60, 61, 62), (28, 29, 30, 31, 32, 33, 34))
  HEDDLE_SHAPE(128, (64, 65, 66, 67, 68, 69, 70), (32, 33, 34, 35, 36, 37, 38))
  HEDDLE_SHAPE(144, (72, 73, 74, 75, 76, 77, 78), (36, 37, 38, 39, 40, 41, 42))
  HEDDLE_SHAPE(160, (80, 81, 82, 83, 84, 85, 86), (40, 41, 42, 43, 44, 45, 46))
  HEDDLE_SHAPE(176, (88, 89, 90, 91, 92, 93, 94), (44, 45, 46, 47, 48, 49, 50))
  HEDDLE_SHAPE(192, (96, 97, 98, 99, 100, 101, 102), (48, 49, 50, 51, 52, 53, 54))
  HEDDLE_SHAPE(208, (104, 105, 106, 107, 108, 109, 110), (52, 53, 54, 55, 56, 57, 58))
  HEDDLE_SHAPE(224, (112, 113, 114, 115, 116, 117, 118), (56, 57, 58, 59, 60, 61, 62))
  HEDDLE_SHAPE(240, (120, 121, 122, 123, 124, 125, 126), (60, 61, 62, 63, 64, 65, 66))
  HEDDLE_SHAPE(256, (128, 129, 130, 131, 132, 133, 134), (64, 65, 66, 67, 68, 69, 70))
#endif
}

HEDDLE_DEVICE void wgmma_fence() {
  HEDDLE_EMULATE(emulated::machine->wgmma_fence());
  HEDDLE_PTX("wgmma.fence.sync.aligned;" ::: "memory");
}
HEDDLE_DEVICE void wgmma_commit() {
  HEDDLE_EMULATE(emulated::machine->wgmma_commit());
  HEDDLE_PTX("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int Pending>
HEDDLE_DEVICE void wgmma_wait() {
  HEDDLE_EMULATE(emulated::machine->wgmma_wait(Pending));
  HEDDLE_PTX("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from moving accesses to the registers of a wgmma across this point.
template <class Sum, int Count>
HEDDLE_DEVICE void pin_registers(Vec<Sum, Count>& c) {
  HEDDLE_UNROLL
  for (int i = 0; i < Count / Vec<Sum, Count>::per_word; ++i) {
    if constexpr (Same<Sum, float>) {
      HEDDLE_PTX("" : "+f"(c.words[i])::"memory");
    } else {
      HEDDLE_PTX("" : "+r"(c.words[i])::"memory");
    }
  }
}

/// For a whole warpgroup, as is the next.
template <int Registers>
HEDDLE_DEVICE void shrink_registers() {
  HEDDLE_EMULATE(emulated::machine->set_registers(Registers, false));
  HEDDLE_PTX("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
HEDDLE_DEVICE void grow_registers() {
  HEDDLE_EMULATE(emulated::machine->set_registers(Registers, true));
  HEDDLE_PTX("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

}  // namespace heddle::nvidia
// clang-format on
