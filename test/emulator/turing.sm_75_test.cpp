#include "harness.hpp"

namespace heddle::emulator_test {
namespace {

TEST(Turing, ReportsWhatItLacks) {
  expect_caught("sm_75 has no mma.m16n8k16", {.threads = 32}, [](bool broken) {
    Vec<float, 4> c{};
    if (broken) nvidia::mma(c, Vec<f16, 8>{}, Vec<f16, 4>{});
    nvidia::mma(c, Vec<f16, 4>{}, Vec<f16, 2>{});
  });
  expect_fault("sm_75 has no cp.async", {}, [] { nvidia::copy_async_commit(); });
  expect_fault("sm_75 has no wgmma", {}, [] { nvidia::wgmma_fence(); });
  expect_fault("0 to 65536 bytes of shared memory", {.shared_bytes = 65537}, [] {});
}

}  // namespace
}  // namespace heddle::emulator_test
