// The gridwise GEMM over any views.
#pragma once

#include "heddle/kernel/gemm_defaults.hpp"
#include "heddle/kernel/gemm_rules.hpp"
#include "heddle/kernel/gemm_skeleton.hpp"
#include "heddle/kernel/lockstep_driver.hpp"
#include "heddle/kernel/specialised_driver.hpp"

namespace heddle {

template <class A, class B, class C>
HEDDLE_FUNCTION constexpr GemmFormat format_of(bool tf32 = false) {
  using UnitA = typename A::Layout::Unit;
  using UnitB = typename B::Layout::Unit;
  constexpr Number a = number_of<typename A::Element>, b = number_of<typename B::Element>;
  constexpr Coding coding = coding_of<A>;
  const bool a_across =
      Same<UnitA, dim::M> && !lies_along_k(a) && !tf32 && coding != Coding::sparse;
  const bool b_across = Same<UnitB, dim::N> && !lies_along_k(b) && !tf32;
  constexpr bool a_windowed = window_form_of<A>.kind != WindowKind::none,
                 b_windowed = window_form_of<B>.kind != WindowKind::none;
  return {.a = a,
          .b = b,
          .output = number_of<typename C::Element>,
          .a_k_major = !a_across,
          .b_k_major = !b_across,
          .strided = (A::Layout::linear || a_windowed) && (B::Layout::linear || b_windowed) &&
                     (a_across || Same<UnitA, dim::K>) && (b_across || Same<UnitB, dim::K>),
          .coding = {coding, block_of<A>, block_of<B>},
          .windowed = a_windowed || b_windowed};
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
