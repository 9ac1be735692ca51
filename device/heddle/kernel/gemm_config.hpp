// How a GEMM kernel is put together, as a plain value.
#pragma once

#include "heddle/block/atom_shape.hpp"
#include "heddle/block/coding.hpp"
#include "heddle/block/grouping.hpp"
#include "heddle/block/loader_kind.hpp"

namespace heddle {

/// Where the partial sums of a split K meet. Both add them in a fixed order.
enum class Reduction {
  workspace,  ///< in global memory, by a second kernel
  cluster,    ///< in the shared memory of a cluster of up to 8 blocks (Hopper)
};

/// The length of the vectors that the operands are read in. It must divide their pointers, strides
/// and contiguous extents.
struct Alignment {
  int a = 0;
  int b = 0;
  /// Half a vector of 16 bytes, for a narrow output that has no whole ones. One that lacks what
  /// this says is written element by element.
  int c = 0;
  constexpr bool operator==(const Alignment&) const = default;
};

/// What is left zero or automatic is chosen for the target.
struct Config {
  TileShape tile{};
  Grid waves{};  ///< those that multiply
  int stages = 0;
  Grid cluster{};  ///< blocks that share their loads (Hopper)
  AtomKind atom = AtomKind::automatic;
  LoaderKind loader = LoaderKind::automatic;  ///< `tma` brings the warp-specialised driver
  Alignment align{};
  int split = 1;  ///< the most parts that K is cut into
  Reduction reduction = Reduction::workspace;
  int blocks_per_processor = 0;  ///< how many must fit together
  int mfma_side = 16;            ///< 16 or 32
  Grouping grouping = Grouping::none;
  bool f16_sums = false;
  bool flush_subnormals = false;
  /// If set, only so many of the tile's columns are used (Hopper). Like the cluster and the number
  /// of splits it is an argument of the kernel, so that one kernel serves several widths.
  int columns = 0;
  bool tf32 = false;
  bool fast_fp8_sums = false;

  constexpr bool operator==(const Config&) const = default;
};

HEDDLE_FUNCTION constexpr bool uses_tf32(Target target, Number input, bool allowed) {
  return allowed && input == Number::f32 &&
         has_atom(target, Number::tf32, describe(target).matrix_atom);
}

/// Whether tiles of the type are always contiguous along K, since the matrix cores cannot transpose
/// it. An operand that is not is gathered by the loader, or transposed by a pre-pass.
HEDDLE_FUNCTION constexpr bool lies_along_k(Number input) {
  return bits_in(input) <= 8 || input == Number::tf32;
}

/// Whether two plain operands go together.
HEDDLE_FUNCTION constexpr bool multiplies(Number a, Number b) {
  return a == b ? a != Number::i32 && a != Number::tf32
                : is_fp8(a) && is_fp8(b) && is_fnuz(a) == is_fnuz(b);
}
HEDDLE_FUNCTION constexpr bool holds_product(Number output, Number input) {
  if (input == Number::f64 || output == Number::f32)
    return (input == Number::f64) == (output == Number::f64);
  if (bits_in(input) > 8) return output == input;
  return bits_in(output) == 16 ||
         (is_fp8(input) ? is_fp8(output) : is_byte(output) || output == Number::i32);
}

struct CodingForm {
  Coding kind = Coding::none;
  int a_block = 1;
  int b_block = 1;
  constexpr bool operator==(const CodingForm&) const = default;
};

/// What the types of a GEMM's views say.
struct GemmFormat {
  Number a = Number::f16;
  Number b = Number::f16;       ///< which chooses the atom, where the two differ
  Number output = Number::f16;  ///< of the tile that the main kernel stores
  bool a_k_major = true;
  bool b_k_major = true;
  bool strided = true;  ///< a and b have strides, one of them 1
  CodingForm coding{};
  bool windowed = false;  ///< a or b has a window, whose tensor has the strides

  constexpr bool operator==(const GemmFormat&) const = default;
};

}  // namespace heddle
