// Small problems of kinds that libraries are known to get wrong, with their right answers. The
// plain GEMM's are in gemm/values_test.cpp.
#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"
#include "heddle/packed.hpp"
#include "heddle/tuner.hpp"
#include "support/device_array.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

using testing::Each;

template <class T>
Tensor tensor(const DeviceArray<T>& array, std::initializer_list<i64> extents) {
  return {array.data(), number_of<T>, extents};
}

/// Calls `check` with the problem of constant operands in each of their four packed layouts, and
/// with a function that runs a plan of it on a fresh output and reads that.
template <class In, class Out, class Check>
void in_each_layout(TileShape size, float of_a, float of_b, Check check) {
  const i64 m = size.m, n = size.n, k = size.k;
  const DeviceArray<In> a(repeated(m * k, of_a)), b(repeated(k * n, of_b));
  const auto result = [&](const Plan& planned) {
    const DeviceArray<Out> c(repeated(m * n, -1));
    planned.run({.c = c.data()});
    return c.read();
  };
  for (const Tensor& left : {tensor(a, {m, k}), tensor(a, {k, m}).transposed()}) {
    for (const Tensor& right : {tensor(b, {k, n}), tensor(b, {n, k}).transposed()})
      check(GemmProblem{left, right, Tensor(nullptr, number_of<Out>, {m, n})}, result);
  }
}

/// A GPU also tries some of the plans that the planner passes over.
TEST(KnownAnswers, AShortOrOddKInEveryLayout) {
  Random random("short k");
  for (const TileShape size :
       {TileShape{128, 1024, 3}, {1024, 128, 1}, {128, 128, 133}, {3, 1, 5}}) {
    in_each_layout<f16, f16>(size, 1, 1, [&](const GemmProblem& problem, const auto& result) {
      const std::vector<Candidate> all = candidates(problem, {}, default_device().info());
      for (int i = 0; i < cases(1) + int{has_gpu()}; ++i) {
        const std::string choice = (i == 0 ? all.front() : random.among(all)).choice;
        EXPECT_THAT(result(plan(problem, {.choice = choice})), Each(size.k))
            << choice << to_string(problem);
      }
    });
  }
}

TEST(KnownAnswers, SeventeenRowsOfExtremeBytes) {
  in_each_layout<i8, i32>({17, 16, 16}, -128, 127,
                          [](const GemmProblem& problem, const auto& result) {
                            EXPECT_THAT(result(plan(problem)), Each(-260096)) << to_string(problem);
                          });
}

TEST(KnownAnswers, AFewRowsOfBytes) {
  constexpr i64 side = 1024;
  const DeviceArray<i8> a(repeated(16 * side, 2)), b(repeated(side * side, -3));
  for (i64 m = 1; m <= 16; ++m) {
    const DeviceArray<i32> c(repeated(m * side, 0));
    gemm(tensor(a, {m, side}), tensor(b, {side, side}).transposed(), tensor(c, {m, side}));
    EXPECT_THAT(c.read(), Each(-6144)) << m;
  }
}

TEST(KnownAnswers, ABatchLabelInAContraction) {
  const auto index = [](i64 i) { return i; };
  const DeviceArray<float> a(tabulate(24, index)), b(tabulate(40, index)),
      c(repeated(30, not_a_number));
  einsum({"bmk,bkn->bmn", {tensor(a, {2, 3, 4}), tensor(b, {2, 4, 5})}, tensor(c, {2, 3, 5})});
  EXPECT_EQ(c.read().front(), 70);
  EXPECT_EQ(c.read().back(), 2734);
}

TEST(KnownAnswers, AnEmptyGroupOfFp8) {
  const DeviceArray<e4m3> ones(repeated(16 * 256, 1));
  const DeviceArray<i32> sizes({128, 0, 128});
  const DeviceArray<float> c(repeated(3 * 256, not_a_number));
  GemmProblem problem{tensor(ones, {16, 256}),
                      tensor(ones, {16, 256}).transposed(),
                      tensor(c, {3, 16, 16}),
                      {.grouping = Grouping::k, .group_sizes = tensor(sizes, {3})}};
  plan(problem).run();
  EXPECT_EQ(c.read(), tabulate(3 * 256, [](i64 i) { return i / 256 == 1 ? 0 : 128; }));
  problem.options.a_block_scales = Tensor(nullptr, DataType::f32, {16, 2});
  problem.options.b_block_scales = Tensor(nullptr, DataType::f32, {2, 1});
  EXPECT_THAT([&] { plan(problem); }, raises("not go with groups along k"));
}

