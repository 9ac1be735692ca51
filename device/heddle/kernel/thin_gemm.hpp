// A GEMM too thin or too small to fill tiles. Threads multiply patches straight from global memory.
#pragma once

#include "heddle/block/copy_walk.hpp"
#include "heddle/block/partition.hpp"
#include "heddle/kernel/split_reduction.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/dlops_gemm.hpp"

namespace heddle {

/// A thread's patches of one operand, from `first` on along K, in vectors of `Length`. With strides
/// it keeps a pointer for each row, and reads the last row again in place of those past it.
template <class V, class Row, int Rows, int Depth, int Length>
class PatchReader {
  using K = dim::K;
  static constexpr bool k_major = !Same<typename V::Layout::Unit, Row>, strided = V::Layout::linear;
  static constexpr int width = k_major ? Depth : Rows, height = k_major ? Rows : Depth;
  using X = Choose<k_major, K, Row>;
  using Y = Choose<k_major, Row, K>;
  using Share = Partition<1, width, height, Length>;
  using Vector = Vec<typename V::Element, Length>;

 public:
  using Layout = decltype(packed<Y, X>(Int<height>{}, Int<width>{}));
  using Patch = Vec<typename V::Element, Rows * Depth>;

  HEDDLE_DEVICE PatchReader(const V& source, const Work& work, int first, bool prefetches)
      : source_(source),
        walk_(source, work, at<Row, K>(0_c, first)),
        k_(work.k + first),
        end_(work.k + work.depth) {
    constexpr int each = k_major ? 1 : Length;
    const int corner = get<Row>(index_in<V>(work.corner)),
              last = (Same<Row, dim::M> ? work.rows : work.columns) - each;
    HEDDLE_UNROLL
    for (int row = 0; strided && row < Rows; row += each) {
      const auto index = index_in<V>(work.corner, at<Row>(corner + lesser(row, last)));
      rows_[row] = arch::settled(source.address(source.descriptor().offset(index)));
      // L2 may take it while an earlier kernel still writes it.
      if constexpr (describe(build_target).tma) {
        if (prefetches && k_ < end_) nvidia::prefetch_line(rows_[row] + along(k_), false);
      }
    }
  }

  HEDDLE_DEVICE Patch read_and_advance(int depth) {
    Patch patch{};
    HEDDLE_UNROLL
    for (int pass = 0; pass < Share::passes; ++pass) {
      const auto step = at<X, Y>(Share::dx(pass), Share::dy(pass));
      const auto place = walk_.place(pass);
      const auto* from = strided ? rows_[get<Row>(step)] + along(k_) + along(get<K>(step))
                                 : source_.address(place.offset());
      const bool wanted = strided ? k_ + get<K>(step) < end_ : place.backed();
      patch.set_part(pass * Length, wanted ? Global::load<Vector>(from) : Vector{});
    }
    walk_.advance(depth);
    k_ += depth;
    return patch;
  }

 private:
  HEDDLE_DEVICE i64 along(int k) const {
    return source_.descriptor().offset(index_in<V>({}, at<K>(k)));
  }

  V source_;
  Choose<strided, CursorWalk<V, Share, X, Y, Row>, WindowWalk<V, Share, X, Y, Row>> walk_;
  int k_, end_;
  const typename V::Element* rows_[Rows] = {};
};

/// The members of a team take turns along K. Each has `InFlight` patches under way.
template <TileShape Patch, int InFlight, Alignment Align, MatrixForm A, MatrixForm B, MatrixForm C,
          EpilogueForm Form, class Functor = void>
struct ThinGemm {
  using Arguments = Choose<has_windows(A, B, C, Form), WithWindows<ThinArguments>, ThinArguments>;
  using Sum = TypeOf<sum_of(A.number)>;
  static constexpr int threads = TeamLaunch::threads, min_blocks = 4;
  static constexpr bool row_major = C.unit != UnitStride::row;
  static constexpr int lines = row_major ? Patch.m : Patch.n, length = Patch.m * Patch.n / lines;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    using dim::M, dim::N, dim::K;
    using Sums = decltype(packed<Choose<row_major, M, N>, Choose<row_major, N, M>>(Int<lines>{},
                                                                                   Int<length>{}));
    const auto& windows = windows_of(arguments);
    auto a = view_of<A, M, K>(arguments.a, windows.a);
    auto b = view_of<B, N, K>(arguments.b, windows.b);
    const auto c = view_of<C, M, N>(arguments.c, windows.c);
    const auto epilogue = epilogue_of<Form, Functor>(arguments.epilogue, c, windows.residual);
    using Left = PatchReader<decltype(a), M, Patch.m, Patch.k, Align.a>;
    using Right = PatchReader<decltype(b), N, Patch.n, Patch.k, Align.b>;
    const auto share = [&](Work work, int, int member) HEDDLE_INLINE {
      const int first = member * Patch.k, turn = Patch.k << arguments.launch.team_bits;
      work.k = arguments.launch.splits > 1 ? work.corner.batch2 * arguments.split_depth : 0;
      work.depth = lesser(arguments.k - work.k, arguments.split_depth);
      Left left(a, work, first, work.corner.n == 0);
      Right right(b, work, first, work.corner.m == 0);
      Vec<Sum, lines * length> sums{};
      arch::wait_for_earlier_kernels();
      if constexpr (Prefetches<decltype(epilogue)>) epilogue.prefetch(work.corner);
      HEDDLE_NO_UNROLL
      for (int k = first; k < work.depth; k += InFlight * turn) {
        typename Left::Patch of_a[InFlight];
        typename Right::Patch of_b[InFlight];
        HEDDLE_UNROLL
        for (int i = 0; i < InFlight; ++i)
          of_a[i] = left.read_and_advance(turn), of_b[i] = right.read_and_advance(turn);
        HEDDLE_UNROLL
        for (int i = 0; i < InFlight; ++i) {
          dlops::matrix_gemm<M, N, K>(
              view<Local>(convert<Sum>(of_a[i]).words, typename Left::Layout{}),
              view<Local>(convert<Sum>(of_b[i]).words, typename Right::Layout{}),
              view<Local>(sums.words, Sums{}));
        }
      }
      return sums;
    };
    finish_in_teams<lines, length>(arguments.launch, c, epilogue, share);
  }
};

}  // namespace heddle
