// Worked examples of the formats, and what their packers and checks refuse.
#include <gmock/gmock.h>

#include "heddle/packed.hpp"
#include "support/device_array.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using enum DataType;

template <class T>
Tensor tensor(const DeviceArray<T>& array, std::initializer_list<i64> extents) {
  return {array.data(), number_of<T>, extents};
}

template <class Call>
void expect_refusal(const Call& call, const char* words) {
  EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(words)));
}

TEST(KnownFormats, ZeroPoints) {
  const DeviceArray<heddle::u8> a({0x21, 0xf3}), b({0x04, 0x79}), za({3}), zb({8});
  const DeviceArray<heddle::i32> c({-1});
  const GemmProblem problem{Tensor(a.data(), u4, {1, 4}),
                            Tensor(b.data(), u4, {1, 4}).transposed(),
                            tensor(c, {1, 1}),
                            {.a_zero_points = tensor(za, {1}), .b_zero_points = tensor(zb, {1})}};
  plan(problem).run();
  EXPECT_THAT(c.read(), ElementsAre(4));
  expect_refusal(
      [&] {
        plan({Tensor(a.data(), u4, {2, 3}, {3, 1}), Tensor(b.data(), u4, {3, 1}),
              Tensor(nullptr, i32, {2, 1})});
      },
      "even strides");
}

TEST(KnownFormats, RowSumsAreAllTheWorkspace) {
  const Tensor zero(nullptr, u8, {1});
  const GemmProblem problem{Tensor(nullptr, u4, {4096, 512}),
                            Tensor(nullptr, u4, {2048, 512}).transposed(),
                            Tensor(nullptr, i32, {4096, 2048}),
                            {.a_zero_points = zero, .b_zero_points = zero}};
  EXPECT_EQ(plan(problem, {}, device_for("emu:sm_80")).workspace_bytes(), 4 * (4096 + 2048));
}

TEST(KnownFormats, BlockScales) {
  const DeviceArray<heddle::e4m3> ones(repeated(256, 1));
  const DeviceArray<float> sa({0.5, 2}), sb({4, 0.25}), c({0});
  GemmOptions options{.a_block_scales = tensor(sa, {1, 2}), .b_block_scales = tensor(sb, {2, 1})};
  const auto run = [&] {
    gemm(tensor(ones, {1, 256}), tensor(ones, {256, 1}), tensor(c, {1, 1}), options);
  };
  run();
  EXPECT_THAT(c.read(), ElementsAre(320));
  options.b_block_scales = {};
  expect_refusal(run, "b's block scales must be given");
  expect_refusal(
      [&] {
        gemm(tensor(ones, {1, 256}), Tensor(ones.data(), e4m3fnuz, {256, 1}), tensor(c, {1, 1}));
      },
      "a is e4m3 but b is e4m3fnuz");
}

/// With 14 bits, a sum that has reached 2^14 loses each further product of one.
TEST(KnownFormats, SumsOfFp8ArePromoted) {
  constexpr int k = 4096;
  const DeviceArray<heddle::e4m3> a(tabulate(k, [](i64 i) {
    return i == 0 ? 256 : i >= 128 && i % 32 == 0 ? 1 : 0;
  }));
  const DeviceArray<float> c({0});
  gemm(tensor(a, {1, k}), tensor(a, {k, 1}), tensor(c, {1, 1}));
  EXPECT_THAT(c.read(), ElementsAre(65536 + (k - 128) / 32));
}

TEST(KnownFormats, Fp8OutputsSaturate) {
  const DeviceArray<heddle::e4m3> a({448}), b({1, 2, -2, 0x1p-9}), c(repeated(4, 0));
  gemm(tensor(a, {1, 1}), tensor(b, {1, 4}), tensor(c, {1, 4}));
  EXPECT_THAT(c.read(), ElementsAre(448, 448, -448, 0.875));
}

TEST(KnownFormats, Tf32RoundsToNearest) {
  if (describe(default_device().info().target.target).vendor != Vendor::nvidia) GTEST_SKIP();
  const DeviceArray<float> a({1 + 0x3p-12F, 1 + 0x1p-12F, 0, 0}), b({1, 0, 0, 0, 0, 1, 0, 0}),
      c({0, 0});
  plan({tensor(a, {1, 4}), tensor(b, {2, 4}).transposed(), tensor(c, {1, 2}), {.tf32 = true}},
       {.atom = describe(default_device().info().target.target).matrix_atom})
      .run();
  EXPECT_THAT(c.read(), ElementsAre(1 + 0x1p-10F, 1));
}

/// The weights themselves, as their product with the identity.
std::vector<float> unpacked(const QuantisedWeights& weights) {
  const i64 k = weights.k, n = weights.nibbles.extents[1];
  const DeviceArray<heddle::f16> identity(tabulate(k * k, [&](i64 i) { return i % (k + 1) == 0; })),
      c(repeated(k * n, 99));
  gemm(tensor(identity, {k, k}), weights, tensor(c, {k, n}));
  return c.read();
}

