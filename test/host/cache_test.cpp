#include <atomic>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>
#include <vector>

#include "compiler/disk_cache.hpp"
#include "support/helpers.hpp"
#include "support/processes.hpp"
#include "system/file_lock.hpp"
#include "system/files.hpp"
#include "system/once_map.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

class Cache : public testing::Test {
 protected:
  std::vector<fs::path> entries() const { return {fs::directory_iterator(folder), {}}; }
  static std::string code_in(const DiskCache& cache, std::string_view key) {
    return cache.find(key).value_or(Binary{"missing", ""}).code;
  }
  std::string code_or_made(std::string_view key, const std::string& code) const {
    return cache.find_or_make(key, [&] { return Binary{code, ""}; }).code;
  }

  const ScratchFolder scratch;
  const fs::path folder = scratch.path_of(awkward_name + "/kernels");
  const DiskCache cache{folder};
  const Binary binary{std::string("co\0de", 5), "log"};
};

TEST_F(Cache, ReturnsWhatWasStoredUnderThatKey) {
  cache.store("key", binary);
  EXPECT_EQ(code_in(cache, "key"), binary.code);
  EXPECT_EQ(cache.find("key").value_or(Binary{}).log, "log");
  EXPECT_FALSE(cache.find("other"));
}

TEST_F(Cache, IgnoresAnEntryChangedOrCutAtAnyByte) {
  cache.store("key", binary);
  const fs::path path = entries().at(0);
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      scratch.write(path.string(), damaged);
      ASSERT_FALSE(cache.find("key")) << at;
    }
  }
  cache.store("key", binary);
  EXPECT_TRUE(cache.find("key"));
}

TEST_F(Cache, IgnoresAnotherKeysEntry) {
  cache.store("first", binary);
  const fs::path first = entries().at(0);
  fs::remove(first);
  cache.store("second", binary);
  fs::rename(entries().at(0), first);
  EXPECT_FALSE(cache.find("first"));
}

TEST_F(Cache, IsPrivate) {
  cache.store("key", binary);
  for (const fs::path& path : {folder, entries().at(0)}) {
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
  }
  fs::permissions(entries().at(0), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.find("key"));
}

TEST_F(Cache, ServesFromAReadOnlyFolder) {
  EXPECT_EQ(as_plain_user([&] {
              cache.store("key", binary);
              fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
              EXPECT_EQ(code_or_made("key", "again"), binary.code);
              EXPECT_EQ(code_or_made("other", "made"), "made");
              EXPECT_EQ(entries().size(), 1U);
            }),
            0);
  fs::permissions(folder, fs::perms::owner_all);
}

TEST_F(Cache, KeepsNothingOfAWriteToAFullDisk) {
  cache.store("key", binary);
  const std::string large(100'000, 'x');
  EXPECT_EQ(in_child([&] {
              const FileSizeLimit full(50'000);
              cache.store("key", {large, ""});
              EXPECT_EQ(entries().size(), 1U);
              EXPECT_TRUE(code_or_made("other", large) == large);
            }),
            0);
  EXPECT_EQ(code_in(cache, "key"), binary.code);
  EXPECT_FALSE(cache.find("other"));
}

TEST_F(Cache, SurvivesAKillDuringAWriteAndCountsWhatThatLeft) {
  cache.store("key", binary);
  EXPECT_EQ(in_child([&] {
              const FileSizeLimit fatal(0, FileSizeLimit::kills);
              cache.store("key", {"newer", ""});
            }),
            SIGKILL);
  EXPECT_EQ(code_in(cache, "key"), binary.code);
  ASSERT_EQ(entries().size(), 2U);
  for (const fs::path& path : entries()) {
    fs::resize_file(path, 1000);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }
  DiskCache(folder, 1000).store("new", binary);
  EXPECT_EQ(entries().size(), 1U);
  EXPECT_TRUE(cache.find("new"));
}

TEST_F(Cache, SixteenProcessesMakeEachEntryOnce) {
  const std::string tally = scratch.path_of("tally");
  expect_of_processes(16, [&](int process) {
    const std::string key(1, static_cast<char>('a' + process % 2));
    const auto make = [&] {
      std::ofstream(tally, std::ios::app) << key;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      return Binary{key, ""};
    };
    EXPECT_EQ(cache.find_or_make(key, make).code, key);
  });
  EXPECT_THAT(read_file(tally), testing::UnorderedElementsAre('a', 'b'));
}

TEST_F(Cache, MakesAnEntryWhileAnotherIsBeingMadeAndAfterAFailure) {
  const auto fail = [&]() -> Binary {
    EXPECT_EQ(code_or_made("other", "made"), "made");
    throw Error("wrong source");
  };
  EXPECT_THAT([&] { cache.find_or_make("key", fail); }, raises("wrong source"));
  EXPECT_EQ(code_or_made("key", "mended"), "mended");
}

TEST(FileLock, EndsWithItsProcessOrItsObjectAndIsNotWaitedForEver) {
  const ScratchFolder scratch;
  const std::string path = scratch.path_of("locks");
  EXPECT_EQ(in_child([&] {
              const FileLock lock(path);
              if (lock.take({})) raise(SIGKILL);
            }),
            SIGKILL);

  std::optional<FileLock> held(path);
  ASSERT_TRUE(held->take({}));
  EXPECT_FALSE(FileLock(path).take(std::chrono::milliseconds(10)));
  EXPECT_TRUE(FileLock(path, 1).take({}));
  const pid_t worker = start_child(pause);
  held.reset();
  EXPECT_TRUE(FileLock(path).take({}));
  kill(worker, SIGKILL);
  EXPECT_EQ(status_of(worker), SIGKILL);
}

TEST_F(Cache, DropsTheEntriesUsedLongestAgoAndNothingElse) {
  const DiskCache small(folder, 2500);
  const Binary large{std::string(1000, 'x'), ""};
  small.store("used", large);
  small.store("unused", large);
  scratch.write((folder / "notes.txt").string(), std::string(5000, 'x'));
  for (const fs::path& path : entries()) {
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  }
  ASSERT_TRUE(small.find("used"));
  small.store("new", large);
  EXPECT_TRUE(small.find("used"));
  EXPECT_TRUE(small.find("new"));
  EXPECT_FALSE(small.find("unused"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

// The cache has no state in memory, so threads meet just as processes do.
TEST_F(Cache, ReadersSeeWholeEntriesAmongWriters) {
  constexpr std::size_t size = 100000;
  on_threads(4, [&](int thread) {
    for (int round = 0; round < 30; ++round) {
      cache.store("key", {std::string(size, static_cast<char>('a' + thread)), ""});
      const std::string code = code_in(cache, "key");
      ASSERT_TRUE(code == std::string(size, code[0]));
    }
  });
  EXPECT_EQ(entries().size(), 1U);
}

TEST(OnceMap, MakesEachKeyOnceAndKeysInParallel) {
  OnceMap<int> map;
  std::atomic<int> made = 0;
  std::latch both_started(2);
  on_threads(8, [&](int thread) {
    const auto make = [&] {
      ++made;
      both_started.arrive_and_wait();
      return thread % 2;
    };
    EXPECT_EQ(map.get(std::to_string(thread % 2), make), thread % 2);
  });
  EXPECT_EQ(made, 2);
}

TEST(OnceMap, TriesAgainAfterAFailure) {
  OnceMap<int> map;
  EXPECT_THAT([&] { map.get("key", []() -> int { throw Error("first try"); }); },
              raises("first try"));
  EXPECT_EQ(map.get("key", [] { return 7; }), 7);
}

}  // namespace
}  // namespace heddle::test
