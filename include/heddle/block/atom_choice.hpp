// The atom that serves a number type on the build's target.
#pragma once

#include "heddle/arch/amd/atoms.hpp"
#include "heddle/arch/nvidia/atoms.hpp"
#include "heddle/block/atom_shape.hpp"
#include "heddle/thread/dlops_atom.hpp"

namespace heddle {

namespace detail {
template <class T, AtomRequest Request>
HEDDLE_FUNCTION constexpr auto choose_atom() {
  using Sum = Choose<Request.f16_sums && Same<T, f16>, f16, SumOf<T>>;
  constexpr AtomKind kind =
      Request.kind == AtomKind::automatic ? best_atom(build_target, number_of<T>) : Request.kind;
  constexpr TileShape stack = atom_stacking(build_target, number_of<T>, Request);
  if constexpr (Request.sparse && describe(build_target).vendor == Vendor::amd) {
    return amd::Sparse<T, wave_size>{};
  } else if constexpr (kind == AtomKind::mma && Same<T, f64>) {
    return nvidia::MmaF64{};
  } else if constexpr (kind == AtomKind::wgmma || kind == AtomKind::mma) {
    using Dense = Choose<kind == AtomKind::wgmma, nvidia::Wgmma<T, Sum>, nvidia::Mma<T, Sum>>;
    return Choose<Request.sparse, nvidia::Sparse<Dense>, Dense>{};
  } else if constexpr (kind == AtomKind::mfma) {
    constexpr bool widened =
        sizeof(T) == 2 && describe(build_target).flushes_subnormals && !Request.flush_subnormals;
    using Base = amd::Mfma<T, Request.side, elements_in<T>(16) / stack.k, widened>;
    return amd::Stacked<Base, stack.m, stack.n, stack.k>{};
  } else if constexpr (kind == AtomKind::wmma) {
    return amd::Stacked<amd::Wmma<T, build_target == Target::gfx1100 ? 3 : 4>, stack.m, stack.n,
                        stack.k>{};
  } else {
    return Dlops<T, Request.a_k_major, Request.b_k_major>{};
  }
}
}  // namespace detail

/// `AtomFor<f16>` is the target's best for f16 operands that are contiguous along K. It is a class
/// since nvcc's host pass garbles an alias of this `decltype`.
template <class T, AtomRequest Request = AtomRequest{}>
struct AtomFor : decltype(detail::choose_atom<T, Request>()) {};

}  // namespace heddle