TEST(KnownFormats, Gptq) {
  const u32 q = 0x76543210, zeros[] = {0x77777777, 0x77777777};
  const float scales[] = {0.5, 2};
  int groups[] = {1, 0, 0, 1, 1, 0, 1, 0};
  Checkpoint layer{Tensor(&q, i32, {1, 1}), Tensor(zeros, i32, {1, 1}), Tensor(scales, f32, {1, 1}),
                   -1};
  EXPECT_EQ(unpacked(pack_gptq(layer, GptqFormat::v1, f16)),
            tabulate(8, [](i64 i) { return (i - 8) * 0.5; }));
  EXPECT_EQ(unpacked(pack_gptq(layer, GptqFormat::v2, f16)),
            tabulate(8, [](i64 i) { return (i - 7) * 0.5; }));

  layer = {layer.qweight, Tensor(zeros, i32, {2, 1}), Tensor(scales, f32, {2, 1}), 0,
           Tensor(groups, i32, {8})};
  const auto pack = [&] { return pack_gptq(layer, GptqFormat::v1, f16); };
  EXPECT_THAT(unpacked(pack()), ElementsAre(-16, -3.5, -3, -10, -8, -1.5, -4, -0.5));
  groups[5] = 2;
  expect_refusal(pack, "g_idx[5] is 2");
  layer.g_idx = {};
  expect_refusal(pack, "group_size");
  layer.group_size = 128;
  expect_refusal(pack, "1 groups of 128, but the scales have 2");
}

TEST(KnownFormats, APlanTakesNoPartOfAnotherLayer) {
  const u32 zero = 0;
  const int groups[] = {1, 0};
  const float scale = 1;
  const auto pack = [&](i64 stride) {
    return pack_gptq({Tensor(&zero, i32, {1, 1}), Tensor(&zero, i32, {2, 1}, {0, 0}),
                      Tensor(&scale, f32, {2, 1}, {0, 0}), 0, Tensor(groups, i32, {2}, {stride})},
                     GptqFormat::v2, f16);
  };
  const QuantisedWeights plain = pack(0), reordered = pack(1);
  const auto swap = [](const QuantisedWeights& planned, const QuantisedWeights& other) {
    plan(problem_of(Tensor(nullptr, f16, {1, 2}), planned, Tensor(nullptr, f16, {1, 1})))
        .run({.b = other.nibbles.data,
              .b_group_scales = other.group_scales.data,
              .b_order = other.order.data});
  };
  expect_refusal([&] { swap(plain, reordered); }, "b's order, but the plan was made without");
  expect_refusal([&] { swap(reordered, plain); }, "needs b's order too");
}

TEST(KnownFormats, EachMatrixHasItsOwnMetadata) {
  const DeviceArray<heddle::f16> ones(repeated(2, 1)), b({1, 2, 4, 8, 1, 2, 4, 8}), c({0, 0});
  const DeviceArray<heddle::i32> metadata({0x4, 0xe});
  gemm(Tensor(ones.data(), f16, {2, 1, 2}, {0, 2, 1}), tensor(b, {2, 4, 1}), tensor(c, {2, 1, 1}),
       {.a_metadata = tensor(metadata, {2, 1, 1})});
  EXPECT_THAT(c.read(), ElementsAre(3, 12));
}

TEST(KnownFormats, Awq) {
  const u32 q = 0x75316420, zero = 0x00010000;
  const float scale = 1;
  const QuantisedWeights weights = pack_awq({Tensor(&q, i32, {1, 1}), Tensor(&zero, i32, {1, 1}),
                                             Tensor(&scale, f32, {1, 8}, {0, 0}), 128},
                                            f16);
  EXPECT_THAT(unpacked(weights), ElementsAre(0, 0, 2, 3, 4, 5, 6, 7));
  expect_refusal(
      [&] {
        plan(problem_of(Tensor(nullptr, bf16, {1, 1}), weights, Tensor(nullptr, bf16, {1, 8})));
      },
      "packed for a's type");
  expect_refusal([&] { problem_of(Tensor(nullptr, f16, {1, 2}), weights, {}); }, "packed [1, 8]");
}

TEST(KnownFormats, Sparse) {
  const DeviceArray<heddle::f16> dense({0, 5, 0, 7, 1, 2, 0, 0, 0, 0, 3, 4, 6, 0, 8, 0}),
      b(tabulate(16, [](i64 i) { return i + 1; })), c({0});
  const SparseMatrix a = compress(tensor(dense, {1, 16}));
  u16 metadata = 0;
  default_device().copy(&metadata, a.metadata.data, sizeof metadata);
  EXPECT_EQ(metadata, 0x8e4d);
  gemm(a, tensor(b, {16, 1}), tensor(c, {1, 1}));
  EXPECT_THAT(c.read(), ElementsAre(334));
  expect_refusal([&] { compress(Tensor(dense.data() + 3, f16, {1, 8})); },
                 "row 0 has 3 values other than zero in columns 0 to 3");
}

}  // namespace
}  // namespace heddle::test
