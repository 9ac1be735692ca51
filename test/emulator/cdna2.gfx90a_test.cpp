#include "amd_multiply.hpp"

namespace heddle::emulator_test {
namespace {

TEST(Cdna2, FlushesSubnormalsInMfmaAndDot2) {
  EXPECT_EQ(subnormal_product(), 0);
  run({}, [] {
    const auto tiny = arch::round_pair<f16>(0x1p-20F, 0x1p-20F);
    const auto large = arch::round_pair<f16>(1024, 1024);
    EXPECT_EQ(__builtin_amdgcn_fdot2(tiny, large, 0, false), 0);
    EXPECT_EQ(arch::dot(tiny, large, 0), 0x1p-9F);
  });
}

}  // namespace
}  // namespace heddle::emulator_test
