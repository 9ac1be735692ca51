// The gridwise GEMM over any views.
#pragma once

#include "heddle/kernel/gemm_defaults.hpp"
#include "heddle/kernel/gemm_rules.hpp"
#include "heddle/kernel/gemm_skeleton.hpp"
#include "heddle/kernel/lockstep_driver.hpp"
#include "heddle/kernel/specialised_driver.hpp"

namespace heddle {

template <class A, class B, class C>
HEDDLE_FUNCTION constexpr GemmFormat format_of() {
  using UnitA = typename A::Layout::Unit;
  using UnitB = typename B::Layout::Unit;
  return {.input = number_of<typename A::Element>,
          .output = number_of<typename C::Element>,
          .a_k_major = !Same<UnitA, dim::M>,
          .b_k_major = !Same<UnitB, dim::N>,
          .strided = A::Layout::linear && B::Layout::linear && OneOf<UnitA, dim::M, dim::K> &&
                     OneOf<UnitB, dim::N, dim::K>};
}

/// c[M, N] = epilogue(the sum over K of a[M, K] b[N, K])
template <GemmGeometry Geometry, class A, class B, class C, class Epilogue>
HEDDLE_DEVICE void grid_gemm(const GemmLaunch& launch, const A& a, const B& b, const C& c,
                             const Epilogue& epilogue) {
  if constexpr (insist_on_no<flaw_of(Geometry)>()) {
    const GemmSkeleton<Geometry, A, B, C, Epilogue> gemm{launch, a, b, c, epilogue};
    if constexpr (Geometry.specialised()) {
      drive_specialised(gemm);
    } else {
      drive_in_lockstep(gemm);
    }
  }
}

}  // namespace heddle
