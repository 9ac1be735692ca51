// The GEMM device op: c[M, N] = epilogue(the sum over K of a[M, K] b[N, K]), for any views of
// global memory. They may have the dimensions Batch, Batch1 and Batch2 too; a and b broadcast over
// those that they lack.
#pragma once

#include "heddle/arch/launch.hpp"
#include "heddle/kernel/row_sums.hpp"
#include "heddle/kernel/view_gemm.hpp"
#include "heddle/op/coded_views.hpp"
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
  using Sum = SumOf<typename B::Element>;
  static constexpr GemmFormat format =
      format_of<A, B, C>(uses_tf32(build_target, number_of<typename B::Element>, Wanted.tf32));
  static constexpr bool sums_rows = coding_of<A> == Coding::zero_points;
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
        (geometry.splits_in_workspace() && !partials().countable()) ||
        (sums_rows &&
         (e.k > longest_summed_row || lines_of<M>(a_) + lines_of<N>(b_) > most_blocks))) {
      return "an extent, the batch or the number of tiles is too large for one launch: use the "
             "runtime call";
    }
    return setup().why_unreadable(operands());
  }

  i64 workspace_bytes() const {
    return partial_bytes() + (sums_rows ? 4 * (lines_of<M>(a_) + lines_of<N>(b_)) : 0);
  }

  /// `workspace` is aligned to 16 bytes and may hold anything.
  void run(void* workspace = nullptr, Stream stream = nullptr) const {
    if (const char* why = unsupported()) throw Error(why);
    if (nothing_to_do()) return;
    const auto elsewhere = [](const auto& tensor) { return !arch::reaches(tensor.data()); };
    if (elsewhere(c_) || (extents().k > 0 && any_input(elsewhere)))
      throw Error("a pointer of the GEMM is not in the current device's memory");
    const int vectors =
        operand_of<Choose<is_row_major<C>, N, M>, Choose<is_row_major<C>, M, N>>(c_).store_length();
    if constexpr (geometry.splits_in_workspace() || sums_rows) {
      if (!arch::reaches(workspace) || reinterpret_cast<u64>(workspace) % 16 != 0) {
        throw Error("this GEMM needs workspace_bytes() of device memory, aligned to 16 bytes");
      }
      Footprint scratch{.data = workspace};
      scratch.add(workspace_bytes(), 1);
      if (overlap(scratch, footprint_of(c_)) || overlaps_inputs(scratch))
        throw Error("the workspace overlaps a, b or c");
    }
    auto* records = static_cast<i32*>(workspace) + partial_bytes() / 4;
    const auto a = prepared<M>(a_, records, stream);
    const auto b = prepared<N>(b_, records + (sums_rows ? lines_of<M>(a_) : 0), stream);
    if constexpr (geometry.splits_in_workspace()) {
      auto* sums = static_cast<Sum*>(workspace);
      multiply(a, b, partial_view(sums), Chain<>{}, true, stream);
      const TeamLaunch launch = partials().launch(sums, vectors == per_16_bytes(format.output));
      arch::launch<ViewReduction<Sum, C, Epilogue>>(shape_of(launch),
                                                    {launch, tuple_of(c_, epilogue_)}, stream);
    } else {
      multiply(a, b, c_, epilogue_, vectors >= geometry.store_length(), stream);
    }
  }

 private:
  // AMD counts a grid's threads in 32 bits.
  static constexpr i64 most_blocks = describe(build_target).vendor == Vendor::amd
                                         ? 0xffffffffLL / greater(geometry.threads(), 2)
                                         : max_extent;

  GemmExtents extents() const {
    GemmExtents all = batch_of(c_);
    all.m = c_.template length<M>();
    all.n = c_.template length<N>();
    all.k = b_.template length<K>();
    return all;
  }
  GemmSetup setup() const { return {geometry, extents()}; }
  Partials partials() const {
    return {extents(), setup().splits(), is_row_major<C>, geometry.sum()};
  }
  i64 partial_bytes() const { return geometry.splits_in_workspace() ? partials().bytes() : 0; }
  bool nothing_to_do() const {
    return extents().m == 0 || extents().n == 0 || extents().matrices() == 0;
  }
  StridedOperands operands() const {
    StridedOperands all{operand_of<InnerA, Choose<format.a_k_major, M, K>>(a_),
                        operand_of<InnerB, Choose<format.b_k_major, N, K>>(b_)};
    if constexpr (geometry.has_side_tile()) all.side = operand_of<M, K>(a_.side);
    return all;
  }

  /// Whether `test` holds for any view that the GEMM reads.
  template <class Test>
  bool any_input(Test test) const {
    const auto with_side = [&]<class V>(const V& operand) {
      if constexpr (coding_of<V> != Coding::none) {
        if (test(operand.side)) return true;
      }
      return test(operand);
    };
    return with_side(a_) || with_side(b_);
  }

  template <class V>
  static GemmExtents batch_of(const V& operand) {
    return {.batch = {length_or<dim::Batch>(operand, 1), length_or<dim::Batch1>(operand, 1),
                      length_or<dim::Batch2>(operand, 1)}};
  }
  template <class Row, class V>
  static i64 lines_of(const V& operand) {
    return batch_of(operand).matrices() * operand.template length<Row>();
  }

  /// The operand as the kernel takes it. Its zero points become records of its rows.
  template <class Row, class V>
  auto prepared(const V& operand, [[maybe_unused]] i32* records,
                [[maybe_unused]] Stream stream) const {
    if constexpr (sums_rows) {
      using namespace dim;
      const GemmExtents own = batch_of(operand);
      const i64 rows = operand.template length<Row>();
      const RowSumJob job{.records = records,
                          .columns = static_cast<int>(extents().k),
                          .lines = static_cast<int>(lines_of<Row>(operand)),
                          .in_vectors = V::Layout::linear &&
                                        operand_of<K, Row>(operand).aligned() &&
                                        operand.descriptor().fully_backed(),
                          .rows = Divisor(static_cast<int>(rows)),
                          .batches = own.batches()};
      arch::launch<ViewRowSums<Row, V>>(shape_of_row_sums(job.lines, build_target), {job, operand},
                                        stream);
      const auto stride = [&](int i, i64 elements) { return own.batch[i] > 1 ? elements : 0; };
      constexpr AnyLength any;
      return coded<Coding::zero_points, 1>(
          view(operand.data(), operand.descriptor()),
          view(records, strided(at<Batch2, Batch1, Batch, Row>(any, any, any, any),
                                at<Batch2, Batch1, Batch, Row>(
                                    stride(2, own.batch[1] * own.batch[0] * rows),
                                    stride(1, own.batch[0] * rows), stride(0, rows), 1_c))));
    } else {
      return operand;
    }
  }

  const char* why_wrong() const {
    const GemmExtents e = extents();
    if (lesser(lesser(lesser(e.m, e.n), lesser(e.k, e.batch[0])), lesser(e.batch[1], e.batch[2])) <
        0)
      return "a length is negative";
    if (geometry.a().in_memory(e.k) != a_.template length<K>())
      return "a and b differ in the length of K";
    if (!side_fits<M>(a_, e.k) || !side_fits<N>(b_, e.k))
      return "the scales, zero points or metadata do not have the lengths that their operand needs";
    if (!lengths_agree(Dims<M, N>{}, c_, a_, b_))
      return "c differs from a in the length of M, or from b in that of N";
    if (!lengths_agree(Dims<dim::Batch, dim::Batch1, dim::Batch2>{}, c_, a_, b_))
      return "a or b differs from c in the length of a batch";
    if (nothing_to_do()) return nullptr;
    if (cuts_bytes(operands().a) || cuts_bytes(operands().b))
      return "each row of u4 must start on a byte: make its strides even";
    if (overlaps_itself(c_)) return "the output overlaps itself";
    return overlaps_inputs(footprint_of(c_)) ? "the output overlaps a or b" : nullptr;
  }
  static bool cuts_bytes(const StridedOperand& operand) {
    int odd = 0;
    for (int i = 0; i < StridedOperand::rank; ++i)
      odd += operand.extents[i] > 1 && operand.strides[i] % 2 == 1 ? 1 : 0;
    return operand.element_bits == 4 && odd > 1;
  }
  bool overlaps_inputs(const Footprint& written) const {
    return any_input([&](const auto& input) { return overlap(written, footprint_of(input)); });
  }

  auto partial_view(Sum* sums) const {
    using namespace dim;
    const Partials p = partials();
    const i64* batch = p.extents.batch;
    using Lines = Choose<is_row_major<C>, M, N>;
    return view(sums, packed<Split, Batch2, Batch1, Batch, Lines, Choose<is_row_major<C>, N, M>>(
                          p.splits, batch[2], batch[1], batch[0], p.lines(), p.line_stride()));
  }

  template <class Left, class Right, class Output, class Finish>
  void multiply(const Left& a, const Right& b, const Output& output, const Finish& finish,
                bool aligned, Stream stream) const {
    const GemmSetup plan = setup();
    const StridedOperands all = operands();
    GemmLaunch launch = plan.launch(all, aligned, arch::processor_count());
    if constexpr (geometry.specialised()) {
      launch.a.map = arch::encode(plan.map_of_a(all.a));
      launch.b.map = arch::encode(plan.map_of_b(all.b));
      if constexpr (geometry.has_side_tile())
        launch.side.map = arch::encode(plan.map_of_side(all.side));
    }
    arch::launch<ViewGemm<geometry, Left, Right, Output, Finish>>(
        plan.shape(arch::processor_count()), {launch, tuple_of(a, b, output, finish)}, stream);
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
  i64 workspace_bytes() const { return general_.workspace_bytes(); }
  void run(void* workspace = nullptr, Stream stream = nullptr) const {
    if (fast_.unsupported() == nullptr) return fast_.run(workspace, stream);
    general_.run(workspace, stream);
  }

 private:
  static constexpr Config general{.loader = LoaderKind::copy,
                                  .align = {coding_of<A> == Coding::group_scales ? 8 : 1, 1}};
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
  constexpr bool named = is_matrix<A, M, K> && is_matrix<B, N, K> && is_matrix<C, M, N>;
  using Output = typename C::Element;
  constexpr Number a = number_of<typename A::Element>, b = number_of<typename B::Element>;
  constexpr bool known = Same<TypeOf<a>, typename A::Element> &&
                         Same<TypeOf<b>, typename B::Element> &&
                         Same<TypeOf<number_of<Output>>, Output>;
  constexpr bool coded_alone =
      coding_of<A> == Coding::group_scales || coding_of<A> == Coding::sparse;
  constexpr bool typed =
      known && (coding_of<A> == Coding::group_scales ? bits_in(b) == 16 : multiplies(a, b));
  constexpr bool paired = coding_of<B> == (coded_alone ? Coding::none : coding_of<A>);
  constexpr bool storable = holds_product(number_of<Output>, b) ||
                            (bits_in(b) >= 16 && b != Number::f64 && OneOf<Output, f16, bf16>);
  constexpr bool exact = !Same<Output, i32> || Same<Epilogue, Chain<>>;
  static_assert(
      named,
      "heddle: a GEMM takes global views a[M, K], b[N, K] and c[M, N], named from heddle::dim");
  static_assert(typed,
                "heddle: a and b share a number type, but for e4m3 with e5m2 and packed weights");
  static_assert(paired,
                "heddle: both operands have zero points or block scales, and only a has metadata "
                "or group scales");
  static_assert(
      storable,
      "heddle: c is a float, or of 8 bits or i32 if a and b are such, and f64 just if they are");
  static_assert(exact, "heddle: an i32 output holds the exact sums, and takes no epilogue");
  constexpr bool writable = requires(C c, typename C::Element* data) { data = c.data(); };
  constexpr bool callable = requires(const Epilogue epilogue) { epilogue(0.0F, Position{}); };
  static_assert(writable, "heddle: the output c is read-only");
  static_assert(callable, "heddle: an epilogue needs float operator()(float, Position) const");
  return named && typed && paired && storable && exact && writable && callable;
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
