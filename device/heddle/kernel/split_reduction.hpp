// Adds up the partial sums of a split K, always in the same order, and finishes them.
#pragma once

#include "heddle/block/fragment.hpp"
#include "heddle/block/swizzled_tile.hpp"
#include "heddle/kernel/gemm_launch.hpp"
#include "heddle/thread/epilogue.hpp"

namespace heddle {

namespace detail {
template <class Sum>
using SumVector = Vec<Sum, 16 / sizeof(Sum)>;

/// Integers wrap around.
template <class Part>
HEDDLE_DEVICE void accumulate(Part& sums, const Part& more) {
  using Sum = typename Part::Element;
  using Term = Choose<Same<Sum, i32>, u32, Sum>;
  HEDDLE_UNROLL
  for (int i = 0; i < Part::size; ++i) sums[i] = static_cast<Sum>(Term(sums[i]) + Term(more[i]));
}

/// The `values` of the thread whose index differs in the bit `distance`. The whole block calls it.
template <class Part>
HEDDLE_DEVICE Part exchanged(const Part& values, int distance) {
  auto words = bit_cast<Vec<u32, Part::bytes / 4>>(values);
  if (distance < wave_size) {
    HEDDLE_UNROLL
    for (u32& word : words.words) word = arch::shuffle_xor(word, distance);
    return bit_cast<Part>(words);
  }
  auto& shown = shared_storage<u32[words.size][TeamLaunch::threads]>();
  HEDDLE_UNROLL
  for (int i = 0; i < words.size; ++i) Shared::store(&shown[i][arch::thread_index()], words[i]);
  arch::block_sync();
  HEDDLE_UNROLL
  for (int i = 0; i < words.size; ++i)
    words[i] = Shared::load<u32>(&shown[i][arch::thread_index() ^ distance]);
  arch::block_sync();
  return bit_cast<Part>(words);
}

/// The position of one of `count` neighbours in the output, or of the last.
template <class C>
HEDDLE_DEVICE Position neighbour(Position first, int i, int count) {
  (is_row_major<C> ? first.n : first.m) += lesser(i, count - 1);
  return first;
}

/// Applies the epilogue to `count` (1 or more) neighbours of the output.
template <class C, class Epilogue, class Part>
HEDDLE_DEVICE Vec<typename C::Element, Part::size> finished(const Epilogue& epilogue,
                                                            const Position& first, int count,
                                                            Part sums) {
  if constexpr (Same<typename C::Element, i32>) {
    return sums;
  } else {
    auto values = convert<RealOf<typename C::Element>>(sums);
    HEDDLE_UNROLL
    for (int i = 0; i < Part::size; ++i)
      values[i] = apply_step(epilogue, values[i], neighbour<C>(first, i, count));
    return convert<typename C::Element>(values);
  }
}

template <class C, class Part>
HEDDLE_DEVICE void store_vector(const C& c, bool aligned, const Position& first, int count,
                                const Part& values) {
  const auto store = [&](int i, const auto& part) {
    const auto index = index_in<C>(neighbour<C>(first, i, count));
    if (c.descriptor().backed(index)) c.store(c.descriptor().offset(index), part);
  };
  if (aligned && count >= Part::size) return store(0, values);
  HEDDLE_UNROLL
  for (int i = 0; i < Part::size; ++i) {
    if (i < count) store(i, values.template part<1>(i));
  }
}

/// Finishes this block's share of a tile whose splits, `Ranks` at most, lie in the cluster's shared
/// memory. A thread asks for `Batch` vectors from each before it waits for any.
template <int Threads, int Ranks, int Batch, class Partial, class C, class Epilogue>
HEDDLE_DEVICE void finish_share(const GemmLaunch& launch, const Work& work, int wave,
                                Partial& partial, const C& c, const Epilogue& epilogue) {
  using X = typename Partial::Across;
  using Y = typename Partial::Down;
  using Part = SumVector<typename Partial::Element>;
  constexpr u32 per_line = Partial::width / Part::size;
  const int splits = launch.schedule.splits.value();
  const auto room = at<dim::M, dim::N>(work.rows, work.columns);
  HEDDLE_NO_UNROLL
  for (int first = (wave * splits + work.split) * wave_size + lane_index();
       first < get<Y>(room) * int{per_line}; first += Batch * splits * Threads) {
    const auto place = [&](int i) {
      const auto vector = static_cast<u32>(first + i * splits * Threads);
      return at<X, Y>(static_cast<int>(vector % per_line * Part::size),
                      static_cast<int>(vector / per_line));
    };
    const auto count = [&](int i) {
      return get<Y>(place(i)) < get<Y>(room) ? get<X>(room) - get<X>(place(i)) : 0;
    };
    Part parts[Batch][Ranks];
    HEDDLE_UNROLL
    for (int load = 0; load < Batch * Ranks; ++load) {
      const int i = load / Ranks, rank = load % Ranks;
      const auto* address = partial.view().address(typename Partial::Layout{}.offset(place(i)));
      parts[i][rank] = rank < splits && count(i) > 0
                           ? bit_cast<Part>(nvidia::load_peer_shared(address, rank))
                           : Part{};
    }
    HEDDLE_UNROLL
    for (int i = 0; i < Batch; ++i) {
      HEDDLE_UNROLL
      for (int rank = 1; rank < Ranks; ++rank) accumulate(parts[i][0], parts[i][rank]);
      Position at = work.corner;
      at.m += get<dim::M>(place(i));
      at.n += get<dim::N>(place(i));
      if (count(i) > 0)
        store_vector(c, launch.output_aligned, at, count(i),
                     finished<C>(epilogue, at, count(i), parts[i][0]));
    }
  }
}
}  // namespace detail

/// Each block of a cluster holds one split of a tile. They show their sums to each other in shared
/// memory, and each finishes a share of the tile.
template <int Threads, class Partial, class Sums, class C, class Epilogue>
HEDDLE_DEVICE void reduce_in_cluster(const GemmLaunch& launch, const Work& work, int wave,
                                     const Sums& sums, Partial& partial, const C& c,
                                     const Epilogue& epilogue) {
  // The registers of the sums are free for the loads.
  constexpr int batch = lesser(Partial::width * Partial::height / Threads / 16, 4);
  nvidia::named_barrier(1, Threads);  // `partial` lies over the ring
  sums.write(wave, partial);
  nvidia::cluster_sync<true>();
  if (batch > 1 && launch.schedule.splits.value() <= 4) {
    detail::finish_share<Threads, 4, greater(batch, 1)>(launch, work, wave, partial, c, epilogue);
  } else {
    detail::finish_share<Threads, 8, 1>(launch, work, wave, partial, c, epilogue);
  }
  nvidia::cluster_sync<false>();  // no block may end while another reads its memory
}

/// `share(work, patch, member)` gives one member's part of a patch's sums, line after line. A team
/// wider than a wave needs shared memory for those of all threads.
template <int Lines, int Length, class C, class Epilogue, class Share>
HEDDLE_DEVICE void finish_in_teams(const TeamLaunch& launch, const C& c, const Epilogue& epilogue,
                                   Share share) {
  arch::release_later_kernels();
  const int thread = arch::thread_index(), spacing = 1 << launch.spacing_bits,
            span = spacing << launch.team_bits,
            member = (thread & (span - 1)) >> launch.spacing_bits;
  const int own = arch::block_index() * (TeamLaunch::threads >> launch.team_bits) +
                  ((thread & -span) >> launch.team_bits) + (thread & (spacing - 1));
  const int patch = lesser(own, launch.patches - 1), band = launch.across.quotient(patch);
  const int x = launch.across.remainder(patch) * Length, y = launch.down.remainder(band) * Lines;
  Work work{.corner = launch.batches.position(launch.down.quotient(band))};
  (is_row_major<C> ? work.corner.n : work.corner.m) = x;
  (is_row_major<C> ? work.columns : work.rows) = lesser(launch.line_length - x, Length);
  (is_row_major<C> ? work.rows : work.columns) = lesser(launch.lines - y, Lines);
  int& line = is_row_major<C> ? work.corner.m : work.corner.n;
  line = y;

  auto sums = share(work, patch, member);
  for (int distance = spacing; distance < span; distance *= 2)
    detail::accumulate(sums, detail::exchanged(sums, distance));
  if (member != 0 || own != patch) return;
  // The epilogue's reads could not pass the store of an earlier line.
  const int count = launch.line_length - x;
  Vec<typename C::Element, Length> values[Lines];
  HEDDLE_UNROLL
  for (int i = 0; i < 2 * Lines; ++i) {
    line = lesser(y + i % Lines, launch.lines - 1);
    if (i < Lines) {
      values[i] =
          detail::finished<C>(epilogue, work.corner, count, sums.template part<Length>(i * Length));
    } else if (y + i - Lines < launch.lines) {
      detail::store_vector(c, launch.output_aligned, work.corner, count, values[i - Lines]);
    }
  }
}

/// The second kernel of a split in the workspace. It reads none of the padding after a line.
template <class Sum, class C, class Epilogue>
HEDDLE_DEVICE void reduce_from_workspace(const TeamLaunch& launch, const C& c,
                                         const Epilogue& epilogue) {
  using Part = detail::SumVector<Sum>;
  finish_in_teams<1, Part::size>(launch, c, epilogue, [&](const Work& work, int patch, int member) {
    const int count = is_row_major<C> ? work.columns : work.rows;
    arch::wait_for_earlier_kernels();
    Part sums{};
    constexpr int in_flight = 8;
    for (int first = member; first < launch.splits; first += in_flight << launch.team_bits) {
      Part parts[in_flight] = {};
      HEDDLE_UNROLL
      for (int i = 0; i < in_flight * Part::size; ++i) {
        const i64 split = first + (i / Part::size << launch.team_bits);
        const auto* from =
            static_cast<const Part*>(launch.partials) + split * launch.patches + patch;
        Part& part = parts[i / Part::size];
        const int j = i % Part::size;
        if (split < launch.splits && count == Part::size && j == 0) part = Global::load<Part>(from);
        if (split < launch.splits && count < Part::size && j < count)
          part[j] = Global::load<Sum>(&from->words[j]);
      }
      HEDDLE_UNROLL
      for (const auto& part : parts) detail::accumulate(sums, part);
    }
    return sums;
  });
}

}  // namespace heddle
