// Compares the emulator's lane layouts with the output of AMD's matrix instruction calculator.
#include <gtest/gtest.h>

#include "emulator/lane_layouts.hpp"
#include "support/amd_table.hpp"

namespace heddle::emulator {
namespace {

void compare(const std::filesystem::path& file, const LaneLayout& layout) {
  SCOPED_TRACE(file.string());
  const auto table = read_amd_table(file);
  for (const auto& [matrix, row, column, lane, value, line] : table) {
    // For 2:4, the four k of a run name one pair of values, and one nibble.
    if (layout.nibbles > 0 && matrix == 'A') {
      ASSERT_EQ(layout.a(lane, 2 * value), (Place{row, column / 4 * 2})) << line;
      continue;
    }
    if (matrix == 'K') {
      ASSERT_EQ(layout.run(lane, value), (Place{row, column / 4})) << line;
      continue;
    }
    const auto place_of = matrix == 'A' ? layout.a : matrix == 'B' ? layout.b : layout.d;
    ASSERT_EQ(place_of(lane, value), (Place{row, column})) << line;
  }
  const int of_a = layout.nibbles > 0 ? 4 * layout.a_values() : layout.a_values();
  EXPECT_EQ(std::ssize(table), layout.lanes * (of_a + layout.b_values() + layout.d_values()));
}

TEST(AmdLayouts, MatchTheCalculator) {
  const char* folder = amd_table_folder();
  if (folder == nullptr) GTEST_SKIP() << "HEDDLE_AMD_LAYOUTS names no folder of AMD's tables";
  using enum MatrixInstruction;
  const std::pair<const char*, MatrixInstruction> tables[] = {
      {"cdna2/v_mfma_f32_16x16x16f16.csv", mfma_16x16x16},
      {"cdna2/v_mfma_f32_32x32x8f16.csv", mfma_32x32x8},
      {"cdna2/v_mfma_f32_16x16x4f32.csv", mfma_16x16x4},
      {"cdna2/v_mfma_f32_32x32x2f32.csv", mfma_32x32x2},
      {"cdna3/v_mfma_f32_16x16x16_f16.csv", mfma_16x16x16},
      {"cdna3/v_mfma_f32_32x32x8_f16.csv", mfma_32x32x8},
      {"cdna3/v_mfma_f32_16x16x4_f32.csv", mfma_16x16x4},
      {"cdna3/v_mfma_f32_32x32x2_f32.csv", mfma_32x32x2},
      {"cdna2/v_mfma_i32_16x16x16i8.csv", mfma_16x16x16},
      {"cdna2/v_mfma_i32_32x32x8i8.csv", mfma_32x32x8},
      {"cdna3/v_mfma_i32_16x16x32_i8.csv", mfma_16x16x32},
      {"cdna3/v_mfma_i32_32x32x16_i8.csv", mfma_32x32x16},
      {"rdna3/v_wmma_i32_16x16x16_iu8.csv", wmma_rdna3},
      {"rdna4/v_wmma_i32_16x16x16_iu8.csv", wmma_rdna4_bytes},
      {"cdna3/v_mfma_f32_16x16x8_xf32.csv", mfma_16x16x8},
      {"cdna2/v_mfma_f64_16x16x4f64.csv", mfma_f64},
      {"cdna3/v_mfma_f64_16x16x4_f64.csv", mfma_f64},
      {"rdna3/v_wmma_i32_16x16x16_iu4.csv", wmma_rdna3},
      {"rdna4/v_wmma_i32_16x16x32_iu4.csv", wmma_rdna4_nibbles},
      {"cdna3/v_smfmac_f32_16x16x32_f16.csv", smfmac},
      {"rdna4/v_swmmac_f32_16x16x32_f16.csv", swmmac},
      {"rdna3/v_wmma_f32_16x16x16_f16.csv", wmma_rdna3},
      {"rdna4/v_wmma_f32_16x16x16_f16.csv", wmma_rdna4},
  };
  for (const auto& [file, instruction] : tables) {
    compare(std::filesystem::path(folder) / file, layout_of(instruction));
  }
}

}  // namespace
}  // namespace heddle::emulator
