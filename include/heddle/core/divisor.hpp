// Division by a number that the host knows, as a multiplication and a shift.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// Divides any dividend in [0, 2^31) by a value in [1, 2^31). Zero is kept, and divides as one.
class Divisor {
 public:
  constexpr Divisor() = default;
  HEDDLE_FUNCTION constexpr explicit Divisor(int value) : value_(value) {
    const u64 divisor = static_cast<u64>(greater(value, 1));
    while ((u64{1} << shift_) < divisor) ++shift_;
    multiplier_ = static_cast<u32>((((u64{1} << shift_) - divisor) << 32) / divisor + 1);
  }

  HEDDLE_FUNCTION constexpr int value() const { return value_; }

  HEDDLE_FUNCTION constexpr int quotient(int dividend) const {
    const auto bits = static_cast<u32>(dividend);
    return static_cast<int>((static_cast<u32>(u64{bits} * multiplier_ >> 32) + bits) >> shift_);
  }
  HEDDLE_FUNCTION constexpr int remainder(int dividend) const {
    return dividend - quotient(dividend) * value_;
  }

 private:
  int value_ = 1;
  u32 multiplier_ = 1;
  int shift_ = 0;
};

}  // namespace heddle
