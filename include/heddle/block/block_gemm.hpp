// The blockwise GEMM: a block's waves multiply two tiles of shared memory into a fragment.
#pragma once

#include "heddle/block/atom_choice.hpp"
#include "heddle/block/fragment.hpp"
#include "heddle/block/swizzled_tile.hpp"

namespace heddle {

/// Where a product starts in tiles that are larger than its shape.
struct TileOrigin {
  int m = 0;
  int a_k = 0;
  int b_k = 0;
};

/// With wgmma, `Widths` above 1 lets each multiply take the first Shape.n, Shape.n - 16, ...
/// columns.
template <class Atom, TileShape Shape, Grid Waves, int Widths = 1>
class BlockGemm {
 public:
  using Input = typename Atom::Input;
  using Sums = Fragment<typename Atom::Sum, Atom, Shape.m, Shape.n, Waves.m, Waves.n>;
  template <bool KMajor>
  using TileA = MatrixTile<Input, dim::M, dim::K, Shape.m, Shape.k, KMajor>;
  template <bool KMajor>
  using TileB = MatrixTile<Input, dim::N, dim::K, Shape.n, Shape.k, KMajor>;

  static constexpr int threads = Waves.count() * wave_size;
  /// Whether `multiply` returns while the tiles are still being read, if both are plain.
  static constexpr bool asynchronous = Atom::kind == AtomKind::wgmma;

  static_assert(Shape.m % (Waves.m * Atom::m) == 0 && Shape.n % (Waves.n * Atom::n) == 0 &&
                    Shape.k % Atom::k == 0,
                "heddle: the tile must be a whole number of atoms for each wave");
  static_assert(!asynchronous || Waves.m % 4 == 0, "heddle: wgmma needs waves along M in fours");

  /// Readies sums for a `fresh` multiply. wgmma overwrites them, which saves zeroing them.
  HEDDLE_DEVICE static void start([[maybe_unused]] Sums& sums) {
    if constexpr (!asynchronous) sums = {};
  }

  /// Calls `body` with the narrowest width that has `columns`, as a constant for `multiply`.
  template <int Width = Shape.n, class Body>
  HEDDLE_DEVICE static void with_width([[maybe_unused]] int columns, Body body) {
    if constexpr (Width > Shape.n - 16 * (Widths - 1)) {
      if (columns <= Width - 16) return with_width<Width - 16>(columns, body);
    }
    body(Int<Width>{});
  }

  /// sums += a b. If `fresh`, the sums come straight from `start`.
  template <int Width = Shape.n, class A, class B>
  HEDDLE_DEVICE static void multiply(int wave, Sums& sums, A& a, B& b,
                                     [[maybe_unused]] bool fresh = false, TileOrigin origin = {}) {
    if constexpr (asynchronous) {
      issue<Width>(wave, sums, a, b, fresh, origin);
    } else if constexpr (Atom::kind == AtomKind::dlops) {
      // Unrolled whole, the FMAs would not fit the instruction cache. Two steps of bf16, which is
      // unpacked first, would not fit the registers.
      constexpr bool in_pairs = Shape.k % (2 * Atom::k) == 0 && !Same<Input, bf16>;
      constexpr int stretch = in_pairs ? 2 * Atom::k : Atom::k;
      HEDDLE_NO_UNROLL
      for (int k = 0; k < Shape.k; k += stretch) {
        multiply_in_parts<stretch>(wave, sums, a, b, [](int, int) {},
                                   {origin.m, origin.a_k + k, origin.b_k + k});
      }
    } else {
      multiply_in_parts(wave, sums, a, b, [](int, int) {}, origin);
    }
  }

  /// The same in parts, with a call of `between(part, parts)` before each, for an atom that
  /// multiplies registers. A part is one column of atoms. Its operand is read while the column
  /// before is multiplied.
  template <int Depth = Shape.k, class A, class B, class Between>
  HEDDLE_DEVICE static void multiply_in_parts(int wave, Sums& sums, A& a, B& b, Between between,
                                              TileOrigin origin = {}) {
    using dim::M, dim::N;
    constexpr int parts = Depth / Atom::k * Sums::columns;
    const auto read_a = [&](int row, int k) HEDDLE_INLINE {
      return read_operand<Atom, M>(a, Sums::first_m(wave, 0), origin.m + Sums::first_m(0, row),
                                   origin.a_k + k);
    };
    const auto read_b = [&](int part) HEDDLE_INLINE {
      return read_operand<Atom, N>(b, Sums::first_n(wave, 0),
                                   Sums::first_n(0, part % Sums::columns),
                                   origin.b_k + part / Sums::columns * Atom::k);
    };
    decltype(read_a(0, 0)) left[Sums::rows];
    auto next = read_b(0);
    HEDDLE_UNROLL
    for (int k = 0; k < Depth; k += Atom::k) {
      HEDDLE_UNROLL
      for (int row = 0; row < Sums::rows; ++row) left[row] = read_a(row, k);
      HEDDLE_UNROLL
      for (int column = 0; column < Sums::columns; ++column) {
        const int part = k / Atom::k * Sums::columns + column;
        const auto right = next;
        if (part + 1 < parts) next = read_b(part + 1);
        between(part, parts);
        arch::keep_order();
        HEDDLE_UNROLL
        for (int row = 0; row < Sums::rows; ++row) {
          auto atom = sums.atom(row, column);
          Atom::multiply(atom, left[row], right);
          sums.set_atom(row, column, atom);
        }
        arch::keep_order();
      }
    }
  }

