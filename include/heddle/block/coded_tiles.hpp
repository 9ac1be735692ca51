// Tiles of operand A that are decoded on their way from shared memory to a wave's registers. Each
// has `read<Atom>(wave_row, row, k)`, which gives what `read_operand` does.
#pragma once

#include "heddle/block/coding.hpp"
#include "heddle/block/lane_copy.hpp"
#include "heddle/thread/convert.hpp"

namespace heddle {

namespace detail {
/// Where one of a lane's values lies, as the lane's part and a constant part of each index.
struct OwnPlace {
  int m, k, dm, dk;
};
template <class Lanes>
HEDDLE_DEVICE OwnPlace own_place(int wave_row, int row, int k, int value) {
  return {wave_row + place_of<dim::M, Lanes>(lane_index(), 0),
          place_of<dim::K, Lanes>(lane_index(), 0), row + place_of<dim::M, Lanes>(0, value),
          k + place_of<dim::K, Lanes>(0, value)};
}

template <class Atom>
using LanesOfA = decltype(operand_lanes<Atom, dim::M>());
}  // namespace detail

/// u4 as i8.
template <class Nibbles>
struct WidenedTile {
  Nibbles& nibbles;

  template <class Atom>
  HEDDLE_DEVICE auto read(int wave_row, int row, int k) const {
    using Lanes = detail::LanesOfA<Atom>;
    constexpr int run = detail::run_in<Lanes, Nibbles>.length;
    Vec<i8, values_of<Lanes>> values;
    HEDDLE_UNROLL
    for (int i = 0; i < values.size; i += run) {
      const detail::OwnPlace at = detail::own_place<Lanes>(wave_row, row, k, i);
      values.set_part(
          i, convert<i8>(Shared::load<Vec<u4, run>>(nibbles.address(at.k, at.m, at.dk, at.dm))));
    }
    return values;
  }
};

/// Coding::group_scales, as f16 or bf16.
template <class Nibbles, class Side>
struct ScaledTile {
  Nibbles& nibbles;
  Side& side;

  template <class Atom>
  HEDDLE_DEVICE auto read(int wave_row, int row, int k) const {
    using Lanes = detail::LanesOfA<Atom>;
    using Pair = Vec<typename Atom::Input, 2>;
    constexpr bool is_f16 = Same<typename Atom::Input, f16>;
    constexpr int group = Nibbles::width / Side::height;
    Vec<typename Atom::Input, values_of<Lanes>> values;
    HEDDLE_UNROLL
    for (int i = 0; i < values.size; i += 2) {
      const detail::OwnPlace at = detail::own_place<Lanes>(wave_row, row, k, i);
      const u32 word = Shared::load<u32>(
          nibbles.address((at.k & 7) * 4, at.m, (at.dk & -dealt_depth) + (at.dk & 7) * 4, at.dm));
      // A nibble in the mantissa of these numbers adds its value to them: 1024, 64 and, in bf16,
      // 128. The second takes it four bits higher, which saves every other shift.
      const int higher = is_f16 ? at.dk >> 3 & 1 : 0;
      const u32 offset = !is_f16 ? 0x43004300 : higher == 0 ? 0x64006400 : 0x54005400;
      const u32 pair = arch::mask_and_set(word >> (((at.k >> 3) + (at.dk >> 3 & 3) - higher) * 4),
                                          0x000f000fU << (4 * higher), offset);
      const u32 facts = Shared::load<u32>(side.address(at.m, 0, at.dm, at.dk / group));
      const Pair zero = arch::subtract(Pair{{arch::permute_bytes(facts, 0, 0x3232)}},
                                       Pair{{offset | 0x80008000}});
      values.set_part(i, arch::multiply(arch::subtract(Pair{{pair}}, zero),
                                        Pair{{arch::permute_bytes(facts, 0, 0x1010)}}));
    }
    return values;
  }
};

/// Coding::sparse: compressed for a 2:4 atom, and with its zeros put back for any other.
template <class Kept, class Side>
struct SparseTile {
  Kept& kept;
  Side& side;

  template <class Atom>
  HEDDLE_DEVICE u32 metadata(int wave_row, int row, int k) const {
    const u32 word = Atom::metadata(lane_index(), [&](int m, int dm) HEDDLE_INLINE {
      return Shared::load<u32>(side.address(wave_row + m, 0, row + dm, k / 32));
    });
    // Outside the matrix it is zero, which names one position twice. No valid nibble changes.
    return word | (~word >> 1 & 0x44444444);
  }

  template <class Atom>
  HEDDLE_DEVICE auto read(int wave_row, int row, int k) const {
    if constexpr (SparseAtom<Atom>) {
      const auto values = read_operand<Atom, dim::M>(kept, wave_row, row, k / 2);
      return Compressed<WithoutConst<decltype(values)>>{values, metadata<Atom>(wave_row, row, k)};
    } else {
      using Lanes = detail::LanesOfA<Atom>;
      Vec<typename Kept::Element, values_of<Lanes>> values;
      HEDDLE_UNROLL
      for (int i = 0; i < values.size; i += 2) {
        const detail::OwnPlace at = detail::own_place<Lanes>(wave_row, row, k, i);
        const u32 pair =
            Shared::load<u32>(kept.address(at.k >> 2 << 1, at.m, at.dk >> 2 << 1, at.dm));
        const u32 places =
            Shared::load<u32>(side.address(at.m, 0, at.dm, at.dk >> 5)) >> ((at.k + at.dk) & 28);
        const auto placed = [&](u32 value, u32 place) {
          return (place & 2) == ((at.k + at.dk) & 2U) ? value << ((place & 1) * 16) : 0;
        };
        values.words[i / 2] = placed(pair & 0xffff, places) | placed(pair >> 16, places >> 2);
      }
      return values;
    }
  }
};

}  // namespace heddle
