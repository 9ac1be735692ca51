// ldmatrix, mma.sync and cp.async, against the layouts of the PTX manual. A row of a failure is a
// lane.
#include <algorithm>
#include <numeric>

#include "arch/harness.hpp"

namespace heddle::testing_arch {
namespace {

KernelSource kernel() {
  return probe_kernel("warp_probe", R"(
template <class T, class Sum, int Depth>
HEDDLE_DEVICE void multiply(const Probe& probe) {
  const auto a = read<Vec<T, Depth / 2>>(probe, 12, 0);
  const auto b = read<Vec<T, Depth / 4>>(probe, 12, 4);
  auto c = read<Vec<Sum, 4>>(probe, 12, 8);
  mma(c, a, b);
  write(probe, c);
}
// Every third lane's copy is not valid.
template <int Bytes>
HEDDLE_DEVICE void copy(const Probe& probe) {
  char* place = shared_memory() + Bytes * thread_index();
  Shared::store(place, read<Vec<u32, Bytes / 4>>(probe, 0, 0));
  copy_async<Bytes>(place, probe.input + Bytes / 4 * thread_index(), thread_index() % 3 != 0);
  copy_async_commit();
  copy_async_wait<0>();
  named_barrier(1, 32);
  write(probe, Shared::load<Vec<u32, Bytes / 4>>(shared_memory() + Bytes * (31 - thread_index())));
}
template <Target Chip>
HEDDLE_DEVICE void run(const Probe& probe) {
  if (probe.which < 2) {
    copy_input_to_shared(probe, 32);
    wave_sync();
    const char* row = shared_memory() + 16 * read<int>(probe, 1, 0);
    write(probe, probe.which == 0 ? load_matrices<false>(row) : load_matrices<true>(row));
  }
  if (probe.which == 2) multiply<f16, float, 8>(probe);
  if (probe.which == 3) multiply<f16, f16, 8>(probe);
  if constexpr (Chip != Target::sm_75) {
    if (probe.which == 5) multiply<f16, float, 16>(probe);
    if (probe.which == 6) multiply<f16, f16, 16>(probe);
    if (probe.which == 7) multiply<bf16, float, 16>(probe);
    if (probe.which == 8) copy<4>(probe);
    if (probe.which == 9) copy<8>(probe);
    if (probe.which == 10) copy<16>(probe);
  }
})");
}

constexpr LaunchShape shape{.threads = 32, .shared_bytes = 1024};

class Turing : public OnDevice {
 protected:
  bool suits(const TargetInfo& target) const override { return target.vendor == Vendor::nvidia; }

  template <class T, class Sum>
  void check_mma(int which, int depth) {
    SCOPED_TRACE(testing::Message() << "case " << which << " of the kernel, k = " << depth);
    const SmallIntegers a(16, depth, random_);
    const SmallIntegers b(8, depth, random_);
    const SmallIntegers c(16, 8, random_);
    constexpr int per_word = 4 / sizeof(Sum);
    Words input(12 * 32);
    Words expected;
    for (int lane = 0; lane < 32; ++lane) {
      const auto row = [&](int i) { return lane / 4 + i / 2 % 2 * 8; };
      const auto column = [&](int i) { return lane % 4 * 2 + i % 2; };
      for (int i = 0; i < depth / 2; ++i)
        put(input, 24 * lane + i, T(a(row(i), column(i) + i / 4 * 8)));
      for (int i = 0; i < depth / 4; ++i)
        put(input, 24 * lane + 8 + i, T(b(lane / 4, column(i) + i / 2 * 8)));
      for (int i = 0; i < 4; ++i) {
        // The sums start at an odd half, so that none is a zero, whose sign may differ.
        const float start = c(row(i), column(i)) + 0.5F;
        put(input, (12 * lane + 8) * per_word + i, Sum(start));
        put(expected, 4 * lane + i, Sum(a.dot(row(i), b, column(i), start)));
      }
    }
    expect_output(kernel(), shape, {.which = which}, input, expected, 4 / per_word);
  }
};

class Ampere : public Turing {
  bool suits(const TargetInfo& target) const override { return target.async_copy; }
};

TEST_P(Turing, LoadsMatricesPlainAndTransposed) {
  // The first 32 words say which row of 16 bytes each lane names. Those rows follow.
  Words input = random_words(32 + 4 * 32);
  std::iota(input.begin(), input.begin() + 32, 8);
  std::shuffle(input.begin(), input.begin() + 32, random_);
  const auto element = [&](int matrix, int row, int column) {
    return static_cast<u16>(input[4 * input[8 * matrix + row] + column / 2] >> column % 2 * 16);
  };
  for (const int transposed : {0, 1}) {
    SCOPED_TRACE(transposed != 0 ? "transposed" : "plain");
    Words expected;
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < 8; ++i) {
        const int along = lane % 4 * 2 + i % 2;
        put(expected, 8 * lane + i,
            transposed != 0 ? element(i / 2, along, lane / 4) : element(i / 2, lane / 4, along));
      }
    }
    expect_output(kernel(), shape, {.which = transposed}, input, expected, 4);
  }
}

TEST_P(Turing, Multiplies) {
  check_mma<f16, float>(2, 8);
  check_mma<f16, f16>(3, 8);
}

TEST_P(Ampere, Multiplies) {
  check_mma<f16, float>(5, 16);
  check_mma<f16, f16>(6, 16);
  check_mma<bf16, float>(7, 16);
}

TEST_P(Ampere, CopiesAsynchronouslyOrFillsWithZeros) {
  for (const int doublings : {0, 1, 2}) {
    const int words = 1 << doublings;
    SCOPED_TRACE(testing::Message() << 4 * words << " bytes");
    const Words input = random_words(32 * words);
    Words expected;
    for (int source = 31; source >= 0; --source) {
      for (int i = 0; i < words; ++i)
        expected.push_back(source % 3 == 0 ? 0 : input[source * words + i]);
    }
    expect_output(kernel(), shape, {.which = 8 + doublings}, input, expected, words);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Turing, testing::Values("sm_90a", "gpu"), device_name);
INSTANTIATE_TEST_SUITE_P(On, Ampere, testing::Values("sm_90a", "gpu"), device_name);

}  // namespace
}  // namespace heddle::testing_arch
