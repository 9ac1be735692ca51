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
    const auto place_of = matrix == 'A' ? layout.a : matrix == 'B' ? layout.b : layout.d;
    ASSERT_EQ(place_of(lane, value), (Place{row, column})) << line;
  }
  EXPECT_EQ(std::ssize(table),
            layout.lanes * (layout.a_values() + layout.b_values() + layout.d_values()));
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
      {"rdna3/v_wmma_f32_16x16x16_f16.csv", wmma_rdna3},
      {"rdna4/v_wmma_f32_16x16x16_f16.csv", wmma_rdna4},
  };
  for (const auto& [file, instruction] : tables) {
    compare(std::filesystem::path(folder) / file, layout_of(instruction));
  }
}

}  // namespace
}  // namespace heddle::emulator
