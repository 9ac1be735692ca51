#include <atomic>
#include <chrono>
#include <filesystem>
#include <latch>
#include <thread>
#include <vector>

#include "compiler/disk_cache.hpp"
#include "support/helpers.hpp"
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

  const ScratchFolder scratch;
  const fs::path folder = scratch.path_of("new/kernels");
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
  cache.store("key", binary);
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
  cache.store("other", binary);
  EXPECT_TRUE(cache.find("key"));
  fs::permissions(folder, fs::perms::owner_all);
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
