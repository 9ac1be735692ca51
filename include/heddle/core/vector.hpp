// A short vector, laid out as memory and registers hold it.
#pragma once

#include "heddle/core/number.hpp"

namespace heddle {

/// Elements under 32 bits are packed into words, so that moving a vector never unpacks it. Write
/// those with `set`. `Vec<T, N> v{}` is all zeros.
template <class T, int N>
struct alignas(power_of_two_in(ceil_div(N* bits_of<T>, 8), 16)) Vec {
  static_assert(N > 0, "heddle: a vector has at least one element");
  using Element = T;
  static constexpr int size = N;
  static constexpr int bytes = ceil_div(N * bits_of<T>, 8);
  static constexpr bool packed = bits_of<T> < 32;
  using Word = Choose<packed, UnsignedOfSize<power_of_two_in(bytes, 4)>, T>;
  static constexpr int per_word = bits_of<Word> / bits_of<T>;

  Word words[ceil_div(N, per_word)];

  HEDDLE_FUNCTION constexpr T operator[](int i) const {
    if constexpr (packed) {
      const u32 bits = u32{words[i / per_word]} >> shift(i) & mask();
      return bit_cast<T>(static_cast<UnsignedOfSize<sizeof(T)>>(bits));
    } else {
      return words[i];
    }
  }
  HEDDLE_FUNCTION constexpr T& operator[](int i)
    requires(!packed)
  {
    return words[i];
  }

  HEDDLE_FUNCTION constexpr void set(int i, T value) {
    if constexpr (packed) {
      const u32 others = words[i / per_word] & ~(mask() << shift(i));
      const u32 bits = bit_cast<UnsignedOfSize<sizeof(T)>>(value);
      words[i / per_word] = static_cast<Word>(others | bits << shift(i));
    } else {
      words[i] = value;
    }
  }

  /// The `Count` elements from `first` on, a multiple of `Count`.
  template <int Count>
  HEDDLE_FUNCTION constexpr Vec<T, Count> part(int first) const {
    Vec<T, Count> result{};
    if constexpr (Same<typename Vec<T, Count>::Word, Word> && Count % per_word == 0) {
      compiler::copy_words<Count / per_word>(result.words, &words[first / per_word]);
    } else {
      HEDDLE_UNROLL
      for (int i = 0; i < Count; ++i) result.set(i, (*this)[first + i]);
    }
    return result;
  }

  template <int Count>
  HEDDLE_FUNCTION constexpr void set_part(int first, const Vec<T, Count>& part) {
    if constexpr (Same<typename Vec<T, Count>::Word, Word> && Count % per_word == 0) {
      compiler::copy_words<Count / per_word>(&words[first / per_word], part.words);
    } else {
      HEDDLE_UNROLL
      for (int i = 0; i < Count; ++i) set(first + i, part[i]);
    }
  }

 private:
  HEDDLE_FUNCTION static constexpr int shift(int i) { return i % per_word * bits_of<T>; }
  HEDDLE_FUNCTION static constexpr u32 mask() { return (1U << bits_of<T> % 32) - 1; }
};

}  // namespace heddle
