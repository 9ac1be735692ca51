// Targets: sm_90a gfx942
// The device op on bytes, and the transposition that serves them.
#include <gtest/gtest.h>

#include "heddle/op/gemm.hpp"
#include "heddle/thread/transpose_bytes.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle::test {

template <int Interleave>
struct Transposing {
  struct Arguments {
    u8* bytes;
  };
  static constexpr int threads = 64;
  static constexpr int min_blocks = 1;
  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    if (arch::thread_index() != 0) return;
    u32 rows[Interleave];
    for (int i = 0; i < Interleave; ++i) rows[i] = Global::load<u32>(arguments.bytes + 4 * i);
    Vec<u8, Interleave> columns[4];
    transpose_bytes(rows, columns);
    for (int i = 0; i < 4; ++i) Global::store(arguments.bytes + Interleave * i, columns[i]);
  }
};

namespace {

using dim::K, dim::M, dim::N;

template <int Interleave>
void check_transposition() {
  const DeviceArray<u8> bytes(tabulate(4 * Interleave, [](i64 i) { return 100 + i; }));
  arch::launch<Transposing<Interleave>>({.blocks = 1, .threads = 64}, {bytes.data()}, nullptr);
  EXPECT_EQ(bytes.read(), tabulate(4 * Interleave, [](i64 i) {
              return 100 + i % Interleave * 4 + i / Interleave;
            }));
}

TEST(TransposeBytes, ForEachInterleave) {
  check_transposition<4>();
  check_transposition<8>();
  check_transposition<16>();
}

/// An odd K takes the op's second kernel.
TEST(DeviceOp, SumsBytesExactly) {
  Random random("bytes");
  for (const int k : {48, 37}) {
    const int m = static_cast<int>(random.between(1, 90)),
              n = static_cast<int>(random.between(1, 90));
    const auto any = [&](i64) { return random.between(-128, 127); };
    const std::vector<float> x = tabulate(m * k, any), y = tabulate(n * k, any);
    const DeviceArray<i8> a(x), b(y);
    const DeviceArray<i32> c(repeated(m * n, 7));
    make_gemm(view(a.data(), packed<M, K>(m, k)), view(b.data(), packed<N, K>(n, k)),
              view(c.data(), packed<M, N>(m, n)))
        .run();
    EXPECT_EQ(c.read(), tabulate(m * n, [&](i64 i) {
                float sum = 0;
                for (int term = 0; term < k; ++term)
                  sum += x[i / n * k + term] * y[i % n * k + term];
                return sum;
              }));
  }
}

}  // namespace
}  // namespace heddle::test
