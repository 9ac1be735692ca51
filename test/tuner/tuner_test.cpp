#include "heddle/tuner.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "heddle/compiler.hpp"
#include "support/helpers.hpp"
#include "system/files.hpp"
#include "tuner/kernel_set.hpp"
#include "tuner/tuning_file.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

GemmProblem problem_of(std::int64_t m, std::int64_t n = 24, std::int64_t k = 32) {
  return {Tensor(nullptr, DataType::f16, {m, k}),
          Tensor(nullptr, DataType::f16, {n, k}).transposed(),
          Tensor(nullptr, DataType::f16, {m, n})};
}

class Tuning : public testing::Test {
 protected:
  void edit(const std::string& from, const std::string& to) const {
    std::string text = read_file(path);
    write_file(path, text.replace(text.find(from), from.size(), to));
  }

  const ScratchFolder folder;
  const std::string path = folder.path_of("new folder/tuning.json");
  const ScopedVariable variable{"HEDDLE_TUNING_FILE", path.c_str()};
  const DeviceInfo card = typical_device(parse_target("sm_90a"));
};

TEST_F(Tuning, EntriesAreKeyedByProblemAndDevice) {
  const GemmProblem problem = problem_of(8);
  EXPECT_EQ(tuned_choice(problem, card), std::nullopt);
  save_tuned_choice(problem, card, "first");
  save_tuned_choice(problem_of(9), card, "other");
  EXPECT_EQ(tuned_choice(problem, card), "first");
  save_tuned_choice(problem, card, "second");
  EXPECT_EQ(tuned_choice(problem, card), "second");
  EXPECT_EQ(tuned_choice(problem_of(9), card), "other");
  EXPECT_THAT(read_file(path), testing::Not(HasSubstr("first")));

  EXPECT_EQ(tuned_choice(problem, typical_device(parse_target("emu:sm_90a"))), std::nullopt);
  GemmProblem moved = problem;
  moved.a.data = reinterpret_cast<void*>(4096 + 16);
  EXPECT_EQ(tuned_choice(moved, card), "second");
  moved.a.data = reinterpret_cast<void*>(4096 + 2);
  EXPECT_EQ(tuned_choice(moved, card), std::nullopt);
}

TEST_F(Tuning, EntriesOfOtherVersionsAreIgnoredAndKept) {
  save_tuned_choice(problem_of(8), card, "old");
  edit(std::string(version()), "0.0.0-other");
  edit("\"entries\": [", R"("remark": "mine", "entries": [7, {"choice": 5}, )");
  EXPECT_EQ(tuned_choice(problem_of(8), card), std::nullopt);
  save_tuned_choice(problem_of(8), card, "new");
  EXPECT_EQ(tuned_choice(problem_of(8), card), "new");
  EXPECT_THAT(read_file(path),
              AllOf(HasSubstr("old"), HasSubstr("mine"), HasSubstr("\"choice\": 5")));
}

TEST_F(Tuning, AFileThatCannotBeReadIsLeftAlone) {
  for (const std::string text :
       {R"({"version": 1, "entries": [)", R"({"version": 2, "entries": []})",
        R"({"version": 1, "entries": 3})", "[]", "notes\xff"}) {
    write_file(path, text);
    EXPECT_EQ(tuned_choice(problem_of(8), card), std::nullopt);
    EXPECT_THAT([&] { save_tuned_choice(problem_of(8), card, "new"); }, raises("left as it is"));
    EXPECT_EQ(read_file(path), text);
  }
}

TEST_F(Tuning, ProcessesLoseNoneOfEachOthersEntries) {
  constexpr int processes = 4, entries = 40;
  std::vector<pid_t> children;
  for (int first = 0; first < processes; ++first) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    for (int m = first; m < entries; m += processes) {
      save_tuned_choice(problem_of(m), card, std::to_string(m));
    }
    _exit(0);
  }
  for (const pid_t child : children) EXPECT_EQ(waitpid(child, nullptr, 0), child);
  for (int m = 0; m < entries; ++m) EXPECT_EQ(tuned_choice(problem_of(m), card), std::to_string(m));
}

