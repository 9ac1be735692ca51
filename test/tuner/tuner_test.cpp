#include "heddle/tuner.hpp"

#include <algorithm>

#include "heddle/compiler.hpp"
#include "support/helpers.hpp"
#include "support/processes.hpp"
#include "system/files.hpp"
#include "tuner/kernel_set.hpp"
#include "tuner/tuning_file.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;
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
  const std::string path = folder.path_of(awkward_name + "/tuning.json");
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
  for (const std::string& text : std::vector<std::string>{
           R"({"version": 1, "entries": [)", R"({"version": 2, "entries": []})",
           R"({"version": 1, "entries": 3})", "[]", "notes\xff",
           R"({"version": 1, "entries": []})" + std::string("\0more", 5)}) {
    write_file(path, text);
    EXPECT_EQ(tuned_choice(problem_of(8), card), std::nullopt);
    EXPECT_THAT([&] { save_tuned_choice(problem_of(8), card, "new"); }, raises("left as it is"));
    EXPECT_EQ(read_file(path), text);
  }
}

TEST_F(Tuning, ReadsAFileAsAnEditorSavesIt) {
  save_tuned_choice(problem_of(8), card, "old");
  edit("{\n", "\xEF\xBB\xBF{\r\n\r\n\t");
  EXPECT_EQ(tuned_choice(problem_of(8), card), "old");
  save_tuned_choice(problem_of(9), card, "new");
  EXPECT_EQ(tuned_choice(problem_of(8), card), "old");
}

TEST_F(Tuning, FollowsALinkAndReplacesNothingButAFile) {
  const std::string far = folder.path_of("not mounted/tuning.json");
  fs::create_directories(path);
  EXPECT_THAT([&] { save_tuned_choice(problem_of(8), card, "new"); }, raises("left as it is"));
  EXPECT_FALSE(fs::exists(path + ".lock"));
  fs::remove(path);
  fs::create_symlink(far, path);
  EXPECT_THAT([&] { save_tuned_choice(problem_of(8), card, "new"); }, raises("left as it is"));
  write_file(far, "");
  save_tuned_choice(problem_of(8), card, "new");
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_THAT(read_file(far), HasSubstr("new"));
}

TEST_F(Tuning, RespectsPermissions) {
  const auto save = [&] { save_tuned_choice(problem_of(8), card, "new"); };
  const fs::path parent = fs::path(path).parent_path();
  EXPECT_EQ(as_plain_user([&] {
              save_tuned_choice(problem_of(8), card, "old");
              for (const fs::perms only : {fs::perms::owner_read, fs::perms::owner_write}) {
                fs::permissions(path, only);
                EXPECT_THAT(save, raises("Permission denied"));
              }
              const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
              fs::permissions(path, own);
              fs::permissions(parent, fs::perms::owner_write, fs::perm_options::remove);
              EXPECT_THAT(save, raises("Permission denied"));
              EXPECT_EQ(tuned_choice(problem_of(8), card), "old");
              fs::permissions(parent, fs::perms::owner_all);
              save();
              EXPECT_EQ(fs::status(path).permissions(), own);
            }),
            0);
}

TEST_F(Tuning, SurvivesAFullDiskAndAKillDuringAWrite) {
  save_tuned_choice(problem_of(8), card, "old");
  const std::string before = read_file(path);
  const auto save_within_the_old_size = [&](FileSizeLimit::Effect effect) {
    const FileSizeLimit limit(before.size(), effect);
    save_tuned_choice(problem_of(9), card, "new");
  };
  EXPECT_THAT([&] { save_within_the_old_size(FileSizeLimit::fails); }, raises("File too large"));
  EXPECT_FALSE(fs::exists(path + ".new"));
  EXPECT_EQ(in_child([&] { save_within_the_old_size(FileSizeLimit::kills); }), SIGKILL);
  EXPECT_EQ(read_file(path), before);
  save_tuned_choice(problem_of(9), card, "new");
  EXPECT_EQ(tuned_choice(problem_of(9), card), "new");
  EXPECT_FALSE(fs::exists(path + ".new"));
}

TEST_F(Tuning, SixteenProcessesLoseNoneOfEachOthersEntries) {
  constexpr int processes = 16, entries = 48;
  expect_of_processes(processes, [&](int first) {
    for (int m = first; m < entries; m += processes) {
      save_tuned_choice(problem_of(m), card, std::to_string(m));
      EXPECT_EQ(tuned_choice(problem_of(first), card), std::to_string(first));
    }
  });
  for (int m = 0; m < entries; ++m) EXPECT_EQ(tuned_choice(problem_of(m), card), std::to_string(m));
}

TEST_F(Tuning, TheDefaultFileIsApartFromTheCache) {
  const ScopedVariable unnamed("HEDDLE_TUNING_FILE", nullptr), no_data("XDG_DATA_HOME", nullptr);
  const ScopedVariable home("HOME", "/home/a");
  EXPECT_EQ(tuning_file(), "/home/a/.local/share/heddle/tuning-v1.json");
  for (const char* no_home : {"", "relative"}) {
    const ScopedVariable other("HOME", no_home);
    EXPECT_EQ(tuned_choice(problem_of(8), card), std::nullopt);
    EXPECT_THAT([&] { save_tuned_choice(problem_of(8), card, "new"); }, raises("no home folder"));
  }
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
  EXPECT_FALSE(fs::exists(path));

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
