// A GEMM from plain C++. The runtime picks a kernel for the GPU, or for the emulator if there is
// none, compiles it once, and caches it.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "heddle/gemm.hpp"

using namespace heddle;

int main() try {
  constexpr std::int64_t m = 50, n = 36, k = 20;
  std::vector<float> inputs(m * k + n * k), c(m * n);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<float>(i % 7) - 3;

  Device& device = default_device();
  const Buffer on_inputs(device, inputs.size() * sizeof(float));
  const Buffer on_c(device, c.size() * sizeof(float));
  device.copy(on_inputs.data(), inputs.data(), on_inputs.bytes());

  // Tensors refer to memory; a transpose only exchanges their strides.
  const auto* first = static_cast<const float*>(on_inputs.data());
  const Tensor x(first, DataType::f32, {m, k});
  const Tensor weights(first + m * k, DataType::f32, {n, k});
  const Tensor y(on_c.data(), DataType::f32, {m, n});
  gemm(x, weights.transposed(), y, {.activation = Activation::relu});

  // Or plan once and run many times. A run may be given other pointers.
  const Plan layer = plan({x, weights.transposed(), y, {.activation = Activation::relu}});
  const Buffer workspace(device, layer.workspace_bytes());
  layer.run({.c = on_c.data()}, workspace.data());
  device.synchronize(nullptr);
  device.copy(c.data(), on_c.data(), on_c.bytes());

  int wrong = 0;
  for (std::int64_t i = 0; i < m * n; ++i) {
    float sum = 0;
    for (std::int64_t l = 0; l < k; ++l) sum += inputs[i / n * k + l] * inputs[(m + i % n) * k + l];
    wrong += static_cast<int>(c[i] != std::max(sum, 0.0F));
  }
  std::printf("%s, %s: %d elements wrong\n", to_string(device.info().target).c_str(),
              layer.choice().c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
