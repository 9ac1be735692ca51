// The sums of one product as operand A of the next.
#pragma once

#include "heddle/block/block_gemm.hpp"

namespace heddle {

template <class Gemm>
class HeldOperand;

/// Where the atom's sums lie in the lanes as its operand does, they stay in their registers.
/// Elsewhere each wave passes its own rows through `Room`.
template <class Atom, TileShape Shape, Grid Waves>
class HeldOperand<BlockGemm<Atom, Shape, Waves>> {
  static_assert(Waves.n == 1, "heddle: to multiply sums again, put all waves along M");
  using Gemm = BlockGemm<Atom, Shape, Waves>;
  using Input = typename Atom::Input;
  static constexpr bool in_place =
      sizeof(Input) == 2 && (Atom::kind == AtomKind::mma || Atom::kind == AtomKind::wgmma);
  static constexpr int rows = Gemm::Sums::rows, steps = Shape.k / Atom::k, per_step = 8;

 public:
  static constexpr bool held = true;
  /// It lies in shared memory.
  using Room = Choose<in_place, char, typename Gemm::template TileA<true>>;

  HEDDLE_DEVICE explicit HeldOperand(Room& room) : room_(room) {}

  /// Rounds `sums` to the atom's input type. An earlier multiply must have been waited for.
  template <class T, class From>
  HEDDLE_DEVICE void set([[maybe_unused]] int wave,
                         const Fragment<T, From, Shape.m, Shape.k, Waves.m, 1>& sums) {
    static_assert(From::kind == Atom::kind && From::m == Atom::m,
                  "heddle: both products need atoms of one kind and height");
    if constexpr (in_place) {
      HEDDLE_UNROLL
      for (int i = 0; i < rows * steps; ++i) {
        values_[i] =
            convert<Input>(sums.values[i / steps].template part<per_step>(i % steps * per_step));
        if constexpr (Gemm::asynchronous) nvidia::pin_registers(values_[i]);
      }
    } else {
      arch::wave_sync();
      using ByColumn = MatrixTile<Input, dim::M, dim::N, Shape.m, Shape.k, true>;
      sums.write(wave, reinterpret_cast<ByColumn&>(room_));
      arch::wave_sync();
    }
  }

  template <class>
  HEDDLE_DEVICE auto read([[maybe_unused]] int wave_row, int row, int k) const {
    if constexpr (in_place) {
      const auto& operand = values_[row / (Waves.m * Atom::m) * steps + k / Atom::k];
      return pick<Gemm::asynchronous>(&operand, operand);
    } else {
      return read_operand<Atom, dim::M>(room_, wave_row, row, k);
    }
  }

 private:
  Room& room_;
  Vec<Input, per_step> values_[in_place ? rows * steps : 1];
};

}  // namespace heddle
