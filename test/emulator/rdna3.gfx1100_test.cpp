#include "amd_multiply.hpp"

namespace heddle::emulator_test {
namespace {

TEST(Rdna3, Multiplies) {
  check_product<emulator::MatrixInstruction::wmma_rdna3, f16>(amd::wmma<f16, f16, 16>);
  check_product<emulator::MatrixInstruction::wmma_rdna3, bf16>(amd::wmma<bf16, bf16, 16>);
}

TEST(Rdna3, ReportsHalfWavesThatDiffer) {
  expect_caught("lane 16 does not repeat", {.threads = 32}, [](bool broken) {
    Vec<float, 8> c{};
    const u32 row = arch::thread_index() % (broken ? 32 : 16);
    amd::wmma(c, Vec<f16, 16>{{row}}, Vec<f16, 16>{});
  });
}

}  // namespace
}  // namespace heddle::emulator_test
