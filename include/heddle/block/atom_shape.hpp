// Which atom a target uses and how large it is, as plain values that the host computes with too.
#pragma once

#include "heddle/arch/target.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/core/number_kind.hpp"

namespace heddle {

struct AtomRequest {
  AtomKind kind = AtomKind::automatic;
  int side = 16;  ///< of an MFMA: 16 or 32
  bool a_k_major = true;
  bool b_k_major = true;
  Grid wave_tile = {16, 16};  ///< the sums of one wave
  bool f16_sums = false;
  bool flush_subnormals = false;
  bool sparse = false;  ///< asks for the 2:4 instruction, which the target must have
};

/// Whether the target has such an instruction for the type.
HEDDLE_FUNCTION constexpr bool has_atom(Target target, Number input, AtomKind kind) {
  using enum AtomKind;
  const TargetInfo chip = describe(target);
  if (kind != dlops && kind != chip.matrix_atom && (kind != mma || chip.vendor != Vendor::nvidia))
    return false;
  const bool from_ampere = kind == wgmma || (kind == mma && target != Target::sm_75);
  switch (input) {
    case Number::f16:
    case Number::i8: return true;
    case Number::bf16: return kind != mma || from_ampere;
    case Number::u8: return kind != mfma;
    case Number::u4: return kind == wmma || (kind == mma && target <= Target::sm_90a);
    case Number::f32: return kind == dlops || kind == mfma;
    case Number::f64: return kind == dlops || kind == mfma || (kind == mma && from_ampere);
    case Number::tf32: return from_ampere || (kind == mfma && target == Target::gfx942);
    default:
      if (kind == dlops || is_fnuz(input) != (target == Target::gfx942)) return false;
      return chip.vendor == Vendor::nvidia ? target >= Target::sm_89
                                           : target != Target::gfx90a && target != Target::gfx1100;
  }
}

HEDDLE_FUNCTION constexpr bool has_sparse_atom(Target target, AtomKind kind) {
  return kind != AtomKind::dlops && target != Target::sm_75 && target != Target::gfx90a &&
         target != Target::gfx1100;
}

/// The fastest that takes the type as it is.
HEDDLE_FUNCTION constexpr AtomKind best_atom(Target target, Number input) {
  const AtomKind own = describe(target).matrix_atom;
  return has_atom(target, input, own)             ? own
         : has_atom(target, input, AtomKind::mma) ? AtomKind::mma
                                                  : AtomKind::dlops;
}

/// How many of AMD's square atoms make one, so that a lane reads 16 bytes along K or 8 across it.
HEDDLE_FUNCTION constexpr TileShape atom_stacking(Target target, Number input,
                                                  const AtomRequest& request) {
  const int most = 64 / request.side;
  return {request.a_k_major ? 1 : power_of_two_in(request.wave_tile.m / request.side, most),
          request.b_k_major ? 1 : power_of_two_in(request.wave_tile.n / request.side, most),
          describe(target).matrix_atom != AtomKind::mfma                         ? 1
          : input == Number::f32 || (is_byte(input) && target == Target::gfx90a) ? 4
                                                                                 : 2};
}

HEDDLE_FUNCTION constexpr TileShape atom_shape(Target target, Number input,
                                               const AtomRequest& request) {
  const TileShape stack = atom_stacking(target, input, request);
  const int per_read = per_16_bytes(input);
  if (request.sparse) return {16, request.kind == AtomKind::wgmma ? 8 : 16, 32};
  switch (request.kind) {
    case AtomKind::wgmma: return {16, 8, 2 * per_read};
    case AtomKind::mma: return {16, 16, input == Number::f64 ? 16 : 2 * per_read};
    case AtomKind::mfma:
      return {request.side * stack.m, request.side * stack.n, 64 / request.side * per_read};
    case AtomKind::wmma:
      return {16 * stack.m, 16 * stack.n,
              input == Number::u4 && target == Target::gfx1201 ? 32 : 16};
    default: return {describe(target).wave_size / 2, 32, per_read};
  }
}

}  // namespace heddle
