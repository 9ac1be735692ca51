// Copies a tensor to other strides. A tile spans enough of the fastest dimensions of both tensors
// that each is accessed in long runs, and turns round in shared memory.
#pragma once

#include "heddle/block/tile.hpp"
#include "heddle/kernel/permute_arguments.hpp"
#include "heddle/thread/convert.hpp"
#include "heddle/thread/transpose_bytes.hpp"

namespace heddle {

struct KeepBits {
  template <class Bits>
  HEDDLE_DEVICE static Bits apply(const Bits& bits, double /*scale*/) {
    return bits;
  }
};

/// Scales in f32, or in f64 if a type needs it. Integers and fp8 saturate.
template <class From, class To>
struct ScaleAndConvert {
  template <class Bits>
  HEDDLE_DEVICE static auto apply(const Bits& bits, double scale) {
    constexpr int length = sizeof(Bits) / sizeof(From);
    using Real = Choose<OneOf<From, f64, i32> || OneOf<To, f64, i32>, f64, float>;
    const auto values = bit_cast<Vec<From, length>>(bits);
    Vec<Real, length> scaled;
    HEDDLE_UNROLL
    for (int i = 0; i < length; ++i)
      scaled[i] = static_cast<Real>(scale) * static_cast<Real>(values[i]);
    if constexpr (Same<To, i32>) {
      Vec<i32, length> whole;
      HEDDLE_UNROLL
      for (int i = 0; i < length; ++i) {
        const f64 x = scaled[i], within = x > 0x7fffffff ? 0x7fffffff
                                          : x >= -0x1p31 ? x
                                          : x < 0        ? -0x1p31
                                                         : 0;
        whole[i] = static_cast<i32>(bit_cast<u64>(within + 0x1.8p52));  // whose last place is 1
      }
      return whole;
    } else if constexpr (Same<To, Real>) {
      return scaled;
    } else {
      auto narrowed = convert<float>(scaled);
      // An inexact f32 is made odd, so that the second rounding gives what a single one would.
      HEDDLE_UNROLL
      for (int i = 0; Same<Real, f64> && !Same<To, float> && i < length; ++i) {
        const Real lost = (scaled[i] - narrowed[i]) * (scaled[i] < 0 ? -1 : 1);
        if (lost < 0 || lost > 0)
          narrowed[i] = bit_cast<float>((bit_cast<u32>(narrowed[i]) - (lost < 0 ? 1 : 0)) | 1);
      }
      return convert<To>(narrowed);
    }
  }
};

template <PermuteForm Form, class Convert = KeepBits>
struct Permute {
  using Arguments = PermuteArguments;
  static constexpr int threads = PermuteForm::threads;
  static constexpr int min_blocks = 2;

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    arch::release_later_kernels();
    Access reads[loads], writes[stores];
    HEDDLE_UNROLL
    for (int i = 0; i < loads; ++i)
      reads[i] = locate(arguments.reading, first_of(i, Form.load)).access;
    Corner next = corner_of(arguments, arch::block_index());
    Loaded held[loads];
    arch::wait_for_earlier_kernels();
    load(arguments, next, reads, held);

    Places places{};
    HEDDLE_UNROLL
    for (int i = 0; i < stores; ++i) writes[i] = locate_gather(arguments, i, places);

    HEDDLE_NO_UNROLL
    for (u32 tile = arch::block_index(); tile < static_cast<u32>(arguments.tiles);) {
      HEDDLE_UNROLL
      for (int i = 0; i < loads; ++i)
        Shared::store(
            arch::shared_memory() +
                swizzled_byte(first_of(i, Form.load) * Form.from_bytes, arguments.swizzle_shift),
            held[i]);
      arch::block_sync();
      const Corner corner = next;
      if (tile += arch::block_count(); tile < static_cast<u32>(arguments.tiles)) {
        next = corner_of(arguments, static_cast<int>(tile));
        load(arguments, next, reads, held);
      }
      store(arguments, corner, writes, places);
      arch::block_sync();
    }
  }

 private:
  static constexpr int loads = Form.each() / Form.load,
                       stores = Form.each() / Form.store / Form.rows;
  using Places = Vec<u16, stores * Form.store>;
  using Unit = UnsignedOfSize<lesser(Form.from_bytes, 4)>;
  static constexpr int units = Form.from_bytes / sizeof(Unit);
  using Loaded = Vec<Unit, units * Form.load>;

  /// One of a thread's vectors, the same in every tile.
  struct Access {
    i64 offset;
    u32 edges;  ///< its index along the two dimensions that an edge may cut, or all ones
  };
  struct Corner {
    i64 from, to;
    u32 room[2];

