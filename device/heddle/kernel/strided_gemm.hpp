// The GEMM kernels that the runtime instantiates.
#pragma once

#include "heddle/kernel/gemm.hpp"
#include "heddle/kernel/strided_views.hpp"

namespace heddle {

template <Config Chosen, MatrixForm A, MatrixForm B, MatrixForm C, EpilogueForm Form,
          class Functor = void>
struct StridedGemm {
  using Arguments = StridedGemmArguments;
  static constexpr GemmGeometry geometry{Chosen, build_target, format_of(A, B, C)};
  static constexpr int threads = geometry.threads();
  static constexpr int min_blocks = Chosen.blocks_per_processor;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    using namespace dim;
    const auto c = view_of<C, M, N>(
        arguments.c, pick<geometry.splits_in_workspace()>(arguments.split_stride, 0_c));
    grid_gemm<geometry>(arguments.launch, view_of<A, M, K>(arguments.a),
                        view_of<B, N, K>(arguments.b), c,
                        epilogue_of<Form, Functor>(arguments.epilogue, c));
  }
};

}  // namespace heddle
