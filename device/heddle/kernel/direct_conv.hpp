// Convolution by the threadwise GEMM, for groups too narrow to fill a tile. A thread reads a patch
// of the image into registers, and slides a static window over it.
#pragma once

#include "heddle/kernel/direct_arguments.hpp"
#include "heddle/kernel/split_reduction.hpp"
#include "heddle/kernel/strided_views.hpp"
#include "heddle/thread/dlops_gemm.hpp"

namespace heddle {

namespace detail {
template <DirectForm Form>
struct DirectParts {
  using Arguments = DirectArguments;
  static constexpr int threads = DirectForm::threads;
  static constexpr int min_blocks = Form.blocks_per_processor;

  using T = TypeOf<Form.number>;
  using Sum = SumOf<T>;
  struct G;
  struct C;
  struct R;
  struct S;
  using K = dlops::K;
  using Y = dlops::Ho;
  using X = dlops::Wo;
  static constexpr int width = Form.groups * Form.channels, outputs = Form.groups * Form.filters,
                       places = Form.y.places * Form.x.places;

  struct Unit {
    int group, filter;
  };
  HEDDLE_DEVICE static Unit unit_at(const Arguments& a, int index) {
    return {a.filter_units.quotient(index) * Form.groups,
            a.filter_units.remainder(index) * Form.filters};
  }

  /// The first place of a patch, or the first tap of a step.
  struct Corner {
    int z, y, x, other;
  };
  HEDDLE_DEVICE static Corner patch_at(const Arguments& a, int index) {
    const int row = a.patch_counts[2].quotient(index), plane = a.patch_counts[1].quotient(row);
    return {a.patch_counts[0].remainder(plane), a.patch_counts[1].remainder(row) * Form.y.places,
            a.patch_counts[2].remainder(index) * Form.x.places, a.patch_counts[0].quotient(plane)};
  }
  HEDDLE_DEVICE static Corner step_at(const Arguments& a, int index) {
    const int tap = a.step_counts[2].quotient(index), row = a.step_counts[1].quotient(tap);
    return {a.step_counts[0].quotient(row), a.step_counts[0].remainder(row) * Form.y.taps,
            a.step_counts[1].remainder(tap) * Form.x.taps,
            a.step_counts[2].remainder(index) * Form.channels};
  }

  /// The pixels around a corner, which lie within 2 GiB of it.
  template <class Element>
  struct Around {
    Element* corner;
    int down, across;  ///< in bytes

    HEDDLE_DEVICE Element* at(int row, int column) const {
      const auto after = [](Element* from, int count, int bytes) {
        return arch::settled(
            reinterpret_cast<Element*>(reinterpret_cast<i64>(from) + i64{count} * bytes));
      };
      return after(after(corner, row, down), column, across);
    }
  };
  template <class Element>
  HEDDLE_DEVICE static Around<Element> around(Element* corner, i64 down, i64 across) {
    return {arch::settled(corner), static_cast<int>(down * sizeof(Element)),
            static_cast<int>(across * sizeof(Element))};
  }

  /// Reads [Y][X][Width] as sums, with zeros outside the image.
  template <DirectAxis AlongY, DirectAxis AlongX, int Width>
  HEDDLE_DEVICE static void load(const void* data, const Window& w, int group, const Corner& patch,
                                 const Corner& step, Sum* values) {
    const auto start = [&](int i, int place, int tap) {
      return w.axes[i].first + place * w.axes[i].stride + tap * w.axes[i].dilation;
    };
    const int z = start(0, patch.z, step.z), y = start(1, patch.y, step.y),
              x = start(2, patch.x, step.x);
    const int dy = AlongY.taps > 1 ? 1 : w.axes[1].stride,
              dx = AlongX.taps > 1 ? 1 : w.axes[2].stride;
    const T* corner = static_cast<const T*>(data) + group * w.group_pitch +
                      patch.other * w.image_pitch + step.other * w.channel_pitch +
                      z * w.axes[0].pitch + y * w.axes[1].pitch + x * w.axes[2].pitch;
    const auto pixels = around(corner, dy * w.axes[1].pitch, dx * w.axes[2].pitch);
    Vec<T, Width> held[AlongY.span() * AlongX.span()];
    HEDDLE_UNROLL
    for (int i = 0; i < AlongY.span() * AlongX.span(); ++i) {
      const int row = i / AlongX.span(), column = i % AlongX.span();
      const bool inside = in_range(z, w.axes[0].extent) &&
                          in_range(y + row * dy, w.axes[1].extent) &&
                          in_range(x + column * dx, w.axes[2].extent);
      const T* address = pixels.at(row, column);
      held[i] = inside ? Global::load<Vec<T, Width>>(address) : Vec<T, Width>{};
    }
    HEDDLE_UNROLL
    for (int i = 0; i < AlongY.span() * AlongX.span() * Width; ++i)
      values[i] = static_cast<Sum>(held[i / Width][i % Width]);
  }