    HEDDLE_DEVICE bool has(const Access& access) const {
      return (access.edges & 0xffff) < room[0] && access.edges >> 16 < room[1];
    }
  };
  struct Located {
    Access access;
    int place;
  };

  HEDDLE_DEVICE static int first_of(int pass, int length) {
    return (pass * threads + arch::thread_index()) * length;
  }

  HEDDLE_DEVICE static Located locate(const TileWalk& walk, int index) {
    Located found{};
    bool inside = true;
    HEDDLE_NO_UNROLL
    for (int d = 0; d < walk.rank; ++d) {
      const TileWalk::Axis& axis = walk.axes[d];
      const int along = axis.extent.remainder(index);
      index = axis.extent.quotient(index);
      found.access.offset += along * axis.stride;
      found.access.edges += along * axis.edge_weight;
      found.place += along * axis.place_stride;
      inside = inside && along < axis.filled;
    }
    if (!inside || index > 0) found.access.edges = ~0U;
    return found;
  }

  /// A stored vector lies within the first two dimensions of the walk.
  HEDDLE_DEVICE static Access locate_gather(const Arguments& arguments, int pass, Places& places) {
    const TileWalk::Axis &inner = arguments.writing.axes[0], &outer = arguments.writing.axes[1];
    auto [access, place] = locate(arguments.writing, first_of(pass, Form.store));
    int along = inner.extent.remainder(first_of(pass, Form.store));
    HEDDLE_UNROLL
    for (int i = 0; i < Form.store; ++i) {
      places.set(pass * Form.store + i,
                 static_cast<u16>(swizzled_byte(place * Form.from_bytes, arguments.swizzle_shift)));
      place += inner.place_stride;
      if (++along == inner.extent.value())
        place += outer.place_stride - along * inner.place_stride, along = 0;
    }
    return access;
  }

  HEDDLE_DEVICE static Corner corner_of(const Arguments& arguments, int tile) {
    Corner corner{};
    const auto step = [&](const TileCount& axis) HEDDLE_INLINE {
      const int along = axis.count.remainder(tile);
      tile = axis.count.quotient(tile);
      corner.from += along * axis.from_stride;
      corner.to += along * axis.to_stride;
      return along == axis.count.value() - 1 ? axis.last_extent : 0xffff;
    };
    corner.room[0] = step(arguments.grid[0]);
    corner.room[1] = step(arguments.grid[1]);
    HEDDLE_NO_UNROLL
    for (int d = 2; d < arguments.rank; ++d) step(arguments.grid[d]);
    return corner;
  }

  HEDDLE_DEVICE static void load(const Arguments& arguments, const Corner& corner,
                                 const Access (&reads)[loads], Loaded (&held)[loads]) {
    const Vec<u64, 2> filler{{arguments.filler, arguments.filler}};
    const char* first = static_cast<const char*>(arguments.from) + corner.from * Form.from_bytes;
    HEDDLE_UNROLL
    for (int i = 0; i < loads; ++i) {
      held[i] = corner.has(reads[i])
                    ? Global::load<Loaded>(first + reads[i].offset * Form.from_bytes)
                    : bit_cast<Vec<Unit, 16 / sizeof(Unit)>>(filler).template part<Loaded::size>(0);
    }
  }

  HEDDLE_DEVICE static void store(const Arguments& arguments, const Corner& corner,
                                  const Access (&writes)[stores], const Places& places) {
    char* first = static_cast<char*>(arguments.to) + corner.to * Form.to_bytes;
    HEDDLE_UNROLL
    for (int pass = 0; pass < stores; ++pass) {
      if (!corner.has(writes[pass])) continue;
      const auto place = [&](int i) {
        return arch::shared_memory() + places[pass * Form.store + i];
      };
      Vec<Unit, units * Form.store> values[Form.rows] = {};
      if constexpr (Form.rows == 4) {
        u32 words[Form.store];
        HEDDLE_UNROLL
        for (int i = 0; i < Form.store; ++i) words[i] = Shared::load<u32>(place(i));
        transpose_bytes(words, values);
      } else {
        HEDDLE_UNROLL
        for (int i = 0; i < Form.store; ++i)
          values[0].set_part(i * units, Shared::load<Vec<Unit, units>>(place(i)));
      }
      HEDDLE_UNROLL
      for (int row = 0; row < Form.rows; ++row) {
        Global::store(first + (writes[pass].offset + row * arguments.row_stride) * Form.to_bytes,
                      Convert::apply(values[row], arguments.scales.alpha));
      }
    }
  }
};

}  // namespace heddle
