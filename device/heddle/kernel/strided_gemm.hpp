// The GEMM kernels that the runtime instantiates.
#pragma once

#include "heddle/kernel/gemm.hpp"
#include "heddle/kernel/strided_views.hpp"

namespace heddle {

template <Config Chosen, MatrixForm A, MatrixForm B, MatrixForm C, CodingForm Codes,
          EpilogueForm Form, class Functor = void>
struct StridedGemm {
  using Arguments =
      Choose<has_windows(A, B, C, Form), WithWindows<StridedGemmArguments>, StridedGemmArguments>;
  static constexpr GemmGeometry geometry{{Chosen, build_target, format_of(A, B, C, Codes)}};
  static constexpr int threads = geometry.threads();
  static constexpr int min_blocks = Chosen.blocks_per_processor;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    using namespace dim;
    constexpr Number of_b_side = geometry.promotes() ? Number::f32 : Number::i32;
    constexpr Number of_a_side =
        geometry.is(Coding::zero_points) && B.number == Number::i8 ? Number::u8 : of_b_side;
    const auto& windows = windows_of(arguments);
    const auto c = view_of<C, M, N>(
        arguments.c, windows.c, pick<geometry.splits_in_workspace()>(arguments.split_stride, 0_c));
    grid_gemm<geometry>(
        arguments.launch,
        operand_view<A, M, Codes.kind, Codes.a_block, of_a_side>(arguments.a, windows.a,
                                                                 arguments.a_side, windows.a_side),
        operand_view<B, N, geometry.has_side_tile() ? Coding::none : Codes.kind, Codes.b_block,
                     of_b_side>(arguments.b, windows.b, arguments.b_side, windows.b_side),
        c, epilogue_of<Form, Functor>(arguments.epilogue, c, windows.residual));
  }
};

}  // namespace heddle
