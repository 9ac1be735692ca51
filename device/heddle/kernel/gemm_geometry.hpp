// What follows from a config: threads, registers and the layout of shared memory. The kernel, the
// device op and the planner all take it from here.
#pragma once

#include "heddle/kernel/gemm_operands.hpp"

namespace heddle {

struct GemmGeometry : GemmOperands {
  HEDDLE_FUNCTION constexpr bool specialised() const { return config.loader == LoaderKind::tma; }
  HEDDLE_FUNCTION constexpr bool splits_in_cluster() const {
    return config.split > 1 && config.reduction == Reduction::cluster;
  }
  HEDDLE_FUNCTION constexpr bool splits_in_workspace() const {
    return config.split > 1 && !splits_in_cluster();
  }

  /// Each short vector then takes registers on its way, so a tile has no more of them than one of
  /// f16.
  HEDDLE_FUNCTION constexpr bool gathers_bytes() const {
    return bits_in(format.b) <= 8 && !specialised() &&
           lesser(a().vector_bits(), b().vector_bits()) < 32;
  }
  /// The depth of a tile that has about as many bytes as one of f16 with this depth.
  HEDDLE_FUNCTION constexpr int depth_like(int of_f16) const {
    const int bits = gathers_bytes() ? 16 : bits_in(multiplied()) * (in_terms() ? term_count : 1);
    return round_up(of_f16 * 16 / bits, greater(depth_unit(), atom().k));
  }

  HEDDLE_FUNCTION constexpr int columns() const {
    return config.columns == 0 ? config.tile.n : config.columns;
  }
  /// How many values of `columns`, 16 apart, the kernel serves.
  HEDDLE_FUNCTION constexpr int widths() const {
    return config.columns == 0 ? 1 : lesser(config.tile.n / 16, 4);
  }
  HEDDLE_FUNCTION constexpr bool can_narrow() const {
    return specialised() && config.atom == AtomKind::wgmma && format.b_k_major &&
           config.waves.n == 1 && config.tile.n % 16 == 0 && format.coding.b_block == 1;
  }

  HEDDLE_FUNCTION constexpr Grid wave_tile() const {
    return {config.tile.m / greater(config.waves.m, 1), config.tile.n / greater(config.waves.n, 1)};
  }
  HEDDLE_FUNCTION constexpr AtomRequest atom_request() const {
    return {config.atom,
            config.atom == AtomKind::mfma ? config.mfma_side : 16,
            format.a_k_major,
            format.b_k_major,
            wave_tile(),
            config.f16_sums && format.a == Number::f16 && is(Coding::none),
            config.flush_subnormals || in_terms(),
            is(Coding::sparse) && has_sparse_atom(target, config.atom)};
  }
  HEDDLE_FUNCTION constexpr TileShape atom() const {
    return atom_shape(target, multiplied(), atom_request());
  }

  // ---- Threads and registers

  HEDDLE_FUNCTION constexpr int multiplier_threads() const {
    return config.waves.count() * describe(target).wave_size;
  }
  HEDDLE_FUNCTION constexpr int sums_per_thread() const {
    return wave_tile().count() / describe(target).wave_size;
  }
  /// The registers of those, and of the short sums and operands that only some formats have.
  HEDDLE_FUNCTION constexpr int sum_registers() const {
    const int sums = sums_per_thread() * bytes_of(sum()) / 4;
    if (config.atom != AtomKind::wgmma) return promotes() ? 2 * sums : sums;
    if (promotes())
      return sums + wave_tile().n / 2 + (is(Coding::block_scales) ? 8 : splits_a() ? 24 : 0);
    const int instructions = wave_tile().m / 16 * config.tile.k / atom().k;
    return sums + instructions * (unpacks_a() ? 4 : is(Coding::sparse) ? 1 : 0);
  }
  /// The loader is then a whole warpgroup, which hands most of its registers to the others.
  HEDDLE_FUNCTION constexpr bool moves_registers() const {
    return specialised() && config.blocks_per_processor == 1 && config.waves.count() >= 8 &&
           config.waves.count() % 4 == 0;
  }
  HEDDLE_FUNCTION constexpr int threads() const {
    return multiplier_threads() + (moves_registers() ? 128 : specialised() ? 32 : 0);
  }