  /// Waits until all but the last `Pending` multiplies are done with their tiles and sums.
  template <int Pending = 0>
  HEDDLE_DEVICE static void wait([[maybe_unused]] Sums& sums) {
    if constexpr (asynchronous) {
      nvidia::wgmma_wait<Pending>();
      if constexpr (Pending == 0) pin(sums);
    }
  }
  /// Waits for `sums`, while the `Later` multiplies that followed, into other sums, go on.
  template <int Later>
  HEDDLE_DEVICE static void wait_ahead_of(Sums& sums) {
    wait<Later>(sums);
    if constexpr (asynchronous) pin(sums);
  }

  /// Each thread that wrote to the tiles calls this before the barrier that precedes `multiply`.
  HEDDLE_DEVICE static void publish_tiles() {
    if constexpr (asynchronous) nvidia::async_proxy_fence();
  }

  /// Each thread calls this before it lets TMA overwrite the tiles. Its loads from them may still
  /// be under way, unless they fed a wgmma that it has waited for.
  HEDDLE_DEVICE static void end_reads() {
    if constexpr (!asynchronous) nvidia::async_proxy_fence();
  }

 private:
  /// A coded `a` passes through registers, a few instructions' worth while the last few run.
  template <int Width, class A, class B>
  HEDDLE_DEVICE static void issue(int wave, Sums& sums, A& a, B& b, bool fresh, TileOrigin origin) {
    constexpr int steps = Shape.k / Atom::k,
                  ahead = plain<A> || held<A> ? steps : power_of_two_in(steps, 4);
    const u64 right = describe_at<dim::N>(b, Sums::first_n(wave, 0));
    decltype(operand_a(wave, a, 0, 0)) left[steps][Sums::rows];
    pin(sums);
    HEDDLE_UNROLL
    for (int first = 0; first < steps; first += ahead) {
      HEDDLE_UNROLL
      for (int i = first * Sums::rows; i < (first + ahead) * Sums::rows; ++i) {
        const int step = i / Sums::rows, row = i % Sums::rows;
        left[step][row] =
            operand_a(wave, a, origin.m + Sums::first_m(0, row), origin.a_k + step * Atom::k);
      }
      HEDDLE_UNROLL
      for (int i = first * Sums::rows; i < (first + ahead) * Sums::rows; ++i)
        pin_operand(left[i / Sums::rows][i % Sums::rows]);
      nvidia::wgmma_fence();
      HEDDLE_UNROLL
      for (int i = first * Sums::rows; i < (first + ahead) * Sums::rows; ++i) {
        const int step = i / Sums::rows, row = i % Sums::rows;
        nvidia::wgmma<Input, Width / Waves.n, transposed<A>, transposed<B>, typename B::Element>(
            sums.values[row], registers_of<A>(left[step][row]),
            Atom::advance(right, byte_offset<dim::N, B>(0, origin.b_k + step * Atom::k)),
            !fresh || step > 0);
      }
    }
    nvidia::wgmma_commit();
    if constexpr (!plain<A> && !held<A>) wait(sums);
  }

  template <class A>
  static constexpr bool plain = requires { typename A::Element; };
  /// It gives pointers to pinned registers, which stay as they are until the caller waits.
  template <class A>
  static constexpr bool held = requires { A::held; };
  template <class A>
  static constexpr bool transposed = requires { requires !Same<typename A::Across, dim::K>; };

  template <class A>
  HEDDLE_DEVICE static auto operand_a(int wave, A& a, int row, int k) {
    if constexpr (plain<A>) {
      return Atom::advance(describe_at<dim::M>(a, Sums::first_m(wave & ~3, 0)),
                           byte_offset<dim::M, A>(row, k));
    } else if constexpr (SparseAtom<Atom>) {
      return nvidia::SparseOperand{operand_a(wave, a.kept, row, k / 2),
                                   a.template metadata<Atom>(Sums::first_m(wave, 0), row, k)};
    } else {
      return a.template read<Atom>(Sums::first_m(wave, 0), row, k);
    }
  }

  template <class A, class Operand>
  HEDDLE_DEVICE static const auto& registers_of(const Operand& operand) {
    return *pick<held<A>>(operand, &operand);
  }

  template <class Operand>
  HEDDLE_DEVICE static void pin_operand([[maybe_unused]] Operand& operand) {
    if constexpr (Same<Operand, nvidia::SparseOperand>) {
      Vec<u32, 1> metadata{{operand.metadata}};
      nvidia::pin_registers(metadata);
      operand.metadata = metadata[0];
    } else if constexpr (requires { operand.words; }) {
      nvidia::pin_registers(operand);
    }
  }

  /// For a corner in the first row of a swizzle's period, where it moves nothing.
  template <class Row, class TileType>
  HEDDLE_DEVICE static int byte_offset(int row, int k) {
    return typename TileType::Layout{}.offset(at<Row, dim::K>(row, k)) * int{sizeof(Input)};
  }
  template <class Row, class TileType>
  HEDDLE_DEVICE static u64 describe_at(TileType& tile, int row) {
    const u64 whole =
        Atom::template describe_tile<TileType::span, TileType::slab_bytes, !transposed<TileType>>(
            &tile);
    return Atom::advance(whole, byte_offset<Row, TileType>(row, 0));
  }

  HEDDLE_DEVICE static void pin(Sums& sums) {
    HEDDLE_UNROLL
    for (int row = 0; row < Sums::rows; ++row) nvidia::pin_registers(sums.values[row]);
  }
};

}  // namespace heddle