TEST_F(Tuning, TheDefaultFileIsApartFromTheCache) {
  const ScopedVariable unnamed("HEDDLE_TUNING_FILE", nullptr), no_data("XDG_DATA_HOME", nullptr);
  const ScopedVariable home("HOME", "/home/a");
  EXPECT_EQ(tuning_file(), "/home/a/.local/share/heddle/tuning-v1.json");
}

TEST_F(Tuning, TriesCandidatesOnScratchMemoryAndSavesTheWinner) {
  Device& device = default_device();
  GemmProblem problem = problem_of(16);
  const Buffer output(device, 16 * 24 * 2);
  device.fill(output.data(), 1, output.bytes());
  problem.c.data = output.data();

  std::size_t tried = 0;
  const auto count = [&](const TuneProgress& at) {
    tried += at.stage == TuneProgress::Stage::trying;
  };
  const TuneResult result = tune(problem, {.limit = 2, .progress = count}, device);
  ASSERT_EQ(result.candidates.size(), 2U);
  EXPECT_EQ(tried, 2U);
  for (const TriedCandidate& candidate : result.candidates) {
    EXPECT_EQ(candidate.fault, "");
    EXPECT_EQ(candidate.time_us.has_value(), !device.info().target.emulated);
  }
  EXPECT_EQ(tuned_choice(problem, device.info()), result.winner);

  std::vector<char> after(output.bytes());
  device.copy(after.data(), output.data(), output.bytes());
  EXPECT_THAT(after, testing::Each(1));
}

TEST_F(Tuning, ThePlannerFollowsTheFileButNotAnUnknownName) {
  Device& device = default_device();
  const GemmProblem problem = problem_of(16);
  const std::vector<Candidate> ranked = candidates(problem, {}, device.info());
  save_tuned_choice(problem, device.info(), ranked.at(1).choice);
  EXPECT_EQ(plan(problem, {}, device).choice(), ranked[1].choice);
  save_tuned_choice(problem, device.info(), "no such kernel");
  EXPECT_EQ(plan(problem, {}, device).choice(), ranked[0].choice);
}

TEST_F(Tuning, AWinnerThatIsNotSavedIsStillReturned) {
  const GemmProblem problem = problem_of(16);
  const std::string first = candidates(problem, {}, default_device().info()).front().choice;
  const TuneResult forced = tune(problem, {.limit = 2, .plan = {.choice = first}});
  EXPECT_EQ(forced.candidates.size(), 1U);
  EXPECT_EQ(forced.winner, first);
  EXPECT_FALSE(std::filesystem::exists(path));

  write_file(path, "damaged");
  const TuneResult result = tune(problem, {.limit = 1});
  EXPECT_EQ(result.winner, first);
  EXPECT_THAT(result.save_error, HasSubstr(path));
}

TEST_F(Tuning, ALargeProblemHasFiftyCandidatesWithinTheDefaultLimit) {
  const std::size_t offered = candidates(problem_of(4096, 4096, 4096), {}, card).size();
  EXPECT_GE(std::min(offered, TuneOptions{}.limit), 50U);
}

TEST(KernelSet, CompilesEachKernelOnceAndKeepsItsFailure) {
  const std::vector<LaunchRecord> broken{{{"broken", "#include \"not there\""}, {}, {}, {}}};
  tuner::KernelSet kernels(parse_target("emu:sm_90a"));
  kernels.add(broken);
  kernels.add(broken);
  int compiled = 0;
  kernels.compile([&](std::size_t, std::size_t) { ++compiled; });
  EXPECT_EQ(compiled, 1);
  EXPECT_THAT([&] { kernels.require(broken); }, raises("not there"));
}

}  // namespace
}  // namespace heddle::test
