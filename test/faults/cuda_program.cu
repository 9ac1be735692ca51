// heddle inside a CUDA program, whose own device code is built for another chip than the GPU.
#include <cuda_runtime.h>

#include "heddle/gemm.hpp"
#include "heddle/op/gemm.hpp"
#include "support/device_array.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

using dim::M, dim::N, dim::K;
using testing::Each;

/// It comes first, so that heddle has yet to find the GPU. In the global mode, any unsafe call of
/// any thread would spoil the capture.
TEST(CudaProgram, SetsHeddleUpInsideAGlobalCapture) {
  constexpr i64 side = 64, k = 8192, room = 32 << 20;
  const std::vector<f16> ones(side * k, f16(1.0F));
  std::vector<float> result(side * side);
  void *a = nullptr, *c = nullptr, *workspace = nullptr;
  cudaStream_t recording = nullptr, replaying = nullptr;
  ASSERT_EQ(cudaMalloc(&a, 2 * ones.size()), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&c, 4 * result.size()), cudaSuccess);
  ASSERT_EQ(cudaMalloc(&workspace, room), cudaSuccess);
  cudaMemcpy(a, ones.data(), 2 * ones.size(), cudaMemcpyHostToDevice);
  cudaStreamCreate(&recording);
  cudaStreamCreate(&replaying);

  ASSERT_EQ(cudaStreamBeginCapture(recording, cudaStreamCaptureModeGlobal), cudaSuccess);
  const Tensor operand(a, DataType::f16, {side, k});
  const Plan split = plan({operand, operand.transposed(), Tensor(c, DataType::f32, {side, side})});
  ASSERT_LE(split.workspace_bytes(), std::size_t{room});
  split.run({}, workspace, recording);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(recording, &graph), cudaSuccess);
  EXPECT_THAT(split.choice(), testing::HasSubstr("split"));

  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph, 0), cudaSuccess);
  for (int replay = 0; replay < 3; ++replay) {
    cudaMemset(c, 0, 4 * result.size());
    cudaGraphLaunch(executable, replaying);
    ASSERT_EQ(cudaMemcpy(result.data(), c, 4 * result.size(), cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_THAT(result, Each(k));
  }
}

TEST(CudaProgram, HearsThatItsKernelIsForAnotherChip) {
  const DeviceArray<float> ones(repeated(16, 1)), c(repeated(16, 7));
  const auto call = [&] {
    make_gemm<Config{.tile = {32, 32, 8}, .atom = AtomKind::dlops}>(
        view(ones.data(), packed<M, K>(4, 4)), view(ones.data(), packed<N, K>(4, 4)),
        view(c.data(), packed<M, N>(4, 4)))
        .run();
  };
  EXPECT_THAT(call,
              raises(std::string("built for ") + describe(build_target).name + " on this sm_"));
  EXPECT_THAT(c.read(), Each(7));
}

}  // namespace
}  // namespace heddle::test
