// Runs one of AMD's matrix instructions on operands that are dealt out by its lane layout.
#pragma once

#include "emulator/lane_layouts.hpp"
#include "harness.hpp"

namespace heddle::emulator_test {

template <emulator::MatrixInstruction Instruction, class T, class Multiply>
void check_product(Multiply multiply) {
  static constexpr emulator::LaneLayout layout = emulator::layout_of(Instruction);
  const auto a = random_values<T>(layout.m * layout.k, 1);
  const auto b = random_values<T>(layout.n * layout.k, 2);
  std::vector<float> d(layout.m * layout.n);
  run({.threads = wave_size}, [=, a = a.data(), b = b.data(), d = d.data()] {
    const int lane = arch::thread_index();
    Vec<T, layout.a_values()> left{};
    Vec<T, layout.b_values()> right{};
    for (int i = 0; i < layout.a_values(); ++i) {
      left.set(i, a[layout.a(lane, i).row * layout.k + layout.a(lane, i).column]);
      right.set(i, b[layout.b(lane, i).column * layout.k + layout.b(lane, i).row]);
    }
    Vec<float, layout.d_values()> c{};
    multiply(c, left, right);
    multiply(c, left, right);
    for (int i = 0; i < layout.d_values(); ++i) {
      d[layout.d(lane, i).row * layout.n + layout.d(lane, i).column] = c[i] / 2;
    }
  });
  EXPECT_EQ(d, product(a, b, layout.k)) << layout.name;
}

/// One sum of an MFMA of 2^-20, a subnormal f16, by 1024: 2^-6 unless the chip flushes it.
inline float subnormal_product() {
  float sum = -1;
  run({.threads = 64}, [to = &sum] {
    Vec<float, 4> c{};
    amd::mfma(c, Vec<f16, 4>{{0x00100010, 0x00100010}}, Vec<f16, 4>{{0x64006400, 0x64006400}});
    Global::store(to, c[0]);
  });
  return sum;
}

}  // namespace heddle::emulator_test
