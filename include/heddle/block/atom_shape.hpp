// Which atom a target uses and how large it is, as plain values that the host computes with too.
#pragma once

#include "heddle/arch/target.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/core/number.hpp"

namespace heddle {

/// The element types of a GEMM, as values.
enum class Number { f16, bf16, f32 };

template <class T>
inline constexpr Number number_of = Same<T, f16>    ? Number::f16
                                    : Same<T, bf16> ? Number::bf16
                                                    : Number::f32;

HEDDLE_FUNCTION constexpr int bytes_of(Number number) { return number == Number::f32 ? 4 : 2; }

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
  const bool lacking = input == Number::f32 || (input == Number::bf16 && target == Target::sm_75);
  return lacking ? AtomKind::dlops : describe(target).matrix_atom;
}

HEDDLE_FUNCTION constexpr bool has_atom(Target target, Number input, AtomKind kind) {
  const AtomKind best = best_atom(target, input);
  return kind == AtomKind::dlops || kind == best ||
         (kind == AtomKind::mma && best == AtomKind::wgmma);
}

/// How many of AMD's square atoms make one, so that a lane reads 16 bytes along K or 8 across it.
HEDDLE_FUNCTION constexpr TileShape atom_stacking(Target target, const AtomRequest& request) {
  const int most = 64 / request.side;
  return {request.a_k_major ? 1 : power_of_two_in(request.wave_tile.m / request.side, most),
          request.b_k_major ? 1 : power_of_two_in(request.wave_tile.n / request.side, most),
          describe(target).matrix_atom == AtomKind::mfma ? 2 : 1};
}

HEDDLE_FUNCTION constexpr TileShape atom_shape(Target target, Number input,
                                               const AtomRequest& request) {
  const TileShape stack = atom_stacking(target, request);
  switch (request.kind) {
    case AtomKind::wgmma: return {16, 8, 16};
    case AtomKind::mma: return {16, 16, 16};
    case AtomKind::mfma:
    case AtomKind::wmma:
      return {request.side * stack.m, request.side * stack.n, 256 / request.side * stack.k};
    default: return {describe(target).wave_size / 2, 32, 16 / bytes_of(input)};
  }
}

}  // namespace heddle