/// gfx90a's fast instructions flush subnormals, and a detour through bf16 would round.
TEST(KnownAnswers, AConvolutionKeepsSubnormalsAndLastBits) {
  Device& device = device_for("emu:gfx90a");
  constexpr i64 side = 64, count = side * side;
  const auto pointwise = [&](ConvPass pass, float pixel, const std::vector<float>& filters) {
    const DeviceArray<f16> given(repeated(count, pixel), device), w(filters, device),
        result(repeated(count, 7), device);
    const auto image = [&](const DeviceArray<f16>& array) {
      return Tensor(array.data(), DataType::f16, {1, side, side}, {count, 1, side});
    };
    const bool forward = pass == ConvPass::forward;
    conv({image(forward ? given : result),
          tensor(w, {side, side, 1}),
          image(forward ? result : given),
          {},
          pass},
         nullptr, device);
    return result.read();
  };
  EXPECT_THAT(pointwise(ConvPass::backward_data, 0x1p-20F, repeated(count, 1024)), Each(0.0625F));
  EXPECT_THAT(pointwise(ConvPass::forward, 1 + 0x1p-10F,
                        tabulate(count, [](i64 i) { return i % (side + 1) == 0; })),
              Each(1 + 0x1p-10F));
}

/// A short accumulator that holds 256 times 256 would drop all the ones.
TEST(KnownAnswers, LongSumsOfFp8) {
  constexpr i64 side = 64, k = 8192;
  const DeviceArray<e4m3> a(
      tabulate(side * k, [](i64 i) { return i % k == 0 ? 256 : int{i % k >= 128}; }));
  const DeviceArray<float> c(repeated(side * side, 0));
  gemm(tensor(a, {side, k}), tensor(a, {side, k}).transposed(), tensor(c, {side, side}));
  EXPECT_THAT(c.read(), Each(73600));
}

/// gfx942 multiplies these types, and other chips widen them.
TEST(KnownAnswers, TheNanOfFnuzReachesItsRow) {
  constexpr i64 side = 16, k = 32;
  for (Device* device : {&default_device(), &device_for("emu:gfx942")}) {
    const DeviceArray<e4m3fnuz> a(
        tabulate(side * k, [](i64 i) { return i == 5 * k + 9 ? not_a_number : 1; }), *device);
    const DeviceArray<e5m2fnuz> b(repeated(side * k, 1), *device);
    const DeviceArray<float> c(repeated(side * side, 0), *device);
    gemm(tensor(a, {side, k}), tensor(b, {side, k}).transposed(), tensor(c, {side, side}), {},
         nullptr, *device);
    EXPECT_THAT(c.read(),
                testing::Pointwise(testing::NanSensitiveFloatEq(), tabulate(side * side, [](i64 i) {
                                     return i / side == 5 ? not_a_number : k;
                                   })));
  }
}

/// One row of activations times a layer [128, 64] whose words are all alike, with a scale of 1.
class FourBitWeights : public testing::Test {
 protected:
  static constexpr i64 k = 128, n = 64;

  Checkpoint layer(bool awq, u32 codes, u32 zero) {
    words_ = {codes, zero * 0x11111111};
    return {Tensor(words_.data(), DataType::i32, {awq ? k : k / 8, awq ? n / 8 : n}, {0, 0}),
            Tensor(&words_[1], DataType::i32, {1, n / 8}, {0, 0}),
            Tensor(&scale_, DataType::f32, {1, n}, {0, 0}), k};
  }
  QuantisedWeights gptq(GptqFormat format, u32 codes, u32 zero) {
    return pack_gptq(layer(false, codes, zero), format, DataType::f16);
  }
  QuantisedWeights awq(u32 codes) { return pack_awq(layer(true, codes, 0), DataType::f16); }

  static std::vector<float> product(const QuantisedWeights& weights,
                                    const std::vector<float>& row = repeated(k, 1)) {
    const DeviceArray<f16> a(row), c(repeated(n, not_a_number));
    gemm(tensor(a, {1, k}), weights, tensor(c, {1, n}));
    return c.read();
  }

