#include "reference/trial.hpp"

#include <numeric>
#include <random>

#include "reference/plain_gemm.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

using reference::Trial;
using testing::HasSubstr;
using enum DataType;

Device& emulator() { return device_for("emu:sm_90a"); }

GemmProblem packed(DataType in, DataType out, std::int64_t m, std::int64_t n, std::int64_t k) {
  return {Tensor(nullptr, in, {m, k}), Tensor(nullptr, in, {n, k}).transposed(),
          Tensor(nullptr, out, {m, n})};
}

std::string fault_of(Trial& trial, const Accumulate& accumulate) {
  return trial.verify([&] { plain_gemm(trial.problem(), accumulate); }).fault;
}

/// Worse than any matrix core, which truncates once for several terms.
float add_truncated(float sum, float a, float b, std::int64_t) {
  const double exact = sum + static_cast<double>(a) * b;
  const auto rounded = static_cast<float>(exact);
  return std::abs(rounded) > std::abs(exact) ? std::nextafter(rounded, 0.0F) : rounded;
}

TEST(Trial, CatchesOneDroppedTermAtAnyK) {
  for (const auto& [in, out] :
       {std::pair{f16, f16}, {bf16, bf16}, {f16, f32}, {bf16, f32}, {f32, f32}}) {
    for (const std::int64_t k : {1, 2, 7, 61, 122, 259, 4096, 65537, 500000}) {
      SCOPED_TRACE(testing::Message() << name_of(in) << " to " << name_of(out) << ", K " << k);
      // One output element is the hardest case: there is no other sample to show the loss.
      Trial trial(emulator(), packed(in, out, 1, 1, k), {}, k);
      EXPECT_EQ(fault_of(trial, in == f32 ? add_rounded : add_truncated), "");
      for (const std::int64_t dropped : {std::int64_t{0}, k / 3, k - 1}) {
        const auto skip = [dropped](float sum, float a, float b, std::int64_t at) {
          return at == dropped ? sum : std::fma(a, b, sum);
        };
        EXPECT_THAT(fault_of(trial, skip), HasSubstr("c[0, 0]")) << "dropped " << dropped;
      }
    }
  }
}

TEST(Trial, AcceptsHonestRoundingInManySamples) {
  for (const DataType type : {f16, bf16, f32}) {
    for (const std::int64_t k : {1, 16, 300}) {
      Trial trial(emulator(), packed(type, f32, 96, 96, k));
      EXPECT_EQ(fault_of(trial, type == f32 ? add_rounded : add_truncated), "") << k;
    }
  }
}

TEST(Trial, CatchesLostPrecision) {
  const auto sum_in_f16 = [](float sum, float a, float b, std::int64_t) {
    return static_cast<float>(heddle::f16(sum + a * b));
  };
  GemmProblem shape = packed(f16, f16, 8, 8, 1024);
  Trial strict(emulator(), shape);
  EXPECT_NE(fault_of(strict, sum_in_f16), "");
  shape.options.f16_sums = true;
  Trial lenient(emulator(), shape);
  EXPECT_EQ(fault_of(lenient, sum_in_f16), "");

  const auto as_tf32 = [](float sum, float a, float b, std::int64_t) {
    return std::fma(heddle::f16(a), heddle::f16(b), sum);  // both have ten bits of mantissa
  };
  Trial full(emulator(), packed(f32, f32, 8, 8, 4096));
  EXPECT_NE(fault_of(full, as_tf32), "");
}

/// The fault when `spoil` follows a correct run.
std::string fault_after(const GemmProblem& shape,
                        const std::function<void(const GemmProblem&)>& spoil) {
  Trial trial(emulator(), shape);
  const auto run = [&] {
    plain_gemm(trial.problem());
    spoil(trial.problem());
  };
  return trial.verify(run).fault;
}

TEST(Trial, CatchesWritesAroundAndBetweenRows) {
  GemmProblem shape = packed(f32, f32, 3, 5, 4);
  shape.c.strides[0] = 7;
  for (const Index& at : {Index{0, -1}, Index{1, 5}, Index{2, 5}, Index{100, 0}}) {
    const auto stray = [&](const GemmProblem& own) { store(f32, address_of(own.c, at), 0); };
    EXPECT_THAT(fault_after(shape, stray), HasSubstr("1 elements outside c"));
  }
  const auto scale_the_gap = [](const GemmProblem& own) {
    char* gap = address_of(own.c, {0, 5});
    store(f32, gap, 2 * load(f32, gap));
  };
  EXPECT_THAT(fault_after(shape, scale_the_gap), HasSubstr("outside c"));
}

TEST(Trial, CatchesReadsPastARow) {
  GemmProblem shape = packed(bf16, bf16, 3, 5, 4);
  shape.a.strides[0] = shape.b.strides[1] = 6;
  const auto one_term_more = [](GemmProblem own) {
    own.a.extents[1] = own.b.extents[0] = 5;
    plain_gemm(own);
  };
  EXPECT_THAT(fault_after(shape, one_term_more), HasSubstr("15 of c's 15 elements are NaN"));
}

