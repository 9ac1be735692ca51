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

/// The same, and stores them.
template <class C, class Epilogue, class Part>
HEDDLE_DEVICE void finish_vector(const C& c, const Epilogue& epilogue, bool aligned,
                                 const Position& first, int count, Part sums) {
  const auto values = finished<C>(epilogue, first, count, sums);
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
        finish_vector(c, epilogue, launch.output_aligned, at, count(i), parts[i][0]);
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

/// The second kernel of a split in the workspace. A team of lanes shares the splits of a vector.
template <class Sum, class C, class Epilogue>
HEDDLE_DEVICE void reduce_from_workspace(const ReductionLaunch& launch, const C& c,
                                         const Epilogue& epilogue) {
  using Part = detail::SumVector<Sum>;
  arch::release_later_kernels();
  const int teams_per_wave = wave_size >> launch.team_bits;
  const int member = lane_index() / teams_per_wave;
  const int wave = arch::block_index() * (ReductionLaunch::threads / wave_size) + wave_index();
  const int vector = wave * teams_per_wave + (lane_index() & (teams_per_wave - 1));
  arch::wait_for_earlier_kernels();
  Part sums{};
  constexpr int in_flight = 8;
  for (int first = member; first < launch.splits && vector < launch.vectors;
       first += in_flight << launch.team_bits) {
    Part parts[in_flight];
    HEDDLE_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      const i64 split = first + (i << launch.team_bits);
      parts[i] = split < launch.splits
                     ? Global::load<Part>(static_cast<const Sum*>(launch.partials) +
                                          Part::size * (split * launch.vectors + vector))
                     : Part{};
    }
    HEDDLE_UNROLL
    for (const auto& part : parts) detail::accumulate(sums, part);
  }
  for (int distance = teams_per_wave; distance < wave_size; distance *= 2) {
    auto words = bit_cast<Vec<u32, 4>>(sums);
    HEDDLE_UNROLL
    for (int i = 0; i < words.size; ++i) words[i] = arch::shuffle_xor(words[i], distance);
    detail::accumulate(sums, bit_cast<Part>(words));
  }
  if (member != 0 || vector >= launch.vectors) return;
  const int line = launch.vectors_per_line.quotient(vector);
  const int x = launch.vectors_per_line.remainder(vector) * Part::size;
  Position first = launch.batches.position(launch.lines.quotient(line));
  (is_row_major<C> ? first.n : first.m) = x;
  (is_row_major<C> ? first.m : first.n) = launch.lines.remainder(line);
  detail::finish_vector(c, epilogue, launch.output_aligned, first, launch.line_length - x, sums);
}

}  // namespace heddle
