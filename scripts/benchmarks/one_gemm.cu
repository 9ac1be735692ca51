// One Hopper GEMM instance, whose compile time scripts/benchmark_compile.py measures.
#include "heddle/op/gemm.hpp"

using namespace heddle;
using dim::K, dim::M, dim::N;

void multiply(const f16* a, const f16* b, f16* c, int m, int n, int k) {
  make_gemm<Config{.tile = {128, 256, 64}}>(
      view(a, packed<M, K>(m, k)), view(b, packed<N, K>(n, k)), view(c, packed<M, N>(m, n)))
      .run();
}
