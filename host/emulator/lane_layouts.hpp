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
  /// For 2:4: the row and the run of four that a nibble of the metadata describes, or row -1. `a`
  /// then counts the kept values.
  Place (*run)(int lane, int nibble) = nullptr;
  int nibbles = 0;

  constexpr int a_depth() const { return nibbles == 0 ? k : k / 2; }
  constexpr int a_values() const { return m * a_depth() * copies / lanes; }
  constexpr int b_values() const { return k * n * copies / lanes; }
  constexpr int d_values() const { return m * n / lanes; }
};

namespace places {

/// With `Each` values in a register. Also wgmma's, where `lane` runs over the warpgroup.
template <int Each>
constexpr Place mma_a(int lane, int value) {
  return {lane / 32 * 16 + lane % 32 / 4 + value / Each % 2 * 8,
          lane % 4 * Each + value % Each + value / (2 * Each) * 4 * Each};
}
template <int Each>
constexpr Place mma_b(int lane, int value) {
  return {lane % 4 * Each + value % Each + value / Each * 4 * Each, lane / 4};
}
constexpr Place mma_run(int lane, int nibble) {
  return {lane % 4 < 2 ? lane / 32 * 16 + lane % 32 / 4 + nibble / 4 * 8 : -1,
          lane % 2 * 4 + nibble % 4};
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

template <int Each>
constexpr LaneLayout mma(const char* name, int m, int k) {
  return {name, m, 8, k, 32, 1, mma_a<Each>, mma_b<Each>, mma_d};
}

template <int Side, int K, int DRun = 4>
constexpr LaneLayout mfma(const char* name) {
  constexpr auto b = column_runs<Side, Side * K / 64, 64>;
  return {name, Side, Side, K, 64, 1, transposed<b>, b, column_runs<Side, DRun, 64>};
}

template <Place (*B)(int, int), int DRun>
constexpr LaneLayout wmma(const char* name, int copies, int k = 16) {
  return {name, 16, 16, k, 32, copies, transposed<B>, B, column_runs<16, DRun, 32>};
}

template <int Lanes>
constexpr LaneLayout amd_sparse(const char* name) {
  return {name,
          16,
          16,
          32,
          Lanes,
          1,
          transposed<column_runs<16, 4, Lanes>>,
          column_runs<16, 8, Lanes>,
          column_runs<16, 256 / Lanes, Lanes>,
          transposed<column_runs<16, 2, Lanes>>,
          128 / Lanes};
}

}  // namespace places

constexpr LaneLayout layout_of(MatrixInstruction instruction) {
  using namespace places;
  using enum MatrixInstruction;
  switch (instruction) {
    case mma_m16n8k8: return mma<2>("mma.m16n8k8", 16, 8);
    case mma_m16n8k16: return mma<2>("mma.m16n8k16", 16, 16);
    case mma_m8n8k16: return mma<4>("mma.m8n8k16", 8, 16);
    case mma_m16n8k32: return mma<4>("mma.m16n8k32", 16, 32);
    case mma_m8n8k32: return mma<8>("mma.m8n8k32", 8, 32);
    case mma_m16n8k64: return mma<8>("mma.m16n8k64", 16, 64);
    case mma_tf32: return mma<1>("mma.m16n8k8", 16, 8);
    case mma_m8n8k4: return mma<1>("mma.m8n8k4", 8, 4);
    case mma_f64: return mma<1>("mma.m16n8k16", 16, 16);
    case mma_sparse:
      return {"mma.sp.m16n8k32", 16, 8, 32, 32, 1, mma_a<2>, mma_b<2>, mma_d, mma_run, 8};
    case mfma_16x16x16: return mfma<16, 16>("MFMA 16x16x16");
    case mfma_32x32x8: return mfma<32, 8>("MFMA 32x32x8");
    case mfma_16x16x32: return mfma<16, 32>("MFMA 16x16x32");
    case mfma_32x32x16: return mfma<32, 16>("MFMA 32x32x16");
    case mfma_16x16x4: return mfma<16, 4>("MFMA 16x16x4");
    case mfma_32x32x2: return mfma<32, 2>("MFMA 32x32x2");
    case mfma_16x16x8: return mfma<16, 8>("MFMA 16x16x8");
    case mfma_f64: return mfma<16, 4, 1>("MFMA 16x16x4");
    case smfmac: return amd_sparse<64>("SMFMAC 16x16x32");
    case swmmac: return amd_sparse<32>("SWMMAC 16x16x32");
    case wmma_rdna4_nibbles:
      return wmma<column_runs<16, 16, 32>, 8>("RDNA4 WMMA of nibbles", 1, 32);
    case wmma_rdna3: return wmma<whole_column, 1>("RDNA3 WMMA", 2);
    case wmma_rdna4_bytes: return wmma<column_runs<16, 8, 32>, 8>("RDNA4 WMMA of bytes", 1);
    case wmma_rdna4: return wmma<column_runs<16, 4, 32>, 8>("RDNA4 WMMA", 1);
  }
  return {};
}

}  // namespace heddle::emulator