  /// The registers that `load` fills, as [G, C, Y, X, R, S].
  static constexpr int patch_size = Form.y.span() * Form.x.span() * width;
  HEDDLE_DEVICE static auto windows_in(Sum* patch) {
    return view<Local>(patch, packed<Y, X, G, C>(Int<Form.y.span()>{}, Int<Form.x.span()>{},
                                                 Int<Form.groups>{}, Int<Form.channels>{})) |
           window<Y, Y, R>(Int<Form.y.taps>{}, Int<Form.y.stride>{}) |
           window<X, X, S>(Int<Form.x.taps>{}, Int<Form.x.stride>{});
  }
  HEDDLE_DEVICE static auto weights_in(Sum* weights) {
    return view<Local>(
        weights, packed<R, S, C, G, K>(Int<Form.y.taps>{}, Int<Form.x.taps>{}, Int<Form.channels>{},
                                       Int<Form.groups>{}, Int<Form.filters>{}));
  }
  HEDDLE_DEVICE static auto pixels_in(Sum* pixels) {
    return view<Local>(pixels, packed<Y, X, G, K>(Int<Form.y.places>{}, Int<Form.x.places>{},
                                                  Int<Form.groups>{}, Int<Form.filters>{}));
  }

  /// Which weight of which unit is at an index of `weights_in`, for a step.
  struct Weight {
    Unit unit;
    Corner tap;
    bool exists;
  };
  HEDDLE_DEVICE static Weight weight_at(const Arguments& a, int unit, int step, u32 index) {
    Weight at{unit_at(a, unit), step_at(a, step), false};
    const auto digit = [&](u32 base) {
      const auto value = static_cast<int>(index % base);
      index /= base;
      return value;
    };
    at.unit.filter += digit(Form.filters), at.unit.group += digit(Form.groups);
    at.tap.other += digit(Form.channels), at.tap.x += digit(Form.x.taps),
        at.tap.y += digit(Form.y.taps);
    at.exists = index == 0 && unit < a.units && at.unit.filter < a.filters;
    return at;
  }

  /// Calls `body` with this thread's unit and each of its patches.
  template <class Body>
  HEDDLE_DEVICE static void for_each_patch(const Arguments& a, int first_unit, int run, Body body) {
    const int unit = first_unit + a.lanes.remainder(arch::thread_index()),
              slot = a.lanes.quotient(arch::thread_index()), slots = a.lanes.quotient(threads);
    const int first = run * a.patches_per_block,
              end = lesser(first + a.patches_per_block, a.patches);
    if (unit >= a.units || slot >= slots) return;
    HEDDLE_NO_UNROLL
    for (int patch = first + slot; patch < end; patch += slots)
      body(unit_at(a, unit), patch_at(a, patch));
  }
};
}  // namespace detail

/// Forward, and each phase of backward-data. The block keeps its units' filters in shared memory.
template <DirectForm Form, MatrixForm Output, EpilogueForm Finish>
struct DirectConv : detail::DirectParts<Form> {
  using Parts = detail::DirectParts<Form>;
  using Sum = typename Parts::Sum;

