// Fused causal attention: two GEMMs and an online softmax, with scores that are never stored.
#pragma once

#include "heddle/block/held_operand.hpp"
#include "heddle/block/tile_writer.hpp"
#include "heddle/op/tiled_view.hpp"

using namespace heddle;
using dim::Batch, dim::K, dim::M, dim::N;

struct Attention {
  static constexpr bool roomy = describe(build_target).shared_kib > 220;
  static constexpr int size = 128, waves = roomy ? 8 : 4, side = 16 * waves;
  static constexpr int threads = waves * wave_size, min_blocks = 1;
  static constexpr float scale = 0.12751743F;  // log2(e) / sqrt(size)
  using Score = BlockGemm<AtomFor<f16>, TileShape{side, side, size}, Grid{waves, 1}>;
  using Mix = BlockGemm<AtomFor<f16, AtomRequest{.b_k_major = false, .wave_tile = {16, size}}>,
                        TileShape{side, size, side}, Grid{waves, 1}>;
  using Out = View<f16, Global, decltype(packed<Batch, M, N>(0, 0, Int<size>{}))>;
  using Writer = TileWriter<Mix::Sums::As<f16>, Out>;
  struct Arguments {
    TileSource<Score::TileA<true>> q;
    TileSource<Score::TileB<true>> k;
    TileSource<Mix::TileB<false>> v;
    Out out;
    Divisor tiles;  // of one head
  };
  struct Storage {
    QueueStorage<Score::TileA<true>, 1> q;
    QueueStorage<Score::TileB<true>, roomy ? 2 : 1> k;
    QueueStorage<Mix::TileB<false>, roomy ? 3 : 1> v;
    Writer::Staging staging[waves];
    HeldOperand<Mix>::Room weights;
  };

  HEDDLE_DEVICE static void run(const Arguments& p) {
    // A block takes tiles of queries in pairs, a late one and an early one, to even out the work.
    const auto job = [&](int turn) {
      const int flat = 2 * (arch::block_index() + turn / 2 * arch::block_count()) + turn % 2;
      const int i = p.tiles.remainder(flat), late = p.tiles.value() - 1 - i / 2;
      return TileCorner{.batch = p.tiles.quotient(flat), .row = (i % 2 == 0 ? late : i / 2) * side};
    };
    // Keys and values go back from the diagonal, so that only their first tile needs a mask.
    const auto back = [&, turn = 0, next = job(0)]() mutable {
      const TileCorner now = next;
      next = now.row > 0 ? TileCorner{now.batch, now.row - side} : job(++turn);
      return now;
    };
    auto& storage = shared_storage<Storage>();  // waves 6, 7 and 2 drive the queues' TMA, if any
    TileQueue queries(Int<waves>{}, 6, p.q, storage.q, [&, i = 0]() mutable { return job(i++); });
    TileQueue keys(Int<waves>{}, 7, p.k, storage.k, back);
    TileQueue values(Int<waves>{}, 2, p.v, storage.v, back);
    HeldOperand<Mix> weights(storage.weights);
    const int wave = wave_index();
    for (int turn = 0; job(turn).batch < p.out.length<Batch>(); ++turn) {
      Score::Sums scores{};
      Mix::Sums out{};
      Score::Sums::PerRow peak{}, total{}, shrink{};
      // Turns scores into weights. A row's peak may lag by 2^8, so that `out` seldom shrinks.
      const auto soften = [&](bool first) HEDDLE_INLINE {
        const auto top = scores.row_totals(arch::maximum);
        for (int r = 0; r < top.size; ++r) {
          const float now = first || top[r] * scale > peak[r] + 8 ? top[r] * scale : peak[r];
          total[r] *= shrink[r] = first ? 1 : arch::exp2(peak[r] - now);
          peak[r] = now;
        }
        scores.update([&](float& x, int r) { total[r] += x = arch::exp2(x * scale - peak[r]); });
      };
      auto& q = queries.wait();
      Score::multiply(wave, scores, q, keys.wait(), /*fresh=*/true);
      Score::wait(scores);
      keys.release<Score>();
      scores = scores.map<float>(wave, [](float x, int m, int n) { return n <= m ? x : -3e38F; });
      soften(true);
      weights.set(wave, scores);
      for (int rows = job(turn).row; rows > 0; rows -= side) {
        Score::start(scores);
        Score::multiply(wave, scores, q, keys.wait(), /*fresh=*/true);
        Mix::multiply(wave, out, weights, values.wait());  // of the tile before, during `soften`
        Score::wait_ahead_of<1>(scores);
        keys.release<Score>();
        soften(false);
        Mix::wait(out);
        values.release<Mix>();
        out.scale_rows(shrink);
        weights.set(wave, scores);
      }
      Mix::multiply(wave, out, weights, values.wait());
      queries.release<Score>();
      total = Mix::Sums::across_rows(total, [](float x, float y) { return x + y; });
      for (float& x : total.words) x = arch::reciprocal(x);
      Mix::wait(out);
      values.release<Mix>();
      out.scale_rows(total);
      const Position at{.m = job(turn).row, .batch = job(turn).batch};
      const Work work{.corner = at, .rows = p.out.length<M>() - at.m, .columns = size};
      Writer(p.out, /*aligned=*/true, storage.staging[wave], wave).write(out.rounded<f16>(), work);
    }
  }

  /// Each tensor is [heads, length, 128].
  static void launch(const f16* q, const f16* k, const f16* v, f16* out, int heads, int length,
                     Stream stream = nullptr) {
    if (heads == 0 || length == 0) return;
    const auto layout = packed<Batch, M, N>(heads, length, Int<size>{});
    const int tiles = ceil_div(length, side), pairs = ceil_div(heads * tiles, 2);
    const LaunchShape shape{lesser(pairs, arch::processor_count()), threads, sizeof(Storage)};
    const Arguments arguments{TiledView(view(q, layout)), TiledView(view(k, layout)),
                              TiledView(view(v, layout)), view(out, layout), Divisor(tiles)};
    arch::launch<Attention>(shape, arguments, stream);
  }
};