  static constexpr int loader_registers = 40;
  /// What a multiplying thread may use. A quarter of the waves share each of four register files.
  HEDDLE_FUNCTION constexpr int registers() const {
    const int waves_per_file =
        ceil_div(threads() / describe(target).wave_size * config.blocks_per_processor, 4);
    const int even_share = 512 / waves_per_file / 8 * 8;
    if (describe(target).vendor == Vendor::amd)
      return describe(target).wave_size == 64 ? even_share : lesser(2 * even_share, 256);
    if (!moves_registers()) return lesser(even_share, 255);
    return (even_share * waves_per_file - loader_registers) / (waves_per_file - 1) / 8 * 8;
  }
  /// About what it needs: its sums, the operands and addresses, and the vectors that it holds on
  /// their way to shared memory, each with an offset or a pointer.
  HEDDLE_FUNCTION constexpr int registers_needed() const {
    int needed = sum_registers() + (config.atom == AtomKind::wgmma ? 32 : 56);
    if (sum() == Number::f64) needed += 32;
    // RDNA3's operands are twice as large, and transposing one needs a second copy.
    if (target == Target::gfx1100 && config.atom == AtomKind::wmma)
      needed += 40 * (int{!format.a_k_major} + int{!format.b_k_major});
    // A block that goes on to other tiles keeps its place among the groups.
    if (!specialised() && config.grouping == Grouping::m) needed += 40;
    if (describe(target).vendor == Vendor::amd && config.atom == AtomKind::dlops) needed += 32;
    for (int operand = 0; operand < 2 && !specialised(); ++operand) {
      const OperandTile tile = operand == 0 ? a() : b();
      const int bits = tile.vector_bits();
      // A window's walk keeps an offset and its positions for each row.
      if (format.windowed && bits > 0)
        needed += (tile.k_major ? 2 : 1) *
                  ceil_div(tile.rows * tile.in_memory(config.tile.k), tile.align * threads());
      if (bits <= 0 || (describe(target).async_copy && bits >= 32 && !tile.converted())) continue;
      needed += ceil_div(tile.rows * tile.in_memory(config.tile.k), tile.align * threads()) *
                (ceil_div(bits, 32) + (config.loader == LoaderKind::buffer ? 1 : 2));
    }
    return needed;
  }
  /// Whether a tile of the output fits the registers beside the sums.
  HEDDLE_FUNCTION constexpr bool holds_output() const {
    const int held = sums_per_thread() * bytes_of(format.output) / 4;
    return !splits_in_cluster() && sum_registers() + held + 40 <= registers();
  }
  /// Whether a finished tile waits there, to be stored while the next is multiplied.
  HEDDLE_FUNCTION constexpr bool overlaps_epilogue() const {
    return specialised() && config.atom == AtomKind::wgmma && holds_output();
  }

  // ---- Shared memory: the ring, the output's tiles, the barriers

  HEDDLE_FUNCTION constexpr int stage_bytes() const {
    constexpr int unit = tile_alignment;
    return round_up(a().bytes(), unit) + round_up(b().bytes(), unit) +
           round_up(side().bytes(), unit);
  }
  HEDDLE_FUNCTION constexpr int ring_bytes() const { return config.stages * stage_bytes(); }
  HEDDLE_FUNCTION constexpr int store_length() const {
    return config.align.c > 0 && !splits_in_workspace() ? config.align.c
                                                        : per_16_bytes(format.output);
  }
  /// A wave stores its part of a tile in so many pieces.
  HEDDLE_FUNCTION constexpr int pieces() const {
    return wave_tile().m / atom().m *
           ceil_div(wave_tile().n, piece_width(wave_tile().n, atom().n, bytes_of(format.output)));
  }
  HEDDLE_FUNCTION constexpr int output_bytes() const {
    if (splits_in_cluster())
      return round_up(config.tile.m * config.tile.n * bytes_of(sum()), int{tile_alignment});
    const int element = bytes_of(format.output);
    const int piece = atom().m * piece_width(wave_tile().n, atom().n, element) * element;
    return config.waves.count() * round_up(piece, int{tile_alignment});
  }
  /// The output reuses the ring unless the next tile's loads are under way by then.
  HEDDLE_FUNCTION constexpr int output_offset() const {
    return specialised() && !splits_in_cluster() ? ring_bytes() : 0;
  }
  HEDDLE_FUNCTION constexpr int barrier_offset() const {
    return greater(ring_bytes(), output_offset() + output_bytes());
  }
  HEDDLE_FUNCTION constexpr int shared_bytes() const {
    return barrier_offset() + (specialised() ? 16 * config.stages : 0);
  }
  /// NVIDIA's driver keeps 1 KiB for each block; the table's figure allows for one block's.
  HEDDLE_FUNCTION constexpr int shared_budget() const {
    const int reserved = describe(target).async_copy ? 1024 : 0;
    return (describe(target).shared_bytes() + reserved) / config.blocks_per_processor - reserved;
  }
};

}  // namespace heddle
