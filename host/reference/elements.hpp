// The elements of a test problem, as functions of their position, and the loop that writes and
// scans them. The host includes this file and a GPU compiles its text, so it includes no standard
// header. It has guards because compilers object to `#pragma once` in a main file.
#ifndef HEDDLE_REFERENCE_ELEMENTS_HPP
#define HEDDLE_REFERENCE_ELEMENTS_HPP

#include "heddle/core/traits.hpp"

namespace heddle::reference {

enum class Format { f16, bf16, f32, i8, u8, i32 };

HEDDLE_FUNCTION bool is_integer(Format format) { return format >= Format::i8; }
HEDDLE_FUNCTION int bytes_of(Format format) {
  return format == Format::f32 || format == Format::i32 ? 4 : is_integer(format) ? 1 : 2;
}

/// A NaN in every float. Arithmetic and conversions change its bits, so even a stray result that
/// was computed from poison differs from it.
HEDDLE_FUNCTION u32 poison_bits(Format format) {
  return 0x7f857f85U & ~0U >> (32 - 8 * bytes_of(format));
}

HEDDLE_FUNCTION bool is_nan(u32 bits, Format format) {
  if (is_integer(format)) return false;
  if (format == Format::f32) return (bits & 0x7fffffffU) > 0x7f800000U;
  return (bits & 0x7fffU) > (format == Format::f16 ? 0x7c00U : 0x7f80U);
}

/// The bits of a normal number that the format holds exactly.
HEDDLE_FUNCTION u32 encode(float value, Format format) {
  if (is_integer(format)) return static_cast<u32>(static_cast<int>(value));
  const u32 bits = bit_cast<u32>(value);
  if (format == Format::f32) return bits;
  if (format == Format::bf16) return bits >> 16;
  return (bits >> 16 & 0x8000U) | (((bits & 0x7fffffffU) >> 13) - ((127U - 15U) << 10));
}

/// The SplitMix64 generator's value at a counter.
HEDDLE_FUNCTION u64 hash(u64 seed, i64 counter) {
  u64 x = seed + (static_cast<u64>(counter) + 1) * 0x9e3779b97f4a7c15UL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
  return x ^ x >> 31;
}

enum class Data {
  random,  ///< uniform in (-1, 1) with full mantissas, and never zero or subnormal; any byte
  signs,   ///< +1 and -1, whose sums are exact in any order and rounding; in u8, a few 1 among 0
};

/// With `Data::signs`, the product at k cancels the one at k + this, in blocks of twice this. No
/// range of K then sums to more than 122, which even bf16 holds exactly, yet every term counts.
/// It is prime, so that a dropped tile or vector does not cancel itself.
constexpr int cancel_distance = 61;

struct Pattern {
  Format format = Format::f32;
  Data data = Data::random;
  u64 seed = 0;
  i64 k_stride = 0;      ///< 0 if the signs do not repeat along K
  bool negates = false;  ///< whether they repeat negated, as in one of the two operands
  u32 one_in = 2;        ///< u8 cannot cancel, so its ones are rare enough that a sum fits a byte

  /// The element at an offset from the tensor's pointer, whose index along K is `k`.
  HEDDLE_FUNCTION float at(i64 offset, i64 k = 0) const {
    if (data == Data::signs && format == Format::u8)
      return hash(seed, offset) % one_in == 0 ? 1 : 0;
    if (data == Data::signs) {
      const bool repeats = k_stride != 0 && k / cancel_distance % 2 == 1;
      const bool negative = hash(seed, repeats ? offset - cancel_distance * k_stride : offset) & 1;
      return negative != (repeats && negates) ? -1.0F : 1.0F;
    }
    const u64 random = hash(seed, offset);
    if (is_integer(format))
      return static_cast<float>(random >> 56) - (format == Format::u8 ? 0.0F : 128.0F);
    const i64 fraction = static_cast<i64>(random >> 1);
    constexpr i64 smallest = i64{1} << 49;  // 2^-14, below which f16 is subnormal
    const float size = static_cast<float>(fraction < smallest ? fraction + smallest : fraction);
    const int cut = format == Format::f32 ? 0 : format == Format::f16 ? 13 : 16;
    const u32 sign = static_cast<u32>(random) << 31;
    return bit_cast<float>(sign | bit_cast<u32>(size * 0x1p-63F) >> cut << cut);
  }
};

/// The dimensions of a tensor, the one with the shortest stride first.
struct Layout {
  struct Dimension {
    i64 extent;
    i64 stride;
    bool is_k;
  };
  static constexpr int max_rank = 17;

  i64 count = 1;
  int rank = 0;
  Dimension dimensions[max_rank] = {};
};

struct Tally {
  i64 written = 0;  ///< elements that are not poison
  i64 nans = 0;     ///< those of them that are NaN
};

enum class Task { poison, fill, tally, gather };

struct Job {
  Task task = Task::fill;
  void* origin = nullptr;
  Pattern pattern{};
  Layout layout{};
  const i64* offsets = nullptr;  ///< of the elements to gather; the layout counts them
  void* results = nullptr;       ///< a Tally for each worker, or a u32 for each gathered element

  /// Does the share of one among several workers.
  HEDDLE_FUNCTION void run(i64 worker, i64 workers) const {
    Tally tally;
    for (i64 index = worker; index < layout.count; index += workers) visit(index, tally);
    if (task == Task::tally) static_cast<Tally*>(results)[worker] = tally;
  }

 private:
  HEDDLE_FUNCTION void visit(i64 index, Tally& tally) const {
    i64 offset = 0;
    i64 k = 0;
    i64 rest = index;
    for (int d = 0; d < layout.rank; ++d) {
      const Layout::Dimension& dimension = layout.dimensions[d];
      const i64 outer = d + 1 < layout.rank ? rest / dimension.extent : 0;
      const i64 position = rest - outer * dimension.extent;
      offset += position * dimension.stride;
      if (dimension.is_k) k = position;
      rest = outer;
    }
    if (task == Task::poison) {
      write(offset, poison_bits(pattern.format));
    } else if (task == Task::fill) {
      write(offset, encode(pattern.at(offset, k), pattern.format));
    } else if (task == Task::gather) {
      static_cast<u32*>(results)[index] = read(offsets[index]);
    } else if (const u32 bits = read(offset); bits != poison_bits(pattern.format)) {
      ++tally.written;
      if (is_nan(bits, pattern.format)) ++tally.nans;
    }
  }

  HEDDLE_FUNCTION u32 read(i64 offset) const {
    if (bytes_of(pattern.format) == 4) return static_cast<const u32*>(origin)[offset];
    if (bytes_of(pattern.format) == 1) return static_cast<const u8*>(origin)[offset];
    return static_cast<const u16*>(origin)[offset];
  }

  HEDDLE_FUNCTION void write(i64 offset, u32 bits) const {
    if (bytes_of(pattern.format) == 4) {
      static_cast<u32*>(origin)[offset] = bits;
    } else if (bytes_of(pattern.format) == 1) {
      static_cast<u8*>(origin)[offset] = static_cast<u8>(bits);
    } else {
      static_cast<u16*>(origin)[offset] = static_cast<u16>(bits);
    }
  }
};

constexpr int job_threads = 256;

}  // namespace heddle::reference

#endif
