// How a GEMM kernel is put together, as a plain value.
#pragma once

#include "heddle/block/atom_shape.hpp"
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

  constexpr bool operator==(const Config&) const = default;
};

/// Whether tiles of the type are always contiguous along K, since the matrix cores cannot transpose
/// it. An operand that is not is gathered by the loader, or transposed by a pre-pass.
HEDDLE_FUNCTION constexpr bool lies_along_k(Number input) { return is_byte(input); }

/// What the types of a GEMM's views say.
struct GemmFormat {
  Number input = Number::f16;
  Number output = Number::f16;  ///< of the tile that the main kernel stores
  bool a_k_major = true;
  bool b_k_major = true;
  bool strided = true;  ///< a and b have strides, one of them 1

  constexpr bool operator==(const GemmFormat&) const = default;
};

}  // namespace heddle