  HEDDLE_DEVICE static void run(const DirectArguments& a) {
    using dlops::E1, dlops::E2, dlops::N;
    arch::release_later_kernels();
    const int first_unit = a.lane_sets.remainder(arch::block_index()) * a.lanes.value();
    Sum* shared = &shared_storage<Sum>();
    arch::wait_for_earlier_kernels();
    stage_filters(a, first_unit, shared);
    shared += a.lanes.remainder(arch::thread_index()) * a.lane_pitch;
    arch::block_sync();

    Parts::for_each_patch(
        a, first_unit, a.lane_sets.quotient(arch::block_index()),
        [&](auto unit, auto patch) HEDDLE_INLINE {
          Sum sums[Parts::places * Parts::outputs] = {};
          HEDDLE_NO_UNROLL
          for (int step = 0; step < a.steps.value(); ++step) {
            Sum image[Parts::patch_size], weights[Form.weights()];
            Parts::template load<Form.y, Form.x, Parts::width>(
                a.source_data, a.source, unit.group, patch, Parts::step_at(a, step), image);
            using Run = detail::SumVector<Sum>;
            HEDDLE_UNROLL
            for (int i = 0; i < Form.weights(); i += Run::size) {
              const Run run = Shared::load<Run>(shared + step * Form.weights() + i);
              HEDDLE_UNROLL
              for (int j = 0; j < Run::size; ++j) weights[i + j] = run[j];
            }
            using G = typename Parts::G;
            const auto summed = [](const auto& registers) {
              return registers | merge<E1, typename Parts::R, typename Parts::S>() |
                     rename<typename Parts::C, E2>();
            };
            static_for<Form.groups>([&](auto g) HEDDLE_INLINE {
              dlops::gemm(summed(Parts::weights_in(weights) | fix<G>(g)),
                          summed(Parts::windows_in(image) | fix<G>(g)) | broadcast<N>(1_c),
                          Parts::pixels_in(sums) | fix<G>(g) | broadcast<N>(1_c));
            });
          }
          store(a, unit, patch, sums);
        });
  }

 private:
  HEDDLE_DEVICE static void stage_filters(const DirectArguments& a, int first_unit, Sum* shared) {
    const Window& w = a.second;
    const auto along = [&](int i, int tap) {
      return (w.axes[i].first + tap * w.axes[i].dilation) * w.axes[i].pitch;
    };
    constexpr u32 each = Form.weights();
    constexpr int in_flight = 6;
    const u32 count = a.lanes.value() * a.steps.value() * each;
    HEDDLE_NO_UNROLL
    for (u32 first = arch::thread_index(); first < count; first += in_flight * Parts::threads) {
      Vec<typename Parts::T, 1> held[in_flight] = {};
      int places[in_flight];
      HEDDLE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const u32 index = lesser(first + i * Parts::threads, count - 1);
        const int lane = a.steps.quotient(static_cast<int>(index / each)),
                  step = a.steps.remainder(static_cast<int>(index / each));
        const auto [unit, tap, exists] = Parts::weight_at(a, first_unit + lane, step, index % each);
        const i64 offset = unit.group * w.group_pitch + unit.filter * w.image_pitch +
                           tap.other * w.channel_pitch + along(0, tap.z) + along(1, tap.y) +
                           along(2, tap.x);
        if (exists)
          held[i] = Global::load<Vec<typename Parts::T, 1>>(
              static_cast<const typename Parts::T*>(a.second_data) + offset);
        places[i] = lane * a.lane_pitch + static_cast<int>(step * each + index % each);
      }
      HEDDLE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        if (first + i * Parts::threads < count)
          Shared::store(shared + places[i], static_cast<Sum>(held[i][0]));
      }
    }
  }

  HEDDLE_DEVICE static void store(const DirectArguments& a, typename Parts::Unit unit,
                                  typename Parts::Corner patch, const Sum* sums) {
    const auto c = view_of<Output, dim::M, dim::N>(a.c);
    const auto epilogue = epilogue_of<Finish, void>(a.epilogue, c);
    constexpr int length = lesser(Parts::outputs, per_16_bytes(Output.number));
    // Whole vectors are known when the kernel is compiled, since a choice would double its stores.
    constexpr bool whole = Output.unit == UnitStride::column;
    const Position corner{patch.x, unit.group * a.filters + unit.filter, patch.y, patch.z,
                          patch.other};
    const auto pixels =
        Parts::around(c.address(c.descriptor().offset(index_in<decltype(c)>(corner))),
                      a.c.batch_strides[0], a.c.row_stride);
    HEDDLE_UNROLL
    for (int first = 0; first < Parts::places * Parts::outputs; first += length) {
      const int place = first / Parts::outputs, row = place / Form.x.places,
                column = place % Form.x.places, channel = first % Parts::outputs;
      Position at = corner;
      at.m += column, at.batch += row, at.n += channel;
      Vec<Sum, length> part;
      HEDDLE_UNROLL
      for (int i = 0; i < length; ++i) part[i] = sums[first + i];
      auto* address = pixels.at(row, column);
      const int count = whole || Form.groups > 1 ? length : a.filters - unit.filter - channel;
      if (at.m >= a.source.axes[2].places.value() || at.batch >= a.source.axes[1].places.value() ||
          count <= 0)
        continue;
      const auto values = detail::finished<WithoutConst<decltype(c)>>(epilogue, at, count, part);
      if constexpr (whole) Global::store(address + channel, values);
      HEDDLE_UNROLL
      for (int i = 0; !whole && i < length; ++i) {
        if (i < count)
          Global::store(address + (channel + i) * a.c.column_stride, values.template part<1>(i));
      }
    }
  }
};

