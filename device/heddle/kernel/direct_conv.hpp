// Convolution by the threadwise GEMM, for groups too narrow to fill a tile.
#pragma once

#include "heddle/kernel/direct_patch.hpp"
#include "heddle/kernel/split_reduction.hpp"
#include "heddle/kernel/strided_views.hpp"

namespace heddle {

/// Forward, and each phase of backward-data. The block keeps its units' filters in shared memory.
/// The output is written in whole vectors if its form has a unit stride.
template <DirectForm Form, MatrixForm Output, EpilogueForm Finish>
struct DirectConv {
  using Arguments = DirectArguments;
  static constexpr int threads = DirectForm::threads, min_blocks = Form.blocks_per_processor;
  using Patch = DirectPatch<Form>;
  using Sum = typename Patch::Sum;
  static constexpr int sum_count = Form.y.places * Form.x.places * Patch::outputs;

  HEDDLE_DEVICE static void run(const Arguments& a) {
    using dlops::E1, dlops::E2, dlops::N;
    arch::release_later_kernels();
    const int first_unit = a.lane_sets.remainder(arch::block_index()) * a.lanes.value();
    Sum* shared = &shared_storage<Sum>();
    arch::wait_for_earlier_kernels();
    if constexpr (Form.steps() > 0) stage_filters(a, first_unit, shared);
    shared += a.lanes.remainder(arch::thread_index()) * Form.lane_pitch();
    arch::block_sync();

    const auto summed = [](const auto& registers) {
      return registers | merge<E1, typename Patch::R, typename Patch::S>() |
             rename<typename Patch::C, E2>();
    };
    const auto convolve = [&](auto unit, auto patch) HEDDLE_INLINE {
      Sum sums[sum_count] = {};
      HEDDLE_NO_UNROLL
      for (int step = 0; step < Form.steps(); ++step) {
        Patch::read_windows(a, unit.group, patch, step, [&](const auto& image) HEDDLE_INLINE {
          using Run = detail::SumVector<Sum>;
          Vec<Sum, Form.weights()> weights;
          HEDDLE_UNROLL
          for (int i = 0; i < weights.size; i += Run::size)
            weights.set_part(i, Shared::load<Run>(shared + step * weights.size + i));
          Patch::multiply(summed(Patch::weights_in(weights.words)),
                          summed(image) | broadcast<N>(1_c),
                          Patch::pixels_in(sums) | broadcast<N>(1_c));
        });
      }
      store(a, {patch.x, unit.group * a.filters + unit.filter, patch.y, patch.z, patch.other},
            a.filters - unit.filter, sums);
    };
    Patch::for_each(a, first_unit, a.lane_sets.quotient(arch::block_index()), convolve);
  }

 private:
  HEDDLE_DEVICE static void stage_filters(const Arguments& a, int first_unit, Sum* shared) {
    using One = Vec<typename Patch::T, 1>;
    const Window& w = a.second;
    const auto along = [&](int i, int tap) {
      return (w.axes[i].first + tap * w.axes[i].dilation) * w.axes[i].pitch;
    };
    constexpr u32 per_step = Form.weights(), each = Form.steps() * per_step, in_flight = 6;
    const u32 count = a.lanes.value() * each;
    HEDDLE_NO_UNROLL
    for (u32 first = arch::thread_index(); first < count; first += in_flight * threads) {
      One held[in_flight] = {};
      HEDDLE_UNROLL
      for (u32 i = 0, index = first; i < in_flight; ++i, index += threads) {
        auto unit = Patch::unit_at(a, first_unit + static_cast<int>(index / each));
        auto tap = Patch::step_at(index % each / per_step);
        if (index < count && Patch::find_weight(a, index % per_step, unit, tap)) {
          held[i] = Global::load<One>(static_cast<const One*>(a.second_data) +
                                      unit.group * w.group_pitch + unit.filter * w.image_pitch +
                                      tap.other * w.channel_pitch + along(0, tap.z) +
                                      along(1, tap.y) + along(2, tap.x));
        }
      }
      HEDDLE_UNROLL
      for (u32 i = 0, index = first; i < in_flight && index < count; ++i, index += threads)
        Shared::store(shared + index / each * Form.lane_pitch() + index % each,
                      static_cast<Sum>(held[i][0]));
    }
  }

