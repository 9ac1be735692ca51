// mma.sync, MFMA and WMMA: the last lane to come multiplies for the whole wave.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "emulator/arithmetic.hpp"
#include "emulator/instructions.hpp"
#include "emulator/lane_layouts.hpp"

namespace heddle::emulator {
namespace {

bool exists(const Launch& launch, const Multiply& operands) {
  using enum MatrixInstruction;
  const bool nvidia = launch.chip.vendor == Vendor::nvidia;
  const bool turing = launch.target == Target::sm_75;
  const bool cdna = launch.chip.matrix_atom == AtomKind::mfma;
  const bool cdna2 = launch.target == Target::gfx90a;
  switch (operands.instruction) {
    case mma_m16n8k8: return nvidia && (!turing || operands.input == Number::f16);
    case mma_m8n8k32:
    case mma_m8n8k16: return nvidia;
    case mma_m16n8k32:
      return nvidia && launch.target >= (is_fp8(operands.input) ? Target::sm_89 : Target::sm_80);
    case mma_m16n8k16:
    case mma_m16n8k64:
    case mma_tf32:
    case mma_m8n8k4:
    case mma_sparse: return nvidia && !turing;
    case mma_f64: return nvidia && launch.target >= Target::sm_90a;
    case mfma_16x16x8: return launch.target == Target::gfx942;
    case wmma_rdna3: return launch.target == Target::gfx1100;
    case swmmac:
    case wmma_rdna4_nibbles:
    case wmma_rdna4_bytes:
    case wmma_rdna4: return launch.target == Target::gfx1201;
    // CDNA3 replaced the instructions for i8 with deeper ones.
    case mfma_16x16x32:
    case smfmac:
    case mfma_32x32x16: return cdna && !cdna2;
    default: return operands.input == Number::i8 ? cdna2 : cdna;
  }
}

/// For each lane and value, its index in a packed row-major matrix.
template <int Lanes, int Values>
constexpr auto indices_of(Place (*place)(int, int), int columns) {
  std::array<std::array<u16, Values>, Lanes> indices{};
  for (int lane = 0; lane < Lanes; ++lane) {
    for (int value = 0; value < Values; ++value) {
      const auto [row, column] = place(lane, value);
      indices[lane][value] = static_cast<u16>(row * columns + column);
    }
  }
  return indices;
}

template <class Real, std::size_t Values>
void gather(const void* registers, const Reader& reader, const std::array<u16, Values>& indices,
            Real* matrix) {
#pragma GCC unroll 16
  for (int i = 0; i < int{Values}; ++i) matrix[indices[i]] = reader.read<Real>(registers, i);
}

/// Turns the kept values in `a` into the whole operand.
void expand(const Wave& wave, const LaneLayout& layout, float* a) {
  const std::vector<float> kept(a, a + std::ptrdiff_t{layout.m} * layout.a_depth());
  std::fill_n(a, layout.m * layout.k, 0.0F);
  for (int lane = 0; lane < layout.lanes; ++lane) {
    for (int nibble = 0; nibble < layout.nibbles; ++nibble) {
      const u32 positions = operands_of<Multiply>(wave.lanes[lane]).metadata >> (4 * nibble);
      if (const Place run = layout.run(lane, nibble); run.row >= 0)
        expand_run(kept.data(), run, positions, a, layout.k);
    }
  }
}

void check_repetition(const Wave& wave, Number input) {
  const std::size_t operand_bytes = std::size_t{2} * bits_in(input);
  for (int lane = 0; lane < 16; ++lane) {
    const auto& low = operands_of<Multiply>(wave.lanes[lane]);
    const auto& high = operands_of<Multiply>(wave.lanes[lane + 16]);
    if (std::memcmp(low.a, high.a, operand_bytes) != 0 ||
        std::memcmp(low.b, high.b, operand_bytes) != 0) {
      fault("RDNA3 WMMA: lane {} does not repeat the operands of lane {}", lane + 16, lane);
    }
  }
}

template <MatrixInstruction Instruction>
void execute(Wave& wave) {
  static constexpr LaneLayout layout = layout_of(Instruction);
  static constexpr auto a_indices =
      indices_of<layout.lanes, layout.a_values()>(layout.a, layout.a_depth());
  static constexpr auto b_indices = indices_of<layout.lanes, layout.b_values()>(layout.b, layout.n);
  static constexpr auto d_indices = indices_of<layout.lanes, layout.d_values()>(layout.d, layout.n);

  const Launch& launch = *wave.lanes[0].launch;
  const Multiply first = operands_of<Multiply>(wave.lanes[0]);
  if (!exists(launch, first)) fault("{} has no {} of this type", launch.chip.name, layout.name);
  if (layout.copies > 1) check_repetition(wave, first.input);
  const bool flushes = launch.chip.flushes_subnormals && bits_in(first.input) == 16;
  const Reader of_a(first.input, flushes), of_b(first.input_b, flushes), sums(first.sum);

  using enum MatrixInstruction;
  using Real =
      Choose<Instruction == mma_m8n8k4 || Instruction == mma_f64 || Instruction == mfma_f64, double,
             float>;
  Real a[layout.m * layout.k];
  Real b[layout.k * layout.n];
  Real d[layout.m * layout.n];
  for (int lane = 0; lane < layout.lanes; ++lane) {
    const auto& operands = operands_of<Multiply>(wave.lanes[lane]);
    gather(operands.a, of_a, a_indices[lane], a);
    gather(operands.b, of_b, b_indices[lane], b);
    gather(operands.c, sums, d_indices[lane], d);
  }
  if constexpr (layout.nibbles > 0) expand(wave, layout, a);
  multiply_add(a, b, d, layout.m, layout.n, layout.k);
  if (flushes) {
    for (Real& sum : d) sum = std::abs(sum) < std::numeric_limits<float>::min() ? sum * 0 : sum;
  }
  for (int lane = 0; lane < layout.lanes; ++lane) {
    void* registers = operands_of<Multiply>(wave.lanes[lane]).c;
    for (int i = 0; i < layout.d_values(); ++i) {
      write_sum(registers, i, first.sum, d[d_indices[lane][i]]);
    }
  }
}

template <u8... Instructions>
constexpr auto collectives_of(std::integer_sequence<u8, Instructions...> /*all*/) {
  return std::array{Collective{layout_of(MatrixInstruction{Instructions}).name,
                               execute<MatrixInstruction{Instructions}>, true}...};
}

}  // namespace

void multiply(Thread& thread, const Multiply& operands) {
  constexpr u8 count = static_cast<u8>(MatrixInstruction::wmma_rdna4) + 1;
  static constexpr auto collectives = collectives_of(std::make_integer_sequence<u8, count>{});
  converge(thread, collectives[static_cast<u8>(operands.instruction)], &operands);
}

}  // namespace heddle::emulator
