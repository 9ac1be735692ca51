#include <random>
#include <sstream>
#include <vector>

#include "heddle/target_name.hpp"
#include "heddle/tensor.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

TEST(Tensor, PackedStridesNumberTheElementsInOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::int64_t> extents(1 + random() % Tensor::max_rank);
    for (std::int64_t& extent : extents) extent = 1 + static_cast<int>(random() % 5);
    const Tensor tensor(nullptr, DataType::f16, extents);
    std::int64_t number = 0, offset = 0;
    for (int d = 0; d < tensor.rank; ++d) {
      const std::int64_t index = static_cast<std::int64_t>(random()) % extents[d];
      number = number * extents[d] + index;
      offset += index * tensor.strides[d];
    }
    ASSERT_EQ(offset, number) << to_string(tensor);
  }
}

TEST(Tensor, TransposesItsLastTwoDimensions) {
  const Tensor tensor = Tensor(nullptr, DataType::bf16, {2, 0, 5}, {0, -5, 1}).transposed();
  EXPECT_EQ(to_string(tensor), "bf16 [2, 5, 0]");
  EXPECT_THAT(std::vector(tensor.strides.begin(), tensor.strides.begin() + 3),
              testing::ElementsAre(0, 1, -5));
  EXPECT_TRUE(tensor.present());
  EXPECT_FALSE(Tensor().present());
}

TEST(Tensor, NamesWhatIsWrong) {
  constexpr DataType f32 = DataType::f32;
  EXPECT_THAT([] { Tensor(nullptr, f32, {4, -1}); }, raises("[4, -1] has a negative extent"));
  EXPECT_THAT([] { Tensor(nullptr, f32, {4, 4}, {1}); }, raises("needs 2 strides, not 1"));
  EXPECT_THAT([] { Tensor(nullptr, f32, {1LL << 32, 1LL << 32}); }, raises("2^63"));
  EXPECT_THAT([] { Tensor(nullptr, f32, std::vector<std::int64_t>(17, 1)); }, raises("at most 16"));
  EXPECT_THAT([] { Tensor(nullptr, f32, {4}).transposed(); }, raises("two dimensions"));
}

TEST(Names, OfTypesAndAtoms) {
  EXPECT_EQ(parse_data_type("bf16"), DataType::bf16);
  EXPECT_EQ(name_of(DataType::i32), "i32");
  EXPECT_EQ(size_of(DataType::bf16), 2);
  EXPECT_EQ(size_of(DataType::f32), 4);
  EXPECT_EQ(parse_atom("wmma"), AtomKind::wmma);
  EXPECT_EQ(name_of(AtomKind::wgmma), "wgmma");
  EXPECT_THAT([] { parse_data_type("half"); }, raises("'half'; use one of: f16 bf16"));
  EXPECT_THAT([] { parse_atom(""); }, raises("dlops"));
}

TEST(TargetName, CoversEveryRowAndFamily) {
  for (int row = 0; row < target_count; ++row) {
    const auto target = static_cast<Target>(row);
    std::istringstream names(std::string(describe(target).name) + " " + describe(target).family);
    for (std::string name; names >> name;) {
      const std::string expected = name == "sm_90" ? "sm_90a" : name;
      EXPECT_EQ(parse_target(name).target, target);
      EXPECT_EQ(to_string(parse_target(name)), expected);
      EXPECT_EQ(to_string(parse_target("emu:" + name)), "emu:" + expected);
    }
  }
}

TEST(TargetName, ListsTheTargetsForAnUnknownOne) {
  for (const char* name : {"", "emu:", "gfx110", "gfx1101 gfx1102", "sm_70", "emu:emu:sm_80"}) {
    EXPECT_THAT([&] { parse_target(name); }, raises("gfx942")) << name;
  }
}

TEST(TargetName, OfAGpu) {
  EXPECT_EQ(target_of_gpu("sm_90").architecture, "sm_90a");
  EXPECT_EQ(target_of_gpu("gfx90a:sramecc+:xnack-").target, Target::gfx90a);
  EXPECT_EQ(target_of_gpu("sm_130").target, Target::sm_86);
  EXPECT_EQ(target_of_gpu("sm_130").architecture, "sm_130");
  EXPECT_THAT([] { target_of_gpu("sm_70"); }, raises("sm_70"));
  EXPECT_THAT([] { target_of_gpu("gfx906:xnack-"); }, raises("gfx906"));
}

}  // namespace
}  // namespace heddle::test
