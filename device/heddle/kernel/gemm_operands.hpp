// How a config and a format bring a GEMM's operands to its atom.
#pragma once

#include "heddle/kernel/gemm_config.hpp"
#include "heddle/thread/term_layout.hpp"

namespace heddle {

/// The type that an atom is given in place of one that it lacks. For f32, that is its terms.
HEDDLE_FUNCTION constexpr Number stand_in(Target target, AtomKind atom, Number input, bool tf32) {
  if (uses_tf32(target, input, tf32) && atom != AtomKind::dlops) return Number::tf32;
  if (has_atom(target, input, atom)) return input;
  return input == Number::f32  ? Number::bf16
         : input == Number::u4 ? Number::i8
         : is_fp8(input)       ? Number::f16
                               : input;
}

HEDDLE_FUNCTION constexpr AtomKind default_atom(Target target, Number input, bool tf32) {
  // Elsewhere, six products of bf16 take longer than one of f32.
  const bool terms_pay =
      target == Target::sm_80 || target == Target::sm_90a || target == Target::sm_100;
  const Number multiplied = stand_in(target, describe(target).matrix_atom, input, tf32);
  return best_atom(target, multiplied == Number::bf16 && !terms_pay ? input : multiplied);
}

/// One operand's part of a stage.
struct OperandTile {
  Number stored = Number::f16;  ///< in global memory
  Number tiled = Number::f16;   ///< in shared memory
  int rows = 0;
  int depth = 0;
  bool k_major = true;
  int align = 1;
  DepthMap in_memory{};

  HEDDLE_FUNCTION constexpr int bytes() const { return rows * depth * bits_in(tiled) / 8; }
  HEDDLE_FUNCTION constexpr bool converted() const { return stored != tiled; }
  /// The copy engine can round to tf32.
  HEDDLE_FUNCTION constexpr bool suits_tma() const { return !converted() || tiled == Number::tf32; }
  HEDDLE_FUNCTION constexpr int widest() const {
    return lesser(per_16_bytes(stored), per_16_bytes(tiled));
  }
  HEDDLE_FUNCTION constexpr int vector_bits() const { return align * bits_in(stored); }
};

struct GemmOperands {
  Config config;
  Target target = Target::sm_90a;
  GemmFormat format;

  HEDDLE_FUNCTION constexpr bool is(Coding kind) const { return format.coding.kind == kind; }

  /// The type of the atom's operand B. Nibbles reach a tile only in whole words.
  HEDDLE_FUNCTION constexpr Number multiplied() const {
    if (format.b == Number::u4 && lesser(config.align.a, config.align.b) < 8) return Number::i8;
    return stand_in(target, config.atom, format.b, config.tf32);
  }
  HEDDLE_FUNCTION constexpr Number multiplied_a() const {
    return is_fp8(multiplied()) ? format.a : multiplied();
  }
  HEDDLE_FUNCTION constexpr Number sum() const { return sum_of(format.b); }

  HEDDLE_FUNCTION constexpr bool in_terms() const {
    return is(Coding::terms) || (format.b == Number::f32 && multiplied() == Number::bf16);
  }
  /// NVIDIA's sums of fp8 keep 14 bits.
  HEDDLE_FUNCTION constexpr bool promotes() const {
    return in_terms() || is(Coding::block_scales) ||
           (is_fp8(multiplied()) && describe(target).vendor == Vendor::nvidia &&
            !config.fast_fp8_sums);
  }
  /// Whether a stays u4 until a wave reads it.
  HEDDLE_FUNCTION constexpr bool unpacks_a() const {
    return format.a == Number::u4 && format.b != Number::u4 && config.align.a >= 8;
  }
  /// Whether a stays f32 until a wave reads it, while b comes in terms.
  HEDDLE_FUNCTION constexpr bool splits_a() const {
    return is(Coding::terms) && format.a == Number::f32;
  }
  HEDDLE_FUNCTION constexpr bool has_side_tile() const {
    return is(Coding::group_scales) || is(Coding::sparse);
  }
  /// Whether the atom takes the tiles as they are, straight into the sums.
  HEDDLE_FUNCTION constexpr bool plain() const {
    return !promotes() && !unpacks_a() && !has_side_tile();
  }

  HEDDLE_FUNCTION constexpr OperandTile b() const {
    return {format.b,
            multiplied(),
            config.tile.n,
            config.tile.k * (in_terms() ? term_count : 1),
            format.b_k_major,
            config.align.b,
            is(Coding::terms) ? DepthMap{term_run, term_count * term_run} : DepthMap{}};
  }
  HEDDLE_FUNCTION constexpr OperandTile a() const {
    if (splits_a())
      return {format.a, format.a, config.tile.m, config.tile.k, format.a_k_major, config.align.a};
    const OperandTile other = b();
    return {format.a,
            unpacks_a() ? Number::u4 : multiplied_a(),
            config.tile.m,
            other.depth / (is(Coding::sparse) ? 2 : 1),
            format.a_k_major,
            config.align.a,
            is(Coding::sparse)         ? DepthMap{4, 2}
            : is(Coding::group_scales) ? DepthMap{dealt_depth, dealt_depth}
                                       : other.in_memory};
  }
  /// Of a, in words.
  HEDDLE_FUNCTION constexpr OperandTile side() const {
    const int block = format.coding.a_block;
    return {Number::i32, Number::i32, config.tile.m, has_side_tile() ? config.tile.k / block : 0,
            false,       1,           {block, 1}};
  }

  /// What the format needs a tile's depth to be a multiple of.
  HEDDLE_FUNCTION constexpr int depth_unit() const {
    if (in_terms()) return term_run;
    if (has_side_tile()) return format.coding.a_block;
    return format.a == Number::u4 ? 32 : 1;
  }
};

}  // namespace heddle
