// The elements of a test problem, as functions of their position, and the loop that writes and
// scans them. The host includes this file and a GPU compiles its text, so it includes no standard
// header. It has guards because compilers object to `#pragma once` in a main file.
#ifndef HEDDLE_REFERENCE_ELEMENTS_HPP
#define HEDDLE_REFERENCE_ELEMENTS_HPP

#include "heddle/core/number_kind.hpp"

namespace heddle::reference {

using Format = Number;

/// The fields of a float, stated apart from the kernels' number types.
struct FloatFields {
  int exponent_bits, mantissa_bits, bias;
};
HEDDLE_FUNCTION FloatFields fields_of(Format format) {
  switch (format) {
    case Format::f16: return {5, 10, 15};
    case Format::bf16: return {8, 7, 127};
    case Format::f64: return {11, 52, 1023};
    case Format::e4m3: return {4, 3, 7};
    case Format::e5m2: return {5, 2, 15};
    case Format::e4m3fnuz: return {4, 3, 8};
    case Format::e5m2fnuz: return {5, 2, 16};
    default: return {8, 23, 127};
  }
}

/// A NaN in every float. Arithmetic and conversions change its bits where there are several, so
/// even a stray result that was computed from poison differs from it.
HEDDLE_FUNCTION u64 poison_bits(Format format) {
  if (is_fp8(format)) return is_fnuz(format) ? 0x80 : 0xff;
  return 0x7ff57f857f857f85UL & ~0UL >> (64 - 8 * bytes_of(format));
}

HEDDLE_FUNCTION bool is_nan(u64 bits, Format format) {
  if (is_integer(format)) return false;
  if (is_fnuz(format)) return bits == 0x80;
  const FloatFields fields = fields_of(format);
  const u64 all = ~0UL >> (64 - fields.exponent_bits - fields.mantissa_bits);
  return (bits & all) >
         (format == Format::e4m3 ? all - 1 : all >> fields.mantissa_bits << fields.mantissa_bits);
}

/// The bits of zero, or of a normal number that the format holds exactly.
HEDDLE_FUNCTION u64 encode(double value, Format format) {
  if (is_integer(format) || value == 0) return static_cast<u64>(static_cast<i64>(value));
  const FloatFields fields = fields_of(format);
  const u64 bits = bit_cast<u64>(value), size = bits << 1 >> 1;
  const u64 rebiased = size - (static_cast<u64>(1023 - fields.bias) << 52);
  return bits >> 63 << (bits_in(format) - 1) | rebiased >> (52 - fields.mantissa_bits);
}

/// The SplitMix64 generator's value at a counter.
HEDDLE_FUNCTION u64 hash(u64 seed, i64 counter) {
  u64 x = seed + (static_cast<u64>(counter) + 1) * 0x9e3779b97f4a7c15UL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
  return x ^ x >> 31;
}

enum class Data {
  random,   ///< uniform in (-1, 1) with full mantissas, and never zero or subnormal; any byte
  signs,    ///< +1 and -1, whose sums are exact in any order and rounding; in u8, a few 1 among 0
  indices,  ///< from 0 up to the pattern's `range`
  scales_and_zeros,  ///< in turn, a random number and one from 0 to 15
  metadata,          ///< valid positions of a 2:4 matrix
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
  u32 range = 2;         ///< u8 cannot cancel, so one sign in this many is 1, and a sum fits a byte

  /// The element at an offset from the tensor's pointer, whose index along K is `k`.
  HEDDLE_FUNCTION double at(i64 offset, i64 k = 0) const {
    const u64 random = hash(seed, offset);
    if (data == Data::indices) return static_cast<double>(random % range);
    if (data == Data::metadata) return metadata(random);
    if (format == Format::u4 || (data == Data::scales_and_zeros && offset % 2 != 0))
      return static_cast<double>(random >> 60);
    if (data == Data::signs && format == Format::u8) return random % range == 0 ? 1 : 0;
    if (data == Data::signs) {
      const bool repeats = k_stride != 0 && k / cancel_distance % 2 == 1;
      const bool negative = hash(seed, repeats ? offset - cancel_distance * k_stride : offset) & 1;
      return negative != (repeats && negates) ? -1 : 1;
    }
    if (is_integer(format))
      return static_cast<double>(random >> 56) - (format == Format::u8 ? 0 : 128);
    const FloatFields fields = fields_of(format);
    // Below 2^-14, f16 is subnormal.
    const u64 fraction = random >> 11, smallest = u64{1} << (53 - lesser(fields.bias - 1, 14));
    const double size =
        static_cast<double>(fraction < smallest ? fraction + smallest : fraction) * 0x1p-53;
    const int cut = 52 - fields.mantissa_bits;
    return bit_cast<double>(random << 63 | bit_cast<u64>(size) >> cut << cut);
  }

  /// What memory holds at an offset, which for u4 counts bytes.
  HEDDLE_FUNCTION u64 bits_at(i64 offset, i64 k) const {
    return encode(format == Format::u4 ? at(2 * offset) + 16 * at(2 * offset + 1) : at(offset, k),
                  format);
  }

 private:
  HEDDLE_FUNCTION static i32 metadata(u64 random) {
    u32 word = 0;
    for (int run = 0; run < 8; ++run, random /= 6)
      word = word << 4 | (0x489cdeU >> (random % 6 * 4) & 15);
    return static_cast<i32>(word);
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
  void* results = nullptr;       ///< a Tally for each worker, or a u64 for each gathered element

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
      write(offset, pattern.bits_at(offset, k));
    } else if (task == Task::gather) {
      static_cast<u64*>(results)[index] = read(offsets[index]);
    } else if (const u64 bits = read(offset); bits != poison_bits(pattern.format)) {
      ++tally.written;
      if (is_nan(bits, pattern.format)) ++tally.nans;
    }
  }

  HEDDLE_FUNCTION u64 read(i64 offset) const {
    if (bytes_of(pattern.format) == 8) return static_cast<const u64*>(origin)[offset];
    if (bytes_of(pattern.format) == 4) return static_cast<const u32*>(origin)[offset];
    if (bytes_of(pattern.format) == 1) return static_cast<const u8*>(origin)[offset];
    return static_cast<const u16*>(origin)[offset];
  }

  HEDDLE_FUNCTION void write(i64 offset, u64 bits) const {
    if (bytes_of(pattern.format) == 8) {
      static_cast<u64*>(origin)[offset] = bits;
    } else if (bytes_of(pattern.format) == 4) {
      static_cast<u32*>(origin)[offset] = static_cast<u32>(bits);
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
