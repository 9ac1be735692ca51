// The GEMM kernels of the device op, which take the user's views by value.
#pragma once

#include "heddle/kernel/gemm.hpp"

namespace heddle {

template <GemmGeometry Geometry, class A, class B, class C, class Epilogue>
struct ViewGemm {
  struct Arguments {
    GemmLaunch launch;
    Tuple<A, B, C, Epilogue> tensors;
  };
  static constexpr int threads = Geometry.threads();
  static constexpr int min_blocks = Geometry.config.blocks_per_processor;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    const auto& tensors = arguments.tensors;
    grid_gemm<Geometry>(arguments.launch, get<0>(tensors), get<1>(tensors), get<2>(tensors),
                        get<3>(tensors));
  }
};

template <class Sum, class C, class Epilogue>
struct ViewReduction {
  struct Arguments {
    TeamLaunch launch;
    Tuple<C, Epilogue> tensors;
  };
  static constexpr int threads = TeamLaunch::threads;
  static constexpr int min_blocks = 1;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    reduce_from_workspace<Sum>(arguments.launch, get<0>(arguments.tensors),
                               get<1>(arguments.tensors));
  }
};

}  // namespace heddle
