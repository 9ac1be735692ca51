// Each operation and format on a GPU, with a tensor of more than 2^31 elements and 4 GiB.
#include <gmock/gmock.h>

#include "faults/specimen.hpp"
#include "gemm/devices.hpp"
#include "support/device_array.hpp"

namespace heddle::test {
namespace {

const std::string images = "conv --input 641,64,240,240 --filter 64,3,3 --pad 1";

const Specimen huge[] = {
    {"a", "gemm --m 600001 --n 24 --k 4096"},
    {"b_along_n", "gemm --m 24 --n 600008 --k 4096 --layout nn"},
    {"unaligned", "gemm --m 600001 --n 23 --k 4095 --layout tn"},
    {"tiny_batch", "gemm --m 16 --n 16 --k 16 --batch 9000001"},
    {"thin_operand", "gemm --m 2 --n 600001 --k 4096", {"thin"}},
    {"thin_output", "gemm --m 46400 --n 46408 --k 2", {"thin"}},
    {"residual", "gemm --m 46400 --n 46408 --k 16 --residual"},
    {"groups_along_m", "gemm --group-m 300000,0,300001 --n 4096 --k 16"},
    {"f32", "gemm --m 600001 --n 136 --k 3584 --dtype f32"},
    {"i8", "gemm --m 1100001 --n 24 --k 4096 --dtype i8"},
    {"fp8", "gemm --m 1100001 --n 24 --k 4096 --dtype e4m3 --block-scales"},
    {"u4", "gemm --m 2200001 --n 24 --k 4096 --dtype u4"},
    {"w4a16", "gemm --m 3 --n 2200001 --k 4096 --dtype w4a16"},
    {"sparse", "gemm --m 1100001 --n 24 --k 4096 --sparse"},
    {"conv_forward", images},
    {"conv_backward_data", images + " --stride 2 --pass dgrad"},
    {"conv_backward_weight", images + " --stride 2 --pass wgrad"},
    {"conv_nchw", images + " --stride 2 --layout nchw"},
    {"conv_depthwise", images + " --groups 64"},
    {"conv_of_one_image", "conv --input 1,64,6001,6001 --filter 8,3,3 --pad 1"},
    {"einsum", "einsum adb,cd->cba --extents a=3001,b=2048,c=8,d=384"},
    {"einsum_output", "einsum ad,bdc->bac --extents a=1025,b=1025,c=2056,d=8"},
    {"permute", "permute --extents 46343,46345 --order 1,0"},
    {"permute_bytes", "permute --extents 1100,2052,2052 --order 0,2,1 --dtype i8"}};

class Huge : public testing::TestWithParam<Specimen> {
 protected:
  void SetUp() override {
    if (!has_gpu() || default_device().info().memory_bytes < std::size_t{60} << 30)
      GTEST_SKIP() << "there is no GPU with 60 GiB";
  }
};

TEST_P(Huge, IsRight) {
  const Verified run = verified(GetParam(), /*thinning=*/4);
  EXPECT_EQ(run.fault, "") << run.plan.choice();
}

/// Its span, 4294967304, is 8 in 32 bits.
TEST_F(Huge, RowsFarApart) {
  constexpr i64 rows = 65537, pitch = 65536, last = (rows - 1) * pitch;
  Device& device = default_device();
  const Buffer a(device, last + 8);
  device.fill(a.data(), 1, last);
  device.fill(static_cast<char*>(a.data()) + last, 3, 8);
  const DeviceArray<i8> ones(repeated(64, 1));
  const DeviceArray<i32> c(repeated(rows * 8, 0));
  gemm(Tensor(a.data(), DataType::i8, {rows, 8}, {pitch, 1}),
       Tensor(ones.data(), DataType::i8, {8, 8}), Tensor(c.data(), DataType::i32, {rows, 8}));
  EXPECT_TRUE(c.read() == tabulate(rows * 8, [](i64 i) { return i / 8 == rows - 1 ? 24 : 8; }));
}

INSTANTIATE_TEST_SUITE_P(OnGpu, Huge, testing::ValuesIn(huge),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace heddle::test
