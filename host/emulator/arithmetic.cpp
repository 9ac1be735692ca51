#include "emulator/arithmetic.hpp"

#include <array>
#include <cmath>
#include <cstddef>

#include "emulator/fault.hpp"

namespace heddle::emulator {
namespace {

template <class T, u16 ExponentMask>
const float* table_of(bool flush_subnormals) {
  struct Tables {
    std::array<float, 65536> exact{}, flushed{};
    Tables() {
      for (u32 bits = 0; bits < exact.size(); ++bits) {
        exact[bits] = T::from_bits(static_cast<u16>(bits));
        flushed[bits] = (bits & ExponentMask) == 0 ? exact[bits] * 0 : exact[bits];
      }
    }
  };
  static const Tables tables;
  return (flush_subnormals ? tables.flushed : tables.exact).data();
}

template <class T>
constexpr auto byte_values = [] {
  std::array<float, 256> values{};
  for (u32 bits = 0; bits < values.size(); ++bits)
    values[bits] = bit_cast<T>(static_cast<u8>(bits));
  return values;
}();

using Quad = float __attribute__((vector_size(16)));

Quad load(const float* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

void store(float* to, Quad quad) { std::memcpy(to, &quad, sizeof quad); }

}  // namespace

const float* values_of(Number type, bool flush_subnormals) {
  switch (type) {
    case Number::f16: return table_of<f16, 0x7c00>(flush_subnormals);
    case Number::bf16: return table_of<bf16, 0x7f80>(flush_subnormals);
    case Number::i8: return byte_values<i8>.data();
    case Number::u8: return byte_values<u8>.data();
    case Number::e4m3: return byte_values<e4m3>.data();
    case Number::e5m2: return byte_values<e5m2>.data();
    case Number::e4m3fnuz: return byte_values<e4m3fnuz>.data();
    case Number::e5m2fnuz: return byte_values<e5m2fnuz>.data();
    default: return nullptr;
  }
}

// A patch of 2 x 8 stays in registers while k runs.
void multiply_add(const float* a, const float* b, float* d, int m, int n, int k) {
  for (std::ptrdiff_t row = 0; row < m; row += 2) {
    for (std::ptrdiff_t column = 0; column < n; column += 8) {
      float* upper = d + row * n + column;
      float* lower = upper + n;
      Quad sums[] = {load(upper), load(upper + 4), load(lower), load(lower + 4)};
      for (std::ptrdiff_t step = 0; step < k; ++step) {
        const Quad left = load(b + step * n + column);
        const Quad right = load(b + step * n + column + 4);
        sums[0] += a[row * k + step] * left;
        sums[1] += a[row * k + step] * right;
        sums[2] += a[(row + 1) * k + step] * left;
        sums[3] += a[(row + 1) * k + step] * right;
      }
      store(upper, sums[0]);
      store(upper + 4, sums[1]);
      store(lower, sums[2]);
      store(lower + 4, sums[3]);
    }
  }
}

void multiply_add(const double* a, const double* b, double* d, int m, int n, int k) {
  for (int sum = 0; sum < m * n; ++sum) {
    for (int step = 0; step < k; ++step)
      d[sum] = std::fma(a[sum / n * k + step], b[step * n + sum % n], d[sum]);
  }
}

void expand_run(const float* kept, Place run, u32 positions, float* dense, int k) {
  const int first = static_cast<int>(positions & 3), second = static_cast<int>(positions >> 2 & 3);
  if (first >= second) fault("2:4 metadata names position {} and then {}", first, second);
  const int start = run.row * k + 4 * run.column;
  dense[start + first] = kept[start / 2];
  dense[start + second] = kept[start / 2 + 1];
}

}  // namespace heddle::emulator
