// The GEMM device op: c[M, N] = epilogue(the sum over K of a[M, K] b[N, K]), for any views of
// global memory. They may have the dimensions Batch, Batch1 and Batch2 too; a and b broadcast over
// those that they lack.
#pragma once

#include "heddle/arch/launch.hpp"
#include "heddle/kernel/view_gemm.hpp"
#include "heddle/op/gemm_setup.hpp"
#include "heddle/op/view_facts.hpp"
#include "heddle/thread/epilogue.hpp"

namespace heddle {

/// One kernel, which may refuse operands that are not aligned as its config says.
template <Config Wanted, class A, class B, class C, class Epilogue>
class GemmOp {
  using M = dim::M;
  using N = dim::N;
  using K = dim::K;
  using Sum = SumOf<typename A::Element>;
  static constexpr GemmFormat format = format_of<A, B, C>();
  using InnerA = Choose<format.a_k_major, K, M>;
  using InnerB = Choose<format.b_k_major, K, N>;

  HEDDLE_FUNCTION static constexpr Config within_reach(Config config) {
    if (config.align.a == 0 && !Same<typename A::Layout::Unit, InnerA>) config.align.a = 1;
    if (config.align.b == 0 && !Same<typename B::Layout::Unit, InnerB>) config.align.b = 1;
    return config;
  }

 public:
  static constexpr GemmGeometry geometry = complete(within_reach(Wanted), build_target, format);
  static_assert(Wanted.grouping == Grouping::none, "heddle: groups run through the runtime call");
  static_assert((geometry.config.align.a == 1 || Same<typename A::Layout::Unit, InnerA>) &&
                    (geometry.config.align.b == 1 || Same<typename B::Layout::Unit, InnerB>),
                "heddle: an alignment above 1 needs a static stride of 1, written 1_c");

  GemmOp(const A& a, const B& b, const C& c, const Epilogue& epilogue)
      : a_(a), b_(b), c_(c), epilogue_(epilogue) {}

  /// Why `run` would refuse, in words, or null.
  const char* unsupported() const {
    if (const char* why = why_wrong()) return why;
    if (nothing_to_do()) return nullptr;
    const GemmExtents e = extents();
    if (greater(greater(e.m, e.n), greater(e.k, e.matrices())) > max_extent ||
        setup().units() * geometry.config.cluster.count() > most_blocks ||
        (geometry.splits_in_workspace() && !partials().countable())) {
      return "an extent, the batch or the number of tiles is too large for one launch: use the "
             "runtime call";
    }
    return setup().why_unreadable(operand_a(), operand_b());
  }

  i64 workspace_bytes() const { return geometry.splits_in_workspace() ? partials().bytes() : 0; }

  /// `workspace` is aligned to 16 bytes and may hold anything.
  void run(void* workspace = nullptr, Stream stream = nullptr) const {
    if (const char* why = unsupported()) throw Error(why);
    if (nothing_to_do()) return;
    if (!arch::reaches(c_.data()) ||
        (extents().k > 0 && !(arch::reaches(a_.data()) && arch::reaches(b_.data())))) {
      throw Error("a pointer of the GEMM is not in the current device's memory");
    }
    const bool aligned =
        operand_of<Choose<is_row_major<C>, N, M>, Choose<is_row_major<C>, M, N>>(c_).aligned();
    if constexpr (geometry.splits_in_workspace()) {
      if (!arch::reaches(workspace) || reinterpret_cast<u64>(workspace) % 16 != 0) {
        throw Error("a split GEMM needs workspace_bytes() of device memory, aligned to 16 bytes");
      }
      Footprint scratch{.data = workspace};
      scratch.add(workspace_bytes(), 1);
      if (overlap(scratch, footprint_of(c_)) || overlaps_inputs(scratch))
        throw Error("the workspace overlaps a, b or c");
      auto* sums = static_cast<Sum*>(workspace);
      multiply(partial_view(sums), Chain<>{}, true, stream);
      const ReductionLaunch launch = partials().launch(sums, aligned);
      arch::launch<ViewReduction<Sum, C, Epilogue>>(shape_of(launch),
                                                    {launch, tuple_of(c_, epilogue_)}, stream);
    } else {
      multiply(c_, epilogue_, aligned, stream);
    }
  }

 private:
  // AMD counts a grid's threads in 32 bits.
  static constexpr i64 most_blocks = describe(build_target).vendor == Vendor::amd
                                         ? 0xffffffffLL / greater(geometry.threads(), 2)
                                         : max_extent;

  GemmExtents extents() const {
    return {c_.template length<M>(),
            c_.template length<N>(),
            a_.template length<K>(),
            {length_or<dim::Batch>(c_, 1), length_or<dim::Batch1>(c_, 1),
             length_or<dim::Batch2>(c_, 1)}};
  }
  GemmSetup setup() const { return {geometry, extents()}; }
  Partials partials() const { return {extents(), setup().splits(), is_row_major<C>}; }
  bool nothing_to_do() const {
    return extents().m == 0 || extents().n == 0 || extents().matrices() == 0;
  }
  StridedOperand operand_a() const {
    return operand_of<InnerA, Choose<format.a_k_major, M, K>>(a_);
  }
  StridedOperand operand_b() const {
    return operand_of<InnerB, Choose<format.b_k_major, N, K>>(b_);
  }

  template <class... Names>
  bool agree_with_c(Dims<Names...>) const {
    const auto agrees = [&]<class Name>(Dims<Name>) {
      const i64 length = length_or<Name>(c_, 1);
      return length_or<Name>(a_, length) == length && length_or<Name>(b_, length) == length;
    };
    return (agrees(Dims<Names>{}) && ...);
  }

