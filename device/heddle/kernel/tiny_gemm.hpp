// Batches of tiny matrices, many to a block. It is a copy with arithmetic attached: a block stacks
// its operands in shared memory, multiplies patch by patch, and copies the stack of results out.
// Several blocks share a processor, so that some load while others multiply.
#pragma once

#include "heddle/kernel/tiny_patch.hpp"
#include "heddle/kernel/tiny_stack.hpp"
#include "heddle/thread/convert.hpp"

namespace heddle {

template <TinyConfig Config, StackShape AShape, StackShape BShape, StackShape CShape,
          EpilogueForm Form, class Functor = void>
struct TinyGemm {
  using Arguments = TinyArguments;
  static constexpr int threads = Config.threads;
  static constexpr bool few_sums =
      Config.patch.count() <= (Config.atom == AtomKind::dlops ? 16 : 2);
  static constexpr int min_blocks = (few_sums ? 768 : 512) / threads;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    const int first = arch::block_index() * Config.products;
    const Range range{arguments.batches, first,
                      lesser(arguments.products - first, int{Config.products})};
    const A a(arguments.a, range);
    const B b(arguments.b, range);
    const C c(arguments.c, range);
    if (arch::thread_index() == 0) {
      a.prefetch();
      b.prefetch();
    }
    arch::wait_for_earlier_kernels();

    a.template copy_vectors<true>();
    b.template copy_vectors<true>();
    arch::release_later_kernels();
    a.template copy_ends<true>();
    b.template copy_ends<true>();
    if constexpr (describe(build_target).async_copy) {
      nvidia::copy_async_commit();
      nvidia::copy_async_wait<0>();
    }
    arch::block_sync();

    const auto epilogue =
        epilogue_of<Form, Functor>(arguments.epilogue, view_of<CShape.form, M, N>(arguments.c));
    const auto patches = static_cast<u32>(range.count * down * across);
    HEDDLE_NO_UNROLL
    for (u32 patch = static_cast<u32>(arch::thread_index()) / lanes; patch < patches;
         patch += threads / lanes) {
      compute(a, b, c, range, epilogue, patch);
    }
    arch::block_sync();

    c.template copy_vectors<false>();
    c.template copy_ends<false>();
  }

 private:
  using M = dim::M;
  using N = dim::N;
  using K = dim::K;
  using Range = BatchRange<Config.nested>;
  using A = Stack<Config, AShape, M, K>;
  using B = Stack<Config, BShape, N, K>;
  using C = Stack<Config, CShape, M, N>;
  using T = typename A::Element;

  static constexpr bool by_thread = Config.atom == AtomKind::dlops;
  static constexpr int lanes = by_thread ? 1 : wave_size;
  static constexpr bool a_k_major = Same<typename A::Across, K>;
  static constexpr bool b_k_major = Same<typename B::Across, K>;
  static constexpr TileShape thread_shape = {
      Config.patch.m, Config.patch.n, greater(a_k_major ? A::grain : 1, b_k_major ? B::grain : 1)};
  using Atom = Choose<by_thread, ThreadAtom<T, thread_shape, a_k_major, b_k_major>,
                      AtomFor<T, AtomRequest{.kind = Config.atom}>>;

  static constexpr Grid atoms = by_thread ? Grid{1, 1} : Config.patch;
  static constexpr Grid span = {atoms.m * Atom::m, atoms.n* Atom::n};
  static constexpr int down = ceil_div(Config.extents.m, span.m);
  static constexpr int across = ceil_div(Config.extents.n, span.n);
  // Threads take turns at the rows of a K-major operand, so that they read from different banks.
  static constexpr int step_m = by_thread && a_k_major ? down : 1;
  static constexpr int step_n = by_thread && b_k_major ? across : 1;
  using Spans = decltype(at<M, N, K>(Int<span.m>{}, Int<span.n>{}, Int<Atom::k>{}));
  using Steps = decltype(at<M, N, K>(Int<step_m>{}, Int<step_n>{}, 1_c));

  template <class Epilogue>
  HEDDLE_DEVICE static void compute(const A& a, const B& b, const C& c, const Range& range,
                                    const Epilogue& epilogue, u32 patch) {
    const auto lane = static_cast<int>(static_cast<u32>(arch::thread_index()) % lanes);
    const auto product = static_cast<int>(patch / (down * across));
    const auto first_m = static_cast<int>(patch / across % down) * (step_m == 1 ? span.m : 1);
    const auto first_n = static_cast<int>(patch % across) * (step_n == 1 ? span.n : 1);
    const auto m = [&](int atom) { return first_m + atom / atoms.n * Atom::m; };
    const auto n = [&](int atom) { return first_n + atom % atoms.n * Atom::n; };
    using Left = decltype(operand_lanes<Atom, M>());
    using Right = decltype(operand_lanes<Atom, N>());
    using Sums = decltype(sum_lanes<Atom>());

    Vec<float, values_of<Sums>> sums[atoms.count()] = {};
    HEDDLE_UNROLL
    for (int k = 0; k < Config.extents.k; k += Atom::k) {
      Vec<T, values_of<Left>> left[atoms.m];
      Vec<T, values_of<Right>> right[atoms.n];
      HEDDLE_UNROLL
      for (int i = 0; i < atoms.m * atoms.n; ++i) {
        const int row = i / atoms.n, column = i % atoms.n;
        if (column == 0)
          left[row] = patch_of<Left, Spans, Steps>(a, product, lane, at<M, K>(m(i), k)).read();
        if (row == 0)
          right[column] = patch_of<Right, Spans, Steps>(b, product, lane, at<N, K>(n(i), k)).read();
        Atom::multiply(sums[i], left[row], right[column]);
      }
    }

    Position position = range.position(product);
    HEDDLE_UNROLL
    for (int i = 0; i < atoms.m * atoms.n; ++i) {
      const auto result = patch_of<Sums, Spans, Steps>(c, product, lane, at<M, N>(m(i), n(i)));
      HEDDLE_UNROLL
      for (int value = 0; value < values_of<Sums>; ++value) {
        position.m = lesser(result.template place<M>(value), Config.extents.m - 1);
        position.n = lesser(result.template place<N>(value), Config.extents.n - 1);
        sums[i][value] = epilogue(sums[i][value], position);
      }
      result.write(convert<typename C::Element>(sums[i]));
    }
  }
};

}  // namespace heddle
