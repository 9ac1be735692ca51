// Which atom a target uses and how large it is, as plain values that the host computes with too.
#pragma once

#include "heddle/arch/target.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/core/number.hpp"

namespace heddle {

/// The element types of a GEMM, as values.
enum class Number { f16, bf16, f32, i8, u8, i32 };

template <class T>
inline constexpr Number number_of = Same<T, f16>    ? Number::f16
                                    : Same<T, bf16> ? Number::bf16
                                    : Same<T, i8>   ? Number::i8
                                    : Same<T, u8>   ? Number::u8
                                    : Same<T, i32>  ? Number::i32
                                                    : Number::f32;

HEDDLE_FUNCTION constexpr bool is_byte(Number number) {
  return number == Number::i8 || number == Number::u8;
}
HEDDLE_FUNCTION constexpr int bytes_of(Number number) {
  return is_byte(number) ? 1 : number == Number::f16 || number == Number::bf16 ? 2 : 4;
}
HEDDLE_FUNCTION constexpr Number sum_of(Number input) {
  return is_byte(input) ? Number::i32 : Number::f32;
}

struct AtomRequest {
  AtomKind kind = AtomKind::automatic;
  int side = 16;  ///< of an MFMA: 16 or 32
  bool a_k_major = true;
  bool b_k_major = true;
  Grid wave_tile = {16, 16};  ///< the sums of one wave
  bool f16_sums = false;
  bool flush_subnormals = false;
};

HEDDLE_FUNCTION constexpr AtomKind best_atom(Target target, Number input) {
  const bool lacking = input == Number::f32 || (input == Number::bf16 && target == Target::sm_75) ||
                       (input == Number::u8 && describe(target).matrix_atom == AtomKind::mfma);
  return lacking ? AtomKind::dlops : describe(target).matrix_atom;
}

HEDDLE_FUNCTION constexpr bool has_atom(Target target, Number input, AtomKind kind) {
  const AtomKind best = best_atom(target, input);
  return kind == AtomKind::dlops || kind == best ||
         (kind == AtomKind::mma && best == AtomKind::wgmma);
}

/// How many of AMD's square atoms make one, so that a lane reads 16 bytes along K or 8 across it.
HEDDLE_FUNCTION constexpr TileShape atom_stacking(Target target, Number input,
                                                  const AtomRequest& request) {
  const int most = 64 / request.side;
  return {request.a_k_major ? 1 : power_of_two_in(request.wave_tile.m / request.side, most),
          request.b_k_major ? 1 : power_of_two_in(request.wave_tile.n / request.side, most),
          describe(target).matrix_atom != AtomKind::mfma ? 1
          : is_byte(input) && target == Target::gfx90a   ? 4
                                                         : 2};
}

HEDDLE_FUNCTION constexpr TileShape atom_shape(Target target, Number input,
                                               const AtomRequest& request) {
  const TileShape stack = atom_stacking(target, input, request);
  const int per_read = 16 / bytes_of(input);
  switch (request.kind) {
    case AtomKind::wgmma: return {16, 8, 2 * per_read};
    case AtomKind::mma: return {16, 16, 2 * per_read};
    case AtomKind::mfma:
      return {request.side * stack.m, request.side * stack.n, 64 / request.side * per_read};
    case AtomKind::wmma: return {16 * stack.m, 16 * stack.n, 16};
    default: return {describe(target).wave_size / 2, 32, per_read};
  }
}

}  // namespace heddle
