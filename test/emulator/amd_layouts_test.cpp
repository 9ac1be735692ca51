// Compares the emulator's lane layouts with the output of AMD's matrix instruction calculator.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "emulator/lane_layouts.hpp"

namespace heddle::emulator {
namespace {

void compare(const std::filesystem::path& file, const LaneLayout& layout) {
  SCOPED_TRACE(file.string());
  std::ifstream table(file);
  std::string line;
  ASSERT_TRUE(std::getline(table, line));
  int elements = 0;
  for (; std::getline(table, line); ++elements) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    char matrix = 0;
    Place place{};
    int lane = 0;
    int word = 0;
    int low = 0;
    int high = 0;
    ASSERT_TRUE(fields >> matrix >> place.row >> place.column >> lane >> word >> low >> high);
    const auto place_of = matrix == 'A' ? layout.a : matrix == 'B' ? layout.b : layout.d;
    ASSERT_EQ(place_of(lane, (32 * word + low) / (high - low + 1)), place) << line;
  }
  EXPECT_EQ(elements, layout.lanes * (layout.a_values() + layout.b_values() + layout.d_values()));
}

TEST(AmdLayouts, MatchTheCalculator) {
  const char* folder = std::getenv("HEDDLE_AMD_LAYOUTS");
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
      {"rdna3/v_wmma_f32_16x16x16_f16.csv", wmma_rdna3},
      {"rdna4/v_wmma_f32_16x16x16_f16.csv", wmma_rdna4},
  };
  for (const auto& [file, instruction] : tables) {
    compare(std::filesystem::path(folder) / file, layout_of(instruction));
  }
}

}  // namespace
}  // namespace heddle::emulator
