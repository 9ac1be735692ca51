// What holds for every plan, shown without compiling a kernel.
#include <gmock/gmock.h>

#include <set>

#include "gemm/random_problem.hpp"
#include "planner/normal_form.hpp"
#include "planner/planner.hpp"

namespace heddle::test {
namespace {

Tensor shaped(std::initializer_list<i64> extents, std::initializer_list<i64> strides = {}) {
  return {nullptr, DataType::f16, extents, strides};
}

std::vector<DeviceInfo> every_target() {
  std::vector<DeviceInfo> devices;
  devices.reserve(target_count);
  for (int target = 0; target < target_count; ++target)
    devices.push_back(typical_device(parse_target(describe(static_cast<Target>(target)).name)));
  return devices;
}

TEST(Planning, RefusesNoLayout) {
  Random random("refuses no layout");
  for (const DeviceInfo& device : every_target()) {
    for (int i = 0; i < cases(40); ++i) {
      ProblemSource source(random_family("any", random), random);
      const GemmProblem problem = source.around({128, 128, 64}, i % 4 == 0 ? 40 : 3).problem;
      EXPECT_THAT(launches(problem, {}, device), testing::Not(testing::IsEmpty()))
          << to_string(problem);
    }
  }
}

TEST(Planning, EachPromisedTileCanBeForced) {
  for (const DeviceInfo& device : every_target()) {
    for (const TileShape tile : promised_tiles) {
      for (int variant = 0; variant < 8; ++variant) {
        const i64 batch = variant % 2 == 0 ? 1 : 3, side = variant / 2 % 2 == 0 ? 512 : 511;
        const Tensor square = shaped({batch, side, side});
        const GemmProblem problem{square, variant < 4 ? square : square.transposed(), square};
        EXPECT_THAT(candidates(problem, {.tile = tile}, device).front().choice,
                    testing::HasSubstr(fmt::format("-{}x{}x{}-", tile.m, tile.n, tile.k)));
      }
    }
  }
}

TEST(Planning, AFewKernelsServeEveryM) {
  const DeviceInfo device = typical_device(parse_target("sm_90a"));
  for (const auto& [n, k] : {std::pair<i64, i64>{1024, 8192}, {5120, 5120}}) {
    std::set<std::string> sources;
    for (i64 m = 1; m <= 4096; m += 1 + m / 64) {
      const GemmProblem problem{shaped({m, k}), shaped({n, k}).transposed(), shaped({m, n})};
      for (const LaunchRecord& launch : launches(problem, {}, device))
        sources.insert(launch.source.text);
    }
    EXPECT_LE(sources.size(), 16U);
  }
}

TEST(Planning, AGrowingSequenceKeepsItsKernels) {
  const DeviceInfo device = typical_device(parse_target("sm_90a"));
  std::set<std::string> sources;
  for (i64 length = 1; length <= 256; ++length) {
    const GemmProblem scores{shaped({512, 1, 64}), shaped({512, length, 64}).transposed(),
                             shaped({512, 1, length})};
    for (const LaunchRecord& launch : launches(scores, {}, device))
      sources.insert(launch.source.text);
  }
  EXPECT_LE(sources.size(), 16U);
}

TEST(Planning, TheFirstCandidateIsThePlannersChoice) {
  Random random("first candidate");
  for (const DeviceInfo& device : every_target()) {
    for (int i = 0; i < cases(6); ++i) {
      ProblemSource source(random_family("any", random), random);
      const GemmProblem problem = source.around({128, 128, 64}, 20).problem;
      EXPECT_EQ(candidates(problem, {}, device).front().choice,
                planner::decide(problem, {}, device).choice);
    }
  }
}

constexpr i64 huge = (i64{1} << 31) + 5;

std::vector<GemmProblem> huge_problems() {
  return {{shaped({huge, 8}), shaped({8, 8}), shaped({huge, 8})},
          {shaped({huge, 8}, {1, huge + 3}), shaped({8, 8}), shaped({huge, 8})},
          {shaped({8, 8}), shaped({8, huge}, {huge + 3, 1}), shaped({8, huge})},
          {shaped({134226704, 8}), shaped({8, 65}), shaped({134226704, 65})},
          {shaped({huge, 2, 2}), shaped({huge, 2, 2}), shaped({huge, 2, 2})},
          {shaped({3, 200000, 8}), shaped({3, 8, 200000}), shaped({3, 200000, 200000})}};
}

TEST(Planning, AnyCandidateIsFoundByItsName) {
  Random random("names");
  for (const DeviceInfo& device : every_target()) {
    const GemmProblem problem =
        ProblemSource(random_family("any", random), random).ordinary().problem;
    const std::vector<Candidate> all = candidates(problem, {}, device);
    for (int tries = 0; tries < cases(30); ++tries) {
      const std::string name = random.among(all).choice;
      EXPECT_NO_THROW(launches(problem, {.choice = name}, device)) << name << to_string(problem);
    }
  }
}

TEST(Planning, HugeProblemsTakeSeveralLegalLaunches) {
  for (const char* target : {"sm_90a", "gfx942"}) {
    const DeviceInfo device = typical_device(parse_target(target));
    for (const GemmProblem& problem : huge_problems()) {
      const std::vector<LaunchRecord> records = launches(problem, {}, device);
      EXPECT_GT(records.size(), 1U) << to_string(problem);
      for (const LaunchRecord& record : records) {
        ASSERT_GT(record.shape.blocks, 0);
        ASSERT_LE(record.shape.shared_bytes, describe(device.target.target).shared_bytes());
        if (device.target.target == Target::gfx942) {
          ASSERT_LE(i64{record.shape.blocks} * record.shape.threads, UINT32_MAX);
        }
      }
    }
  }
}

/// The plan is chosen for the first piece.
TEST(Planning, PiecesCoverTheOutputAndAskNoMoreThanTheFirst) {
  for (const GemmProblem& problem : huge_problems()) {
    const std::vector<planner::NormalGemm> pieces = planner::normalise(problem);
    const auto size = [](const GemmExtents& e) { return e.m * e.n * e.matrices(); };
    const planner::NormalGemm& first = pieces.front();
    i64 elements = 0;
    for (const planner::NormalGemm& piece : pieces) {
      elements += size(piece.extents());
      ASSERT_LE(size(piece.extents()), size(first.extents()));
      for (const auto matrix : {&planner::NormalGemm::a, &planner::NormalGemm::b}) {
        ASSERT_GE((piece.*matrix).operand(piece.extents()).vector_length(),
                  (first.*matrix).operand(first.extents()).vector_length());
      }
    }
    const Tensor& c = problem.c;
    EXPECT_EQ(elements, c.extents[0] * c.strides[0]);
  }
}

TEST(Planning, ManyExpertsShareTheirRows) {
  constexpr i64 tokens = 1 << 20, experts = 256, width = 7168;
  const GemmProblem problem{
      shaped({tokens, 2048}),
      shaped({experts, 2048, width}),
      shaped({tokens, width}),
      {.grouping = Grouping::m, .group_sizes = Tensor(nullptr, DataType::i32, {experts})}};
  EXPECT_EQ(launches(problem, {}, typical_device(parse_target("sm_90a"))).size(), 1U);
}

}  // namespace
}  // namespace heddle::test