  const char* why_wrong() const {
    const GemmExtents e = extents();
    if (lesser(lesser(lesser(e.m, e.n), lesser(e.k, e.batch[0])), lesser(e.batch[1], e.batch[2])) <
        0)
      return "a length is negative";
    if (e.k != b_.template length<K>()) return "a and b differ in the length of K";
    if (!agree_with_c(Dims<M, N>{}))
      return "c differs from a in the length of M, or from b in that of N";
    if (!agree_with_c(Dims<dim::Batch, dim::Batch1, dim::Batch2>{}))
      return "a or b differs from c in the length of a batch";
    if (nothing_to_do()) return nullptr;
    if (overlaps_itself(c_)) return "the output overlaps itself";
    return overlaps_inputs(footprint_of(c_)) ? "the output overlaps a or b" : nullptr;
  }
  bool overlaps_inputs(const Footprint& written) const {
    return overlap(written, footprint_of(a_)) || overlap(written, footprint_of(b_));
  }

  auto partial_view(Sum* sums) const {
    using namespace dim;
    const Partials p = partials();
    const i64* batch = p.extents.batch;
    return view(sums, strided(at<Split, Batch2, Batch1, Batch, M, N>(
                                  p.splits, batch[2], batch[1], batch[0], p.extents.m, p.extents.n),
                              at<Split, Batch2, Batch1, Batch, M, N>(
                                  p.split_stride(), batch[1] * batch[0] * p.matrix_stride(),
                                  batch[0] * p.matrix_stride(), p.matrix_stride(),
                                  pick<is_row_major<C>>(p.line_stride(), 1_c),
                                  pick<is_row_major<C>>(1_c, p.line_stride()))));
  }

  template <class Output, class Finish>
  void multiply(const Output& output, const Finish& finish, bool aligned, Stream stream) const {
    const GemmSetup plan = setup();
    GemmLaunch launch = plan.launch(operand_a(), operand_b(), aligned, arch::processor_count());
    if constexpr (geometry.specialised()) {
      launch.a.map = arch::encode(plan.map_of_a(operand_a()));
      launch.b.map = arch::encode(plan.map_of_b(operand_b()));
    }
    arch::launch<ViewGemm<geometry, A, B, Output, Finish>>(
        plan.shape(arch::processor_count()), {launch, tuple_of(a_, b_, output, finish)}, stream);
  }

  A a_;
  B b_;
  C c_;
  Epilogue epilogue_;
};

/// Two kernels: the target's fastest, and for operands that it refuses, one that takes any.
template <class A, class B, class C, class Epilogue>
class AnyGemmOp {
 public:
  AnyGemmOp(const A& a, const B& b, const C& c, const Epilogue& epilogue)
      : fast_(a, b, c, epilogue), general_(a, b, c, epilogue) {}

  const char* unsupported() const { return general_.unsupported(); }
  i64 workspace_bytes() const { return 0; }
  void run(void* workspace = nullptr, Stream stream = nullptr) const {
    if (fast_.unsupported() == nullptr) return fast_.run(workspace, stream);
    general_.run(workspace, stream);
  }

 private:
  static constexpr Config general{.loader = LoaderKind::copy, .align = {1, 1}};
  GemmOp<Config{}, A, B, C, Epilogue> fast_;
  GemmOp<general, A, B, C, Epilogue> general_;
};

namespace detail {
template <class V, class Row, class Column>
inline constexpr bool is_matrix =
    V::Names::template has<Row> && V::Names::template has<Column> &&
    V::Names::template within<Dims<Row, Column, dim::Batch, dim::Batch1, dim::Batch2>> &&
    Same<typename V::Space, Global>;

template <class A, class B, class C, class Epilogue>
constexpr bool is_gemm() {
  using namespace dim;
  using Input = typename A::Element;
  constexpr bool named = is_matrix<A, M, K> && is_matrix<B, N, K> && is_matrix<C, M, N>;
  using Output = typename C::Element;
  constexpr bool typed = OneOf<Input, f16, bf16, f32, i8, u8> && Same<Input, typename B::Element>;
  constexpr bool storable =
      OneOf<Output, f16, bf16, f32> || (OneOf<Input, i8, u8> && OneOf<Output, i8, u8, i32>);
  constexpr bool exact = !Same<Output, i32> || Same<Epilogue, Chain<>>;
  static_assert(
      named,
      "heddle: a GEMM takes global views a[M, K], b[N, K] and c[M, N], named from heddle::dim");
  static_assert(typed, "heddle: a and b share one of the types f16, bf16, f32, i8 and u8");
  static_assert(storable, "heddle: c is a float, or if a and b are bytes it may be i8, u8 or i32");
  static_assert(exact, "heddle: an i32 output holds the exact sums, and takes no epilogue");
  constexpr bool writable = requires(C c, typename C::Element* data) { data = c.data(); };
  constexpr bool callable = requires(const Epilogue epilogue) { epilogue(0.0F, Position{}); };
  static_assert(writable, "heddle: the output c is read-only");
  static_assert(callable, "heddle: an epilogue needs float operator()(float, Position) const");
  return named && typed && storable && exact && writable && callable;
}
}  // namespace detail

/// With no config, the op takes any operands. With one, it is exactly that kernel.
template <Config... Wanted, class A, class B, class C, class Epilogue = Chain<>>
auto make_gemm(const A& a, const B& b, const C& c, const Epilogue& epilogue = {}) {
  if constexpr (!detail::is_gemm<A, B, C, Epilogue>()) {
    return 0;
  } else if constexpr (sizeof...(Wanted) == 0) {
    return AnyGemmOp<A, B, C, Epilogue>(a, b, c, epilogue);
  } else {
    return GemmOp<Wanted..., A, B, C, Epilogue>(a, b, c, epilogue);
  }
}

}  // namespace heddle
