// Targets: sm_90a gfx942
// The device op on strided operands.
#include "op/gemm_check.hpp"
#include "support/helpers.hpp"

namespace heddle::test {

struct AddPosition {
  float scale;
  HEDDLE_DEVICE float operator()(float sum, Position at) const {
    return sum + scale * static_cast<float>(at.m - 2 * at.n + 3 * at.batch);
  }
};

namespace {

constexpr Config small{.tile = {64, 64, 32}};
constexpr Config unaligned{.tile = {64, 64, 32}, .align = {1, 1}};

int ragged(Random& random) { return static_cast<int>(random.between(1, 90)); }
int in_eights(Random& random) { return 8 * static_cast<int>(random.between(1, 11)); }

TEST(DeviceOp, WithNoConfigTakesAnyOperands) {
  Random random("no config");
  for (int i = 0; i < cases(6); ++i) {
    const int m = ragged(random), n = ragged(random);
    const int k = i == 0 ? 0 : i % 3 == 0 ? ragged(random) : in_eights(random);
    auto a = matrix<f16>(packed<M, K>(m, k), random, i % 4 == 1 ? 1 : 0);
    auto b = matrix<f16>(packed<N, K>(n, k), random);
    auto c = matrix<f16>(packed<M, N>(m, n), random, i % 2);
    check(make_gemm(a.on_device(), b.on_device(), c.on_device()), a, b, c, plain_sum);
  }
}

TEST(DeviceOp, ScalesAndReadsTheOutputOnlyForANonZeroBeta) {
  Random random("alpha and beta");
  for (int i = 0; i < cases(4); ++i) {
    const int m = ragged(random), n = in_eights(random), k = in_eights(random);
    const float beta = i % 2 == 0 ? 0 : -2;
    auto a = matrix<bf16>(packed<M, K>(m, k), random);
    auto b = matrix<bf16>(packed<K, N>(k, n), random);
    auto c = matrix<bf16>(packed<M, N>(m, n), random);
    constexpr unsigned char nan_byte = 0xff;
    if (beta == 0) default_device().fill(c.on_device().data(), nan_byte, sizeof(bf16) * m * n);
    check(make_gemm<small>(a.on_device(), b.on_device(), c.on_device(),
                           chain(Scale{0.5F}, AddScaled{c.on_device(), beta})),
          a, b, c, [=](float sum, float old, Position) { return sum / 2 + beta * old; });
  }
}

TEST(DeviceOp, BroadcastsOverABatchAndCallsAFunctor) {
  Random random("batch");
  for (int i = 0; i < cases(4); ++i) {
    const int m = ragged(random), n = ragged(random), k = ragged(random), batch = 1 + i % 3;
    auto a = matrix<float>(packed<K, Batch, M>(k, batch, m), random, i % 4);
    auto b = matrix<float>(packed<N, K>(n, k), random);
    auto c = matrix<float>(packed<Batch, N, M>(batch, n, m), random);
    check(make_gemm<unaligned>(a.on_device(), b.on_device(), c.on_device(), AddPosition{2}), a, b,
          c, [](float sum, float, Position at) {
            return sum + static_cast<float>(2 * (at.m - 2 * at.n + 3 * at.batch));
          });
  }
}

TEST(DeviceOp, SplitsKOverItsWorkspace) {
  constexpr Config split{.tile = {64, 64, 32}, .split = 11};
  Random random("split");
  for (int i = 0; i < cases(4); ++i) {
    const int m = in_eights(random), n = in_eights(random), k = 20 + 133 * (i % 4);
    auto a = matrix<f16>(packed<K, M>(k, m), random);
    auto b = matrix<f16>(packed<Batch, K, N>(2, k, n), random);
    auto c =
        matrix<float>(strided(at<Batch, M, N>(2, m, n), at<Batch, M, N>(1, 2 * n + i, 2)), random);
    const auto op =
        make_gemm<split>(a.on_device(), b.on_device(), c.on_device(), Add{c.on_device()});
    EXPECT_EQ(op.workspace_bytes(), std::min(11, ceil_div(k, 32)) * 2 * m * n * 4);
    EXPECT_THAT([&] { op.run(); }, raises("needs workspace_bytes()"));
    EXPECT_THAT([&] { op.run(a.on_device().data()); }, raises("the workspace overlaps"));
    check(op, a, b, c, [](float sum, float old, Position) { return sum + old; });
  }
}

TEST(DeviceOp, RefusesInWords) {
  const DeviceArray<f16> memory(repeated(3 * 4096, 1));
  f16* const a = memory.data();
  f16* const b = a + 4096;
  f16* const c = b + 4096;
  const auto op = [](f16* x, int m, int k, f16* y, int n, int depth, f16* z, int rows) {
    return make_gemm<Config{}>(view(x, packed<M, K>(m, k)), view(y, packed<N, K>(n, depth)),
                               view(z, packed<M, N>(rows, n)));
  };
  const auto expect = [](const auto& refusing, const std::string& cause) {
    EXPECT_THAT(refusing.unsupported(), testing::HasSubstr(cause));
    EXPECT_THAT([&] { refusing.run(); }, raises(cause));
  };
  expect(op(a + 1, 8, 8, b, 8, 8, c, 8), ".align");
  expect(op(a, 8, 7, b, 8, 7, c, 8), ".align");
  expect(op(a, 8, 8, b, 8, 16, c, 8), "length of K");
  expect(op(a, 8, 8, b, 8, 8, c, 9), "length of M");
  expect(op(a, -1, 8, b, 8, 8, c, 8), "length of M");
  expect(op(a, -8, 8, b, 8, 8, c, -8), "negative");
  expect(op(a, 8, 8, b, 8, 8, a + 56, 8), "overlaps a or b");
  EXPECT_THAT([&] { op(nullptr, 8, 8, b, 8, 8, c, 8).run(); }, raises("not in the current device"));
  EXPECT_NO_THROW(op(nullptr, 0, 8, nullptr, 8, 8, nullptr, 0).run());
  EXPECT_THAT(memory.read(), testing::Each(1));
}

}  // namespace
}  // namespace heddle::test
