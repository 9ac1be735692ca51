#include "amd_multiply.hpp"

namespace heddle::emulator_test {
namespace {

TEST(Rdna4, Multiplies) {
  check_product<emulator::MatrixInstruction::wmma_rdna4, f16>(amd::wmma<f16, f16, 8>);
  check_product<emulator::MatrixInstruction::wmma_rdna4, bf16>(amd::wmma<bf16, bf16, 8>);
}

}  // namespace
}  // namespace heddle::emulator_test
