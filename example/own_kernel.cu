// A kernel of our own from heddle's block layer. It scores each query against each document by
// its best match among the document's tokens: the row maxima of a product that is never stored.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "heddle/arch/launch.hpp"
#include "heddle/block/block_gemm.hpp"
#include "heddle/block/copy_loader.hpp"
#include "heddle/block/ring.hpp"
#include "heddle/device.hpp"

using namespace heddle;
using dim::Batch, dim::K, dim::M, dim::N;

struct BestMatch {
  static constexpr int rows = 128, most_tokens = 64, depth = 32, stages = 2;
  using Gemm = BlockGemm<AtomFor<f16>, TileShape{rows, most_tokens, depth}, Grid{4, 1}>;
  using Stage = Zip<Gemm::TileA<true>, Gemm::TileB<true>>;
  static constexpr int threads = Gemm::threads, min_blocks = 1;
  struct Arguments {
    const f16 *queries, *documents;  // rows of k values, a multiple of 8
    float* scores;
    int m, count, tokens, k;
  };

  HEDDLE_DEVICE static void run(const Arguments& p) {
    const auto queries = view(p.queries, packed<M, K>(p.m, p.k));
    const auto documents = view(p.documents, packed<Batch, N, K>(p.count, p.tokens, p.k));
    const auto scores = view(p.scores, packed<M, Batch>(p.m, p.count));
    const int first = arch::block_index() / p.count * rows, which = arch::block_index() % p.count;
    const Work work{.corner = {.m = first, .batch = which},
                    .rows = p.m - first,
                    .columns = p.tokens,
                    .depth = p.k};

    CopyLoader<Gemm::TileA<true>, decltype(queries), threads> a(queries, work);
    CopyLoader<Gemm::TileB<true>, decltype(documents), threads> b(documents, work);
    LockstepRing<Stage, stages, Gemm> ring(&shared_storage<Stage>());
    const int wave = wave_index();
    Gemm::Sums sums{};
    ring.produce(a, b);
    for (int k = 0; k < p.k; k += depth) {
      Stage& stage = ring.wait();
      ring.produce(a, b);
      Gemm::multiply(wave, sums, stage.first, stage.second);
      Gemm::wait(sums);
    }
    ring.drain();

    // The columns past the last token hold zeros, which must not win.
    sums.map<float>(wave, [&](float sum, int, int n) { return n < p.tokens ? sum : -3e38F; })
        .reduce_rows([](float x, float y) { return greater(x, y); })
        .for_each(wave, [&](float best, int m, int n) {
          if (n == 0) scores.set(at<M, Batch>(first + m, which), best);
        });
  }
};

int main() try {
  constexpr int m = 150, count = 3, tokens = 45, k = 72, size = (m + count * tokens) * k;
  std::vector<f16> values(size);  // the queries, then the documents
  for (int i = 0; i < size; ++i)
    values[i] = f16(static_cast<float>(i * 17 % 251 % 9 - 4 * (i < m * k)));
  std::vector<float> scores(std::size_t{m} * count);

  Device& device = default_device();
  const Buffer input(device, size * sizeof(f16)), output(device, scores.size() * sizeof(float));
  device.copy(input.data(), values.data(), input.bytes());
  const auto* queries = static_cast<const f16*>(input.data());
  arch::launch<BestMatch>(
      {.blocks = ceil_div(m, BestMatch::rows) * count,
       .threads = BestMatch::threads,
       .shared_bytes = BestMatch::stages * sizeof(BestMatch::Stage)},
      {queries, queries + i64{m} * k, static_cast<float*>(output.data()), m, count, tokens, k},
      nullptr);
  device.synchronize(nullptr);
  device.copy(scores.data(), output.data(), output.bytes());

  int wrong = 0;
  for (i64 i = 0; i < std::ssize(scores); ++i) {
    std::vector<float> sums(tokens);
    for (i64 j = 0; j < i64{tokens} * k; ++j)
      sums[j / k] += values[i / count * k + j % k] * values[(m + i % count * tokens) * k + j];
    wrong += static_cast<int>(scores[i] != std::ranges::max(sums));
  }
  std::printf("%s: %d scores wrong\n", to_string(device.info().target).c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
