// The descriptors of AMD's atoms, element by element against AMD's own tables.
#include <gtest/gtest.h>

#include "heddle/arch/amd/atoms.hpp"
#include "support/amd_table.hpp"

namespace heddle {
namespace {

using dim::K, dim::M, dim::N;

template <class Row, class Column, class Lanes>
void compare(const std::vector<AmdElement>& table, char matrix, Lanes lanes) {
  int elements = 0;
  for (const AmdElement& element : table) {
    if (element.matrix != matrix) continue;
    ASSERT_TRUE(lanes.contains(at<dim::Lane, dim::Value>(element.lane, element.value)))
        << element.line;
    ASSERT_EQ((place_of<Row, Lanes>(element.lane, element.value)), element.row) << element.line;
    ASSERT_EQ((place_of<Column, Lanes>(element.lane, element.value)), element.column)
        << element.line;
    ++elements;
  }
  EXPECT_EQ(elements, lanes.template length<dim::Lane>() * values_of<Lanes>) << matrix;
}

template <class Atom>
void compare(const std::filesystem::path& file) {
  SCOPED_TRACE(file.string());
  const auto table = read_amd_table(file);
  compare<M, K>(table, 'A', operand_lanes<Atom, M>());
  compare<K, N>(table, 'B', operand_lanes<Atom, N>());
  compare<M, N>(table, 'D', sum_lanes<Atom>());
}

// bf16 has the layouts of f16.
TEST(AmdAtoms, MatchTheCalculator) {
  if (amd_table_folder() == nullptr) GTEST_SKIP() << "HEDDLE_AMD_LAYOUTS is not set";
  const std::filesystem::path folder = amd_table_folder();
  compare<amd::Mfma<f16, 16, 4>>(folder / "cdna2/v_mfma_f32_16x16x16f16.csv");
  compare<amd::Mfma<f16, 32, 4>>(folder / "cdna2/v_mfma_f32_32x32x8f16.csv");
  compare<amd::Mfma<f16, 16, 4>>(folder / "cdna3/v_mfma_f32_16x16x16_f16.csv");
  compare<amd::Mfma<f16, 32, 4>>(folder / "cdna3/v_mfma_f32_32x32x8_f16.csv");
  compare<amd::Mfma<i8, 16, 4>>(folder / "cdna2/v_mfma_i32_16x16x16i8.csv");
  compare<amd::Mfma<i8, 32, 4>>(folder / "cdna2/v_mfma_i32_32x32x8i8.csv");
  compare<amd::Mfma<i8, 16, 8>>(folder / "cdna3/v_mfma_i32_16x16x32_i8.csv");
  compare<amd::Mfma<i8, 32, 8>>(folder / "cdna3/v_mfma_i32_32x32x16_i8.csv");
  compare<amd::Wmma<i8, 3>>(folder / "rdna3/v_wmma_i32_16x16x16_iu8.csv");
  compare<amd::Wmma<i8, 4>>(folder / "rdna4/v_wmma_i32_16x16x16_iu8.csv");
  compare<amd::Wmma<f16, 3>>(folder / "rdna3/v_wmma_f32_16x16x16_f16.csv");
  compare<amd::Wmma<f16, 4>>(folder / "rdna4/v_wmma_f32_16x16x16_f16.csv");
}

}  // namespace
}  // namespace heddle
