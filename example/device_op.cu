// A GEMM instantiated in host code, with a functor of our own. The same source builds with nvcc,
// with hipcc, and with g++ for the emulator.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/op/gemm.hpp"

using namespace heddle;
using dim::K, dim::M, dim::N;

struct BiasRelu {
  const float* bias;
  HEDDLE_DEVICE float operator()(float sum, Position at) const {
    return greater(sum + bias[at.n], 0.0F);
  }
};

template <class T>
Buffer upload(Device& device, const std::vector<T>& values) {
  Buffer buffer(device, values.size() * sizeof(T));
  device.copy(buffer.data(), values.data(), buffer.bytes());
  return buffer;
}

int main() try {
  constexpr i64 m = 200, n = 136, k = 72;
  std::vector<f16> a(m * k), b(n * k);
  std::vector<float> bias(n), c(m * n);
  for (i64 i = 0; i < m * k; ++i) a[i] = f16(static_cast<float>(i % 7 - 3));
  for (i64 i = 0; i < n * k; ++i) b[i] = f16(static_cast<float>(i % 5 - 2));
  for (i64 j = 0; j < n; ++j) bias[j] = static_cast<float>(j % 3);

  Device& device = default_device();
  const Buffer on_a = upload(device, a), on_b = upload(device, b);
  const Buffer on_bias = upload(device, bias), on_c = upload(device, c);

  // The views' types say that K is contiguous in both operands. The rest of the config is the
  // target's.
  const auto op = make_gemm<Config{.tile = {128, 128, 32}}>(
      view(static_cast<const f16*>(on_a.data()), packed<M, K>(m, k)),
      view(static_cast<const f16*>(on_b.data()), packed<N, K>(n, k)),
      view(static_cast<float*>(on_c.data()), packed<M, N>(m, n)),
      BiasRelu{static_cast<const float*>(on_bias.data())});
  if (const char* why = op.unsupported()) throw Error(why);
  const Buffer workspace(device, op.workspace_bytes());
  op.run(workspace.data());
  device.synchronize(nullptr);
  device.copy(c.data(), on_c.data(), on_c.bytes());

  int wrong = 0;
  for (i64 i = 0; i < m * n; ++i) {
    float sum = bias[i % n];
    for (i64 l = 0; l < k; ++l) sum += a[i / n * k + l] * b[i % n * k + l];
    wrong += static_cast<int>(c[i] != std::max(sum, 0.0F));
  }
  std::printf("%s: %d of %ld elements wrong\n", to_string(device.info().target).c_str(), wrong,
              m * n);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
