// The runtime's second kernel of a split K.
#pragma once

#include "heddle/kernel/split_reduction.hpp"
#include "heddle/kernel/strided_views.hpp"

namespace heddle {

template <Number Sum, MatrixForm C, EpilogueForm Form, class Functor = void>
struct StridedReduction {
  using Arguments = Choose<has_windows({}, {}, C, Form), WithWindows<StridedReductionArguments>,
                           StridedReductionArguments>;
  static constexpr int threads = TeamLaunch::threads;
  static constexpr int min_blocks = 1;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    const auto& windows = windows_of(arguments);
    const auto c = view_of<C, dim::M, dim::N>(arguments.c, windows.c);
    reduce_from_workspace<TypeOf<Sum>>(
        arguments.launch, c, epilogue_of<Form, Functor>(arguments.epilogue, c, windows.residual));
  }
};

}  // namespace heddle