TEST(Trial, ScansAllOfALargeOutputAndSamplesItsCorners) {
  const GemmProblem shape = packed(f16, f16, 500, 400, 1);
  const auto unwrite = [](const GemmProblem& own) {
    *reinterpret_cast<u16*>(address_of(own.c, {321, 123})) =
        reference::poison_bits(reference::Format::f16);
  };
  EXPECT_THAT(fault_after(shape, unwrite), HasSubstr("1 of c's 200000 elements were not written"));
  for (const Index& at : {Index{0, 399}, Index{499, 0}}) {
    const auto spoil = [&](const GemmProblem& own) { store(f16, address_of(own.c, at), 9); };
    EXPECT_THAT(fault_after(shape, spoil), HasSubstr("is 9, not"));
  }
}

class RandomProblems {
 public:
  explicit RandomProblems(unsigned seed) : random_(seed) {}

  std::vector<int> sizes;

  GemmProblem make() {
    const DataType in = static_cast<DataType>(below(3));
    const DataType out = below(2) == 0 ? in : f32;
    const auto grouping = static_cast<Grouping>(below(3));
    if (grouping != Grouping::none) sizes = {below(70), 0, below(4)};
    const std::int64_t room = std::reduce(sizes.begin(), sizes.end()) + below(3);
    const std::int64_t m = grouping == Grouping::m ? room : below(6);
    const std::int64_t n = 1 + below(6);
    const std::int64_t k = grouping == Grouping::k ? room : below(200);

    Index a{m, k}, b{k, n}, c{m, n};
    if (grouping == Grouping::none) {
      a = {2, 1, m, k}, b = {3, k, n}, c = {2, 3, m, n};
    } else {
      Index& stacked = grouping == Grouping::m ? b : c;
      stacked.insert(stacked.begin(), std::ssize(sizes));
    }
    GemmProblem problem{strided(in, a, true), strided(in, b, true), strided(out, c, false)};
    GemmOptions& options = problem.options;
    options.grouping = grouping;
    options.alpha = below(2) == 0 ? 1 : -0.3F;
    options.beta = below(2) == 0 ? 0 : 1.7F;
    options.activation = static_cast<Activation>(below(6));
    if (below(2) == 0) options.bias = strided(f32, {n}, true);
    if (below(2) == 0) options.row_bias = strided(in, {m}, true);
    if (const int kind = below(4); kind > 0) {
      options.residual = kind == 1 ? problem.c : strided(out, kind == 2 ? c : Index{n}, true);
    }
    return problem;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  /// Dimensions in any order and direction, with gaps. An input may repeat or overlap itself.
  Tensor strided(DataType type, const Index& extents, bool is_input) {
    Index order(extents.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random_);
    Index strides(extents.size());
    std::int64_t span = 1 + below(2);
    for (const std::int64_t d : order) {
      strides[d] = is_input && below(10) == 0 ? below(2) : below(4) == 0 ? -span : span;
      span = span * std::max<std::int64_t>(extents[d], 1) + below(3);
    }
    return {reference::placeholder(slot_++, below(8) * size_of(type)), type, extents, strides};
  }

  std::mt19937 random_;
  int slot_ = 0;
};

TEST(Trial, AgreesWithPlainLoopsOnRandomProblems) {
  for (unsigned seed = 0; seed < 600; ++seed) {
    RandomProblems problems(seed);
    const GemmProblem shape = problems.make();
    Trial trial(emulator(), shape, problems.sizes, seed);
    ASSERT_EQ(fault_of(trial, add_rounded), "") << "seed " << seed;
    const auto misalignment = [](const Tensor& x) { return bit_cast<u64>(x.data) % 256; };
    ASSERT_EQ(misalignment(trial.problem().a), misalignment(shape.a));
  }
}

TEST(Trial, GuardsTheRowsPastTheLastGroup) {
  const GemmProblem shape{Tensor(nullptr, f16, {6, 4}),
                          Tensor(nullptr, f16, {2, 4, 3}),
                          Tensor(nullptr, f16, {6, 3}),
                          {.grouping = Grouping::m}};
  Trial trial(emulator(), shape, std::vector{2, 3});
  const auto run = [&] {
    plain_gemm(trial.problem());
    store(f16, address_of(trial.problem().c, {5, 0}), 0);
  };
  EXPECT_THAT(trial.verify(run).fault, HasSubstr("outside c"));
  EXPECT_THAT([&] { Trial(emulator(), shape, std::vector{4, 3}); }, raises("add up to more"));
  EXPECT_THAT([&] { Trial(emulator(), shape, std::vector{4}); }, raises("has 2 groups"));
}

TEST(Trial, AcceptsAnOverflowThatIsDue) {
  GemmProblem shape = packed(f16, f16, 8, 8, 16);
  shape.options.alpha = 50000;
  Trial trial(emulator(), shape);
  EXPECT_EQ(fault_of(trial, add_rounded), "");
}

}  // namespace
}  // namespace heddle::test