 private:
  std::array<u32, 2> words_{};
  float scale_ = 1;
};

TEST_F(FourBitWeights, GptqStoresItsZeroPointLessOneOnlyInTheFirstFormat) {
  constexpr u32 nines = 0x99999999;
  EXPECT_THAT(product(gptq(GptqFormat::v1, nines, 7)), Each(128));
  EXPECT_THAT(product(gptq(GptqFormat::v2, nines, 8)), Each(128));
  EXPECT_THAT(product(gptq(GptqFormat::v1, nines, 15)), Each(1152));
  EXPECT_THAT(product(gptq(GptqFormat::v2, nines, 0)), Each(1152));
  EXPECT_THAT(product(awq(nines)), Each(1152));
}

/// GPTQ's words are the ones in plain order, and run along K.
TEST_F(FourBitWeights, AwqInterleavesItsNibbles) {
  constexpr u32 word = 0x75316420;
  const auto only = [](i64 place) { return tabulate(k, [=](i64 i) { return i == place; }); };
  EXPECT_EQ(product(awq(word), only(0)), tabulate(n, [](i64 i) { return i % 8; }));
  for (i64 place = 0; place < 8; ++place)
    EXPECT_THAT(product(gptq(GptqFormat::v2, word, 0), only(place)),
                Each(place % 4 * 2 + place / 4));
}

/// The emulator has so few processors that it splits only a single tile.
class EverySplit : public testing::Test {
 protected:
  static void expect_each(const GemmProblem& problem, float expected) {
    int splits = 0;
    for (const char* split : {"64x64x*", "split*w", "split*c"}) {
      const auto all = choices_like({"64x64x*", split}, problem, {}, default_device().info());
      for (const std::string& choice : all) {
        if (patterns_of(choice) != patterns_of(all.front())) continue;
        const DeviceArray<float> c(
            repeated(problem.c.extents[0] * problem.c.extents[1], not_a_number));
        plan(problem, {.choice = choice}).run({.c = c.data()});
        EXPECT_THAT(c.read(), Each(expected)) << choice;
        splits += int{choice.find("split") != std::string::npos};
      }
    }
    EXPECT_GT(splits, 0);
  }
};

TEST_F(EverySplit, FindsItsOwnSparseMetadata) {
  const i64 side = has_gpu() ? 128 : 64, k = 256;
  const DeviceArray<f16> dense(
      tabulate(side * k, [&](i64 i) { return (i % 4 < 2) == (i % k < k / 2); })),
      b(tabulate(k * side, [&](i64 i) { return i / side % 4; }));
  const SparseMatrix a = compress(tensor(dense, {side, k}));
  expect_each(problem_of(a, tensor(b, {k, side}), Tensor(nullptr, DataType::f32, {side, side})),
              192);
}

TEST_F(EverySplit, FindsItsOwnBlockScales) {
  const i64 side = has_gpu() ? 256 : 64, k = 512;
  const DeviceArray<e4m3> ones(repeated(side * k, 1));
  const DeviceArray<float> scales(tabulate(side * 4, [](i64 i) { return 1 << i % 4; }));
  expect_each({tensor(ones, {side, k}),
               tensor(ones, {side, k}).transposed(),
               Tensor(nullptr, DataType::f32, {side, side}),
               {.a_block_scales = tensor(scales, {side, 4}),
                .b_block_scales = tensor(scales, {ceil_div(side, 128), 4}).transposed()}},
              10880);
}

TEST(KnownAnswers, TuningAddsNothingToTheCallersOutput) {
  const DeviceArray<float> ones(repeated(128 * 64, 1)), c(repeated(128 * 128, 1));
  const GemmProblem problem{
      tensor(ones, {128, 64}), tensor(ones, {64, 128}), tensor(c, {128, 128}), {.beta = 1}};
  const Plan tuned = plan(problem, {.choice = tune(problem, {.limit = 1, .save = false}).winner});
  for (const float expected : {65.0F, 129.0F}) {
    tuned.run();
    EXPECT_THAT(c.read(), Each(expected));
  }
}

}  // namespace
}  // namespace heddle::test