  HEDDLE_DEVICE static void store(const Arguments& a, const Position& corner, int filters_left,
                                  const Sum* sums) {
    auto c = view_of<Output, dim::M, dim::N>(a.c);
    const auto epilogue = epilogue_of<Finish, void>(a.epilogue, c);
    constexpr bool whole = Output.unit == UnitStride::column;
    constexpr int length = whole ? lesser(Patch::outputs, per_16_bytes(Output.number)) : 1;
    const Around<TypeOf<Output.number>> pixels{
        c.address(c.descriptor().offset(index_in<decltype(c)>(corner))), a.c.batch_strides[0],
        a.c.row_stride};
    HEDDLE_UNROLL
    for (int first = 0; first < sum_count; first += length) {
      const int channel = first % Patch::outputs, row = first / Patch::outputs / Form.x.places,
                column = first / Patch::outputs % Form.x.places;
      Position at = corner;
      at.m += column, at.batch += row, at.n += channel;
      Vec<Sum, length> part;
      compiler::copy_words<length>(part.words, sums + first);
      auto* address = pixels.at(row, column) + channel * (whole ? 1 : a.c.column_stride);
      if (at.m < a.source.axes[2].places.value() && at.batch < a.source.axes[1].places.value() &&
          (whole || Form.groups > 1 || channel < filters_left))
        Global::store(address, detail::finished<decltype(c)>(epilogue, at, length, part));
    }
  }
};

/// Backward-weight. A block sums one step's weights over its patches, which divide the image.
template <DirectForm Form>
struct DirectWeightSums {
  using Arguments = DirectArguments;
  static constexpr int threads = DirectForm::threads, min_blocks = Form.blocks_per_processor;
  using Patch = DirectPatch<Form>;
  using Sum = typename Patch::Sum;

  HEDDLE_DEVICE static void run(const Arguments& a) {
    using dlops::E1, dlops::E2, dlops::N, dlops::Ho, dlops::Wo;
    arch::release_later_kernels();
    const int first_unit = a.lane_sets.remainder(arch::block_index()) * a.lanes.value(),
              rest = a.lane_sets.quotient(arch::block_index());
    const int step = rest % Form.steps(), split = rest / Form.steps();
    const auto summed = [](const auto& registers) {
      return registers | rename<Ho, E1>() | rename<Wo, E2>();
    };
    const auto kept = [](const auto& registers) {
      return registers | rename<typename Patch::C, N>() | rename<typename Patch::R, Ho>() |
             rename<typename Patch::S, Wo>();
    };
    arch::wait_for_earlier_kernels();
    Sum sums[Form.weights()] = {};
    Patch::for_each(a, first_unit, split, [&](auto unit, auto patch) HEDDLE_INLINE {
      Patch::read_windows(a, unit.group, patch, step, [&](const auto& image) HEDDLE_INLINE {
        Patch::template read<DirectAxis{}, DirectAxis{Form.y.places}, DirectAxis{Form.x.places},
                             Patch::outputs>(
            a.second_data, a.second, unit.group, patch, {0, 0, 0, unit.filter},
            [&](Sum* pixels) HEDDLE_INLINE {
              Patch::multiply(summed(Patch::pixels_in(pixels)), kept(summed(image)),
                              kept(Patch::weights_in(sums)));
            });
      });
    });

    Sum* shared = &shared_storage<Sum>();
    HEDDLE_UNROLL
    for (int i = 0; i < Form.weights(); ++i)
      Shared::store(shared + i * threads + arch::thread_index(), sums[i]);
    arch::block_sync();
    const auto c = view_of<MatrixForm{number_of<Sum>, UnitStride::column}, dim::M, dim::N>(a.c);
    for (int i = arch::thread_index(); i < a.lanes.value() * Form.weights(); i += threads) {
      const int lane = a.lanes.remainder(i), index = a.lanes.quotient(i);
      Vec<Sum, 1> total{};
      for (int thread = lane; thread < threads; thread += a.lanes.value())
        detail::accumulate(total, Shared::load<Vec<Sum, 1>>(shared + index * threads + thread));
      auto unit = Patch::unit_at(a, first_unit + lane);
      auto tap = Patch::step_at(step);
      if (!Patch::find_weight(a, index, unit, tap)) continue;
      const int row = tap.z * Form.y.steps * Form.y.taps + tap.y,
                column = (row * Form.x.steps * Form.x.taps + tap.x) * a.source.channels + tap.other;
      c.store(
          c.descriptor().offset(index_in<decltype(c)>({unit.filter, column, unit.group, split})),
          total);
    }
  }
};

}  // namespace heddle
