// A thread's part in a direct convolution: it reads a patch of the image into registers, and
// slides a static window over it.
#pragma once

#include "heddle/kernel/direct_arguments.hpp"
#include "heddle/thread/dlops_gemm.hpp"

namespace heddle {

/// The pixels around a corner in global memory, which lie within 2 GiB of it.
template <class T>
struct Around {
  T* corner;
  i64 down, across;

  HEDDLE_DEVICE T* at(int row, int column) const {
    const auto after = [](T* from, int count, i64 pitch) {
      const i64 bytes = i64{count} * static_cast<int>(pitch * sizeof(T));
      return arch::settled(reinterpret_cast<T*>(reinterpret_cast<i64>(from) + bytes));
    };
    return after(after(arch::settled(corner), row, down), column, across);
  }
};

template <DirectForm Form>
struct DirectPatch {
  using T = TypeOf<Form.number>;
  using Sum = SumOf<T>;
  struct G;
  struct C;
  struct R;
  struct S;
  static constexpr int width = Form.groups * Form.channels, outputs = Form.groups * Form.filters;

  /// The first of each that a thread has. For a step, y, x and z count taps, and `other` channels.
  /// For a patch they count places, and `other` images.
  struct Corner {
    int z, y, x, other;
  };
  struct Unit {
    int group, filter;
  };
  HEDDLE_DEVICE static Unit unit_at(const DirectArguments& a, int index) {
    if constexpr (Form.groups > 1) return {index * Form.groups, 0};
    return {a.filter_units.quotient(index), a.filter_units.remainder(index) * Form.filters};
  }
  HEDDLE_DEVICE static int take_digit(u32& index, u32 base) {
    const u32 digit = index % greater(base, 1U);
    index /= greater(base, 1U);
    return static_cast<int>(digit);
  }
  HEDDLE_DEVICE static Corner step_at(u32 index) {
    const int channel = take_digit(index, Form.channel_steps), x = take_digit(index, Form.x.steps),
              y = take_digit(index, Form.y.steps);
    return {take_digit(index, Form.z.steps), y * Form.y.taps, x * Form.x.taps,
            channel * Form.channels};
  }
  /// Moves a unit and a step to one of their weights, if there is such a one.
  HEDDLE_DEVICE static bool find_weight(const DirectArguments& a, u32 index, Unit& unit,
                                        Corner& tap) {
    unit.filter += take_digit(index, Form.filters), unit.group += take_digit(index, Form.groups);
    tap.other += take_digit(index, Form.channels);
    tap.x += take_digit(index, Form.x.taps), tap.y += take_digit(index, Form.y.taps);
    return index == 0 && unit.group < a.source.groups && unit.filter < a.filters;
  }

  /// Calls `body` with this thread's unit and each of its patches.
  template <class Body>
  HEDDLE_DEVICE static void for_each(const DirectArguments& a, int first_unit, int run, Body body) {
    const int unit = first_unit + a.lanes.remainder(arch::thread_index()),
              slot = a.lanes.quotient(arch::thread_index()),
              slots = a.lanes.quotient(DirectForm::threads);
    const int first = run * a.patches_per_block,
              end = lesser(first + a.patches_per_block, a.patches);
    if (unit >= a.units || slot >= slots) return;
    const Divisor* counts = a.patch_counts;
    HEDDLE_NO_UNROLL
    for (int patch = first + slot; patch < end; patch += slots) {
      const int row = counts[2].quotient(patch), plane = counts[1].quotient(row);
      body(unit_at(a, unit),
           Corner{counts[0].remainder(plane), counts[1].remainder(row) * Form.y.places,
                  counts[2].remainder(patch) * Form.x.places, counts[0].quotient(plane)});
    }
  }

