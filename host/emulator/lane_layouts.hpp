// Which element of a matrix each lane's value is. Written apart from the atoms' descriptors, so
// that each checks the other.
#pragma once

#include "heddle/arch/emulated/interface.hpp"

namespace heddle::emulator {

struct Place {
  int row, column;
  bool operator==(const Place&) const = default;
};

/// D (m x n) += A (m x k) B (k x n). Values are counted from the low end of the first register.
struct LaneLayout {
  const char* name;
  int m, n, k;
  int lanes;
  int copies;  ///< how many lanes hold each element of A and B
  Place (*a)(int lane, int value);
  Place (*b)(int lane, int value);
  Place (*d)(int lane, int value);

  constexpr int a_values() const { return m * k * copies / lanes; }
  constexpr int b_values() const { return k * n * copies / lanes; }
  constexpr int d_values() const { return m * n / lanes; }
};

namespace places {

constexpr Place mma_a(int lane, int value) {
  return {lane / 4 + value / 2 % 2 * 8, lane % 4 * 2 + value % 2 + value / 4 * 8};
}
constexpr Place mma_b(int lane, int value) {
  return {lane % 4 * 2 + value % 2 + value / 2 * 8, lane / 4};
}
constexpr Place mma_bytes_a(int lane, int value) {
  return {lane / 4 + value / 4 % 2 * 8, lane % 4 * 4 + value % 4 + value / 8 * 16};
}
constexpr Place mma_bytes_b(int lane, int value) {
  return {lane % 4 * 4 + value % 4 + value / 4 * 16, lane / 4};
}
/// Also wgmma's accumulator, where `lane` runs over the warpgroup.
constexpr Place mma_d(int lane, int value) {
  return {lane / 32 * 16 + lane % 32 / 4 + value / 2 % 2 * 8,
          value / 4 * 8 + lane % 4 * 2 + value % 2};
}

/// AMD: a lane holds one column. Groups of `Width` lanes take runs of `Run` rows in turn.
template <int Width, int Run, int Lanes>
constexpr Place column_runs(int lane, int value) {
  return {(value / Run * (Lanes / Width) + lane / Width) * Run + value % Run, lane % Width};
}
constexpr Place whole_column(int lane, int value) { return {value, lane % 16}; }

template <Place (*B)(int, int)>
constexpr Place transposed(int lane, int value) {
  return {B(lane, value).column, B(lane, value).row};
}

template <int Side, int K>
constexpr LaneLayout mfma(const char* name) {
  constexpr auto b = column_runs<Side, Side * K / 64, 64>;
  return {name, Side, Side, K, 64, 1, transposed<b>, b, column_runs<Side, 4, 64>};
}

template <Place (*B)(int, int), int DRun>
constexpr LaneLayout wmma(const char* name, int copies) {
  return {name, 16, 16, 16, 32, copies, transposed<B>, B, column_runs<16, DRun, 32>};
}

}  // namespace places

constexpr LaneLayout layout_of(MatrixInstruction instruction) {
  using namespace places;
  using enum MatrixInstruction;
  switch (instruction) {
    case mma_m16n8k8: return {"mma.m16n8k8", 16, 8, 8, 32, 1, mma_a, mma_b, mma_d};
    case mma_m16n8k16: return {"mma.m16n8k16", 16, 8, 16, 32, 1, mma_a, mma_b, mma_d};
    case mma_m8n8k16: return {"mma.m8n8k16", 8, 8, 16, 32, 1, mma_bytes_a, mma_bytes_b, mma_d};
    case mma_m16n8k32: return {"mma.m16n8k32", 16, 8, 32, 32, 1, mma_bytes_a, mma_bytes_b, mma_d};
    case mfma_16x16x16: return mfma<16, 16>("MFMA 16x16x16");
    case mfma_32x32x8: return mfma<32, 8>("MFMA 32x32x8");
    case mfma_16x16x32: return mfma<16, 32>("MFMA 16x16x32");
    case mfma_32x32x16: return mfma<32, 16>("MFMA 32x32x16");
    case mfma_16x16x4: return mfma<16, 4>("MFMA 16x16x4");
    case mfma_32x32x2: return mfma<32, 2>("MFMA 32x32x2");
    case wmma_rdna3: return wmma<whole_column, 1>("RDNA3 WMMA", 2);
    case wmma_rdna4_bytes: return wmma<column_runs<16, 8, 32>, 8>("RDNA4 WMMA of bytes", 1);
    case wmma_rdna4: return wmma<column_runs<16, 4, 32>, 8>("RDNA4 WMMA", 1);
  }
  return {};
}

}  // namespace heddle::emulator
