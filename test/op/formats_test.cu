// Targets: sm_90a gfx942
// The device op on the formats that take a second view, and on f32 and f64.
#include <gmock/gmock.h>

#include "heddle/op/gemm.hpp"
#include "heddle/packed.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle::test {
namespace {

using dim::K, dim::M, dim::N;

constexpr int m = 70, n = 24, k = 160;
constexpr Config small{.tile = {64, 32, 128}};

/// Small whole numbers, whose sums are exact in every format.
std::vector<float> numbers(int count, int least, int most) {
  static Random random("formats");
  return tabulate(count, [&](i64) { return random.between(least, most); });
}

template <class T = float, Config Wanted = small, class A, class B, class Left, class Right>
void check(const A& a, const B& b, Left left, Right right) {
  const DeviceArray<T> c(repeated(m * n, 7));
  const auto op = make_gemm<Wanted>(a, b, view(c.data(), packed<M, N>(m, n)));
  const Buffer workspace(default_device(), op.workspace_bytes() + 16);
  op.run(workspace.data());
  EXPECT_EQ(c.read(), tabulate(m * n, [&](i64 i) {
              float sum = 0;
              for (int term = 0; term < k; ++term) sum += left(i / n, term) * right(i % n, term);
              return sum;
            }));
}

auto rows_of(const std::vector<float>& values) {
  return [&values](i64 row, int term) { return values[row * k + term]; };
}

template <class T>
void check_plain() {
  const std::vector<float> x = numbers(m * k, -300, 300), y = numbers(n * k, -9, 9);
  const DeviceArray<T> a(x), b(y);
  check<T, Config{}>(view(a.data(), packed<M, K>(m, k)), view(b.data(), packed<N, K>(n, k)),
                     rows_of(x), rows_of(y));
}

TEST(DeviceOpFormats, F32) { check_plain<f32>(); }
TEST(DeviceOpFormats, F64) { check_plain<f64>(); }

TEST(DeviceOpFormats, ZeroPoints) {
  const std::vector<float> x = numbers(m * k / 2, 0, 255), y = numbers(n * k / 2, 0, 255),
                           zeros = numbers(m, 0, 15);
  const DeviceArray<u8> a(x), b(y), za(zeros), zb({5});
  const auto nibble = [](const std::vector<float>& bytes, i64 row, int term) {
    return static_cast<float>(static_cast<int>(bytes[(row * k + term) / 2]) >> (term % 2 * 4) & 15);
  };
  check<i32>(
      with_zero_points(view(reinterpret_cast<u4*>(a.data()), packed<M, K>(m, k)),
                       view(za.data(), packed<M>(m))),
      with_zero_points(view(reinterpret_cast<u4*>(b.data()), packed<N, K>(n, k)),
                       view(zb.data(), strided(at<N>(n), at<N>(0)))),
      [&](i64 row, int term) { return nibble(x, row, term) - zeros[row]; },
      [&](i64 row, int term) { return nibble(y, row, term) - 5; });
}

TEST(DeviceOpFormats, BlockScales) {
  const std::vector<float> x = numbers(m * k, -4, 4), y = numbers(n * k, -4, 4),
                           scales = numbers(2 * m, 1, 9);
  const DeviceArray<e4m3> a(x), b(y);
  const DeviceArray<float> sa(scales), sb({3, 5});
  check(
      with_block_scales<1>(view(a.data(), packed<M, K>(m, k)), view(sa.data(), packed<M, K>(m, 2))),
      with_block_scales<128>(view(b.data(), packed<N, K>(n, k)),
                             view(sb.data(), packed<N, K>(1, 2))),
      [&](i64 row, int term) { return rows_of(x)(row, term) * scales[2 * row + term / 128]; },
      [&](i64 row, int term) { return rows_of(y)(row, term) * (term < 128 ? 3.0F : 5.0F); });
}

TEST(DeviceOpFormats, RefusesShortScalesAndRowsThatStartInsideAByte) {
  using dim::Batch;
  const auto c = view(static_cast<float*>(nullptr), packed<Batch, M, N>(2, 2, 1));
  const auto scaled = [](auto values, auto scales) {
    return with_block_scales<1>(view(static_cast<e4m3*>(nullptr), values),
                                view(static_cast<float*>(nullptr), scales));
  };
  EXPECT_THAT(make_gemm<small>(scaled(packed<Batch, M, K>(2, 2, 128), packed<Batch, M, K>(1, 2, 1)),
                               scaled(packed<N, K>(1, 128), packed<N, K>(1, 1)), c)
                  .unsupported(),
              testing::HasSubstr("lengths"));
  u4* nibbles = nullptr;
  EXPECT_THAT(
      make_gemm<small>(view(nibbles, packed<M, K>(2, 3)), view(nibbles, packed<N, K>(1, 3)), c)
          .unsupported(),
      testing::HasSubstr("start on a byte"));
}

TEST(DeviceOpFormats, PackedWeights) {
  const std::vector<int> qweight(k / 8 * m, 0x76543210), qzeros(2 * 9, 0x33333333);
  const std::vector<float> scales = numbers(2 * m, 1, 9), y = numbers(n * k, -4, 4);
  const QuantisedWeights w = pack_gptq({Tensor(qweight.data(), DataType::i32, {k / 8, m}),
                                        Tensor(qzeros.data(), DataType::i32, {2, 9}),
                                        Tensor(scales.data(), DataType::f32, {2, m}), 128},
                                       GptqFormat::v2, DataType::f16);
  const DeviceArray<f16> b(y);
  check(
      with_group_scales<128>(
          view(static_cast<u4*>(w.nibbles.data),
               strided(at<M, K>(m, k), at<M, K>(w.nibbles.strides[1], 1_c))),
          view(static_cast<i32*>(w.group_scales.data),
               strided(at<M, K>(m, 2), at<M, K>(1_c, w.group_scales.strides[0] / 2)))),
      view(b.data(), packed<N, K>(n, k)),
      [&](i64 row, int term) {
        return static_cast<float>(term % 8 - 3) * scales[term / 128 * m + row];
      },
      rows_of(y));
}

TEST(DeviceOpFormats, Sparse) {
  std::vector<float> x = numbers(m * k, -4, 4);
  for (int i = 0; i < m * k; ++i) x[i] *= (i + i / 12) % 4 < 2 ? 1 : 0;
  const std::vector<float> y = numbers(n * k, -4, 4);
  const DeviceArray<f16> dense(x), b(y);
  const SparseMatrix s = compress(Tensor(dense.data(), DataType::f16, {m, k}));
  check(with_metadata(view(static_cast<f16*>(s.values.data),
                           strided(at<M, K>(m, k / 2), at<M, K>(s.values.strides[0], 1_c))),
                      view(static_cast<i32*>(s.metadata.data),
                           strided(at<M, K>(m, k / 32), at<M, K>(1_c, s.metadata.strides[1])))),
        view(b.data(), packed<N, K>(n, k)), rows_of(x), rows_of(y));
}

}  // namespace
}  // namespace heddle::test