  /// Reads [Y][X][Width] as sums, with zeros outside the image, and calls `use`. A single row that
  /// is all padding is passed over.
  template <DirectAxis Z, DirectAxis Y, DirectAxis X, int Width, class Use>
  HEDDLE_DEVICE static void read(const void* data, const Window& w, int group, const Corner& patch,
                                 const Corner& step, Use use) {
    const auto start = [&](int i, int place, int tap) {
      return w.axes[i].first + place * w.axes[i].stride + tap * w.axes[i].dilation;
    };
    const auto inside = [&](int i, DirectAxis axis, int position, int index) {
      return (index >= axis.margin && index < axis.span() - axis.margin) ||
             detail::in_range(position, w.axes[i].extent);
    };
    const int z = start(0, patch.z, step.z), y = start(1, patch.y, step.y),
              x = start(2, patch.x, step.x);
    if (!inside(0, Z, z, 0) || (Y.span() == 1 && !inside(1, Y, y, 0))) return;
    const int dy = Y.taps > 1 ? 1 : w.axes[1].stride, dx = X.taps > 1 ? 1 : w.axes[2].stride;
    const Around<const T> pixels{static_cast<const T*>(data) + group * w.group_pitch +
                                     patch.other * w.image_pitch + step.other * w.channel_pitch +
                                     z * w.axes[0].pitch + x * w.axes[2].pitch +
                                     y * w.axes[1].pitch,
                                 dy * w.axes[1].pitch, dx * w.axes[2].pitch};
    Sum values[Y.span() * X.span() * Width];
    HEDDLE_UNROLL
    for (int i = 0; i < Y.span() * X.span(); ++i) {
      const int row = i / X.span(), column = i % X.span();
      const T* address = pixels.at(row, column);
      const bool wanted = (Y.span() == 1 || inside(1, Y, y + row * dy, row)) &&
                          inside(2, X, x + column * dx, column);
      const auto held = wanted ? Global::load<Vec<T, Width>>(address) : Vec<T, Width>{};
      HEDDLE_UNROLL
      for (int j = 0; j < Width; ++j) values[i * Width + j] = static_cast<Sum>(held[j]);
    }
    use(values);
  }
  /// Calls `use` with the image's registers as [G, C, Ho, Wo, R, S].
  template <class Use>
  HEDDLE_DEVICE static void read_windows(const DirectArguments& a, int group, const Corner& patch,
                                         int step, Use use) {
    using dlops::Ho, dlops::Wo;
    read<Form.z, Form.y, Form.x, width>(
        a.source_data, a.source, group, patch, step_at(step), [&](Sum* image) HEDDLE_INLINE {
          use(view<Local>(image, packed<Ho, Wo, G, C>(Int<Form.y.span()>{}, Int<Form.x.span()>{},
                                                      Int<Form.groups>{}, Int<Form.channels>{})) |
              window<Ho, Ho, R>(Int<Form.y.taps>{}, Int<Form.y.stride>{}) |
              window<Wo, Wo, S>(Int<Form.x.taps>{}, Int<Form.x.stride>{}));
        });
  }
  HEDDLE_DEVICE static auto weights_in(Sum* weights) {
    return view<Local>(weights, packed<R, S, C, G, dlops::K>(
                                    Int<Form.y.taps>{}, Int<Form.x.taps>{}, Int<Form.channels>{},
                                    Int<Form.groups>{}, Int<Form.filters>{}));
  }
  HEDDLE_DEVICE static auto pixels_in(Sum* pixels) {
    return view<Local>(pixels, packed<dlops::Ho, dlops::Wo, G, dlops::K>(
                                   Int<Form.y.places>{}, Int<Form.x.places>{}, Int<Form.groups>{},
                                   Int<Form.filters>{}));
  }
  /// The threadwise GEMM for each group.
  template <class Left, class Right, class Sums>
  HEDDLE_DEVICE static void multiply(const Left& left, const Right& right, const Sums& sums) {
    static_for<Form.groups>([&](auto g) HEDDLE_INLINE {
      dlops::gemm(left | fix<G>(g), right | fix<G>(g), sums | fix<G>(g));
    });
  }
};

}  // namespace heddle