/// Backward-weight. A block sums one step's weights over its patches, which divide the image.
template <DirectForm Form>
struct DirectWeightSums : detail::DirectParts<Form> {
  using Parts = detail::DirectParts<Form>;
  using Sum = typename Parts::Sum;

  HEDDLE_DEVICE static void run(const DirectArguments& a) {
    using dlops::E1, dlops::E2, dlops::N, dlops::Ho, dlops::Wo;
    arch::release_later_kernels();
    const int first_unit = a.lane_sets.remainder(arch::block_index()) * a.lanes.value(),
              rest = a.lane_sets.quotient(arch::block_index());
    const int step = a.steps.remainder(rest), split = a.steps.quotient(rest);
    arch::wait_for_earlier_kernels();
    Sum sums[Form.weights()] = {};
    Parts::for_each_patch(a, first_unit, split, [&](auto unit, auto patch) HEDDLE_INLINE {
      Sum image[Parts::patch_size], pixels[Parts::places * Parts::outputs];
      Parts::template load<Form.y, Form.x, Parts::width>(a.source_data, a.source, unit.group, patch,
                                                         Parts::step_at(a, step), image);
      Parts::template load<DirectAxis{Form.y.places}, DirectAxis{Form.x.places}, Parts::outputs>(
          a.second_data, a.second, unit.group, patch, {0, 0, 0, unit.filter}, pixels);
      using G = typename Parts::G;
      const auto summed = [](const auto& registers) {
        return registers | rename<Ho, E1>() | rename<Wo, E2>();
      };
      const auto kept = [](const auto& registers) {
        return registers | rename<typename Parts::C, N>() | rename<typename Parts::R, Ho>() |
               rename<typename Parts::S, Wo>();
      };
      static_for<Form.groups>([&](auto g) HEDDLE_INLINE {
        dlops::gemm(summed(Parts::pixels_in(pixels) | fix<G>(g)),
                    kept(summed(Parts::windows_in(image) | fix<G>(g))),
                    kept(Parts::weights_in(sums) | fix<G>(g)));
      });
    });

    Sum* shared = &shared_storage<Sum>();
    HEDDLE_UNROLL
    for (int i = 0; i < Form.weights(); ++i)
      Shared::store(shared + i * Parts::threads + arch::thread_index(), sums[i]);
    arch::block_sync();
    const auto c = view_of<MatrixForm{number_of<Sum>, UnitStride::column}, dim::M, dim::N>(a.c);
    for (int i = arch::thread_index(); i < a.lanes.value() * Form.weights(); i += Parts::threads) {
      const int lane = a.lanes.remainder(i), index = a.lanes.quotient(i);
      Vec<Sum, 1> total{};
      for (int thread = lane; thread < Parts::threads; thread += a.lanes.value())
        detail::accumulate(total,
                           Shared::load<Vec<Sum, 1>>(shared + index * Parts::threads + thread));
      const auto [unit, tap, exists] = Parts::weight_at(a, first_unit + lane, step, index);
      const WindowAxis* axes = a.source.axes;
      const int column = ((tap.z * axes[1].taps.value() + tap.y) * axes[2].taps.value() + tap.x) *
                             a.source.channels +
                         tap.other;
      if (exists)
        c.store(
            c.descriptor().offset(index_in<decltype(c)>({unit.filter, column, unit.group, split})),
            total);
    }
  }
};

}  // namespace heddle
