// Epilogues: functors `float(float sum, Position at)` that a GEMM applies before it stores. For
// f64 they take and return double. One is called only with positions inside the output, but it may
// be called again for a position with a result that is then dropped, so it must have no side
// effects.
#pragma once

#include "heddle/arch/spaces.hpp"
#include "heddle/thread/activation.hpp"
#include "heddle/thread/position.hpp"

namespace heddle {

/// An epilogue that reads memory may have `prefetch(Position)`, which a GEMM calls early for some
/// of a tile's positions.
template <class Epilogue>
concept Prefetches = requires(const Epilogue& epilogue, Position at) { epilogue.prefetch(at); };

/// The position inside the output that is nearest to one in `column`, which may be past the edge. A
/// step that reads memory can skip such a read, and then a lane's addresses differ by constants.
struct EdgePosition : Position {
  int column = 0;
  bool column_inside = true;
};

/// A term that lies as the output does, in whole and aligned vectors of 16 bytes. A GEMM with
/// registers to spare reads it in rows, and passes each element with its position.
template <class V>
struct Staged : V {
  static constexpr bool staged = true;
};
template <class T>
struct StagedPosition : Position {
  T element;
};

template <class Step, class Real, class At>
HEDDLE_DEVICE Real apply_step(const Step& step, Real sum, const At& at) {
  static_assert(!Same<Real, f64> || Same<decltype(step(sum, at)), f64>,
                "heddle: an epilogue of f64 takes and returns double");
  return step(sum, at);
}

struct Scale {
  double alpha = 1;
  template <class Real>
  HEDDLE_DEVICE Real operator()(Real sum, Position) const {
    return static_cast<Real>(alpha) * sum;
  }
};

/// Adds a view that has any of the output's dimensions: a bias of N or of M, or a residual.
template <class V>
struct Add {
  using Value = RealOf<typename V::Element>;
  V term;
  template <class Real, class At = Position>
  HEDDLE_DEVICE Real operator()(Real sum, const At& at) const {
    return sum + read(at);
  }
  /// A bias is read at the nearest position, as the compiler then shares a read among the rows.
  HEDDLE_DEVICE Value read(const EdgePosition& at) const
    requires(V::Names::template has<dim::M> && V::Names::template has<dim::N>)
  {
    Position exact = at;
    exact.n = at.column;
    return read(exact, at.column_inside);
  }
  HEDDLE_DEVICE Value read(const StagedPosition<typename V::Element>& at) const
    requires(V::staged)
  {
    return at.element;
  }
  HEDDLE_DEVICE Value read(Position at, bool inside = true) const {
    const auto index = index_in<V>(at);
    const auto offset = term.descriptor().offset(index);
    Vec<typename V::Element, 1> value{};
    if (inside && term.descriptor().backed(index)) value = term.template load<1>(offset);
    return static_cast<Value>(value[0]);
  }
  HEDDLE_DEVICE void prefetch([[maybe_unused]] Position at) const {
    if constexpr (describe(build_target).tma && Same<typename V::Space, Global>) {
      const auto index = index_in<V>(at);
      if (term.descriptor().backed(index))
        nvidia::prefetch_line(
            term.address(term.descriptor().offset(index)), !requires { V::staged; });
    }
  }
};
template <class V>
Add(V) -> Add<V>;

/// Adds beta times a view, which is not read if beta is zero.
template <class V, bool MayBeZero = true>
struct AddScaled {
  V term;
  double beta = 0;
  template <class Real, class At = Position>
  HEDDLE_DEVICE Real operator()(Real sum, const At& at) const {
    return sum + static_cast<Real>(beta) * (MayBeZero && beta == 0 ? 0 : Add<V>{term}.read(at));
  }
  HEDDLE_DEVICE void prefetch(Position at) const {
    if (!MayBeZero || beta != 0) Add<V>{term}.prefetch(at);
  }
};
template <class V>
AddScaled(V, double) -> AddScaled<V>;

/// Multiplies by a view: a scale for each column or for each row.
template <class V>
struct ScaleBy {
  V factor;
  template <class Real>
  HEDDLE_DEVICE Real operator()(Real sum, Position at) const {
    return sum * Add<V>{factor}.read(at);
  }
  HEDDLE_DEVICE void prefetch(Position at) const { Add<V>{factor}.prefetch(at); }
};
template <class V>
ScaleBy(V) -> ScaleBy<V>;

template <Activation Kind>
struct Activate {
  template <class Real>
  HEDDLE_DEVICE Real operator()(Real sum, Position) const {
    return activate<Kind>(sum);
  }
};

/// Applies its steps in order. With none, it is the identity.
template <class... Steps>
struct Chain {
  Tuple<Steps...> steps;

  template <class Real, class At = Position>
  HEDDLE_DEVICE Real operator()(Real sum, const At& at) const {
    static_for<sizeof...(Steps)>(
        [&](auto i) HEDDLE_INLINE { sum = apply_step(get<decltype(i)::value>(steps), sum, at); });
    return sum;
  }
  HEDDLE_DEVICE void prefetch(Position at) const
    requires(Prefetches<Steps> || ...)
  {
    static_for<sizeof...(Steps)>([&](auto i) {
      const auto& step = get<decltype(i)::value>(steps);
      if constexpr (Prefetches<decltype(step)>) step.prefetch(at);
    });
  }
  /// Its `Staged` term, or zero.
  template <int I = 0>
  HEDDLE_DEVICE auto staged() const {
    if constexpr (I == sizeof...(Steps)) {
      return 0;
    } else if constexpr (requires { get<I>(steps).term.staged; }) {
      return get<I>(steps).term;
    } else {
      return staged<I + 1>();
    }
  }
};

/// `chain(Scale{alpha}, AddScaled{c, beta}, Add{bias}, Activate<Activation::relu>{})`
template <class... Steps>
HEDDLE_FUNCTION constexpr auto chain(const Steps&... steps) {
  return Chain<Steps...>{tuple_of(steps...)};
}

}  // namespace heddle
