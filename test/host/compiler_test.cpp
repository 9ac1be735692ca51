#include "heddle/compiler.hpp"

#include <chrono>
#include <cstdlib>
#include <filesystem>

#include "compiler/headers.hpp"
#include "compiler/toolchain.hpp"
#include "host/sample_kernel.hpp"
#include "support/helpers.hpp"
#include "support/processes.hpp"
#include "system/files.hpp"

namespace heddle::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::vector<fs::path> cache_entries() {
  std::vector<fs::path> entries(fs::directory_iterator(cache_directory() / "kernels"), {});
  std::erase_if(entries, [](const fs::path& path) { return path.extension() != ".kernel"; });
  return entries;
}

TEST(CacheDirectory, FollowsTheEnvironment) {
  const auto with = [](const char* named, const char* xdg, const char* home) {
    const ScopedVariable first("HEDDLE_CACHE_DIR", named), second("XDG_CACHE_HOME", xdg),
        third("HOME", home);
    return cache_directory().string();
  };
  EXPECT_EQ(with("/named", "/xdg", "/home"), "/named");
  EXPECT_EQ(with("", "/xdg", "/home"), "/xdg/heddle");
  EXPECT_EQ(with(nullptr, "relative", "/home"), "/home/.cache/heddle");
  EXPECT_EQ(with(nullptr, nullptr, nullptr), "");
}

TEST(Compile, WorksWithoutAUsableCacheFolder) {
  const ScratchFolder scratch;
  scratch.write("file", "");
  const ScopedVariable xdg("XDG_CACHE_HOME", nullptr), home("HOME", nullptr);
  int variant = 0;
  for (const std::string& folder : {scratch.path_of("file/below"), std::string()}) {
    const ScopedVariable named("HEDDLE_CACHE_DIR", folder.c_str());
    const KernelSource source = sample_kernel("value + " + std::to_string(100 + variant++));
    EXPECT_FALSE(compile(source, parse_target("emu:sm_80")).code.empty());
  }
}

TEST(Compile, FillsTheCacheWithOneEntryForEachTarget) {
  const ScratchFolder scratch;
  const ScopedVariable named("HEDDLE_CACHE_DIR", scratch.path_of(awkward_name).c_str());
  for (const char* target : {"emu:sm_80", "emu:gfx942", "emu:sm_80"}) {
    const CompiledKernel kernel = compile(sample_kernel("value + 200"), parse_target(target));
    EXPECT_THAT(kernel.source, HasSubstr("HEDDLE_ENTRY(sample, Kernel)"));
  }
  EXPECT_EQ(cache_entries().size(), 2U);
}

/// Compiles in a child process, so that this one's memory does not hold the kernel. Returns the
/// entry.
fs::path cache_in_another_process(const KernelSource& source, const TargetName& target) {
  EXPECT_EXIT((compile(source, target), std::_Exit(0)), testing::ExitedWithCode(0), "");
  return cache_entries().at(0);
}

TEST(CompileDeathTest, ReusesAnEntryUnlessItIsDamaged) {
  const TargetName target = parse_target("emu:sm_80");
  for (const bool damaged : {false, true}) {
    const ScratchFolder scratch;
    const ScopedVariable named("HEDDLE_CACHE_DIR", scratch.path_of("cache").c_str());
    const KernelSource source = sample_kernel(damaged ? "value + 300" : "value + 301");
    const fs::path entry = cache_in_another_process(source, target);
    if (damaged) fs::resize_file(entry, fs::file_size(entry) - 1);
    fs::create_hard_link(entry, scratch.path_of("before"));
    EXPECT_FALSE(compile(source, target).code.empty());
    EXPECT_EQ(fs::equivalent(entry, scratch.path_of("before")), !damaged);
  }
}

TEST(Compile, BuildsAndLoadsInAnyTemporaryFolderAndClearsWhatKilledProcessesLeft) {
  const ScratchFolder scratch;
  const fs::path temporary = scratch.path_of(awkward_name);
  const ScopedVariable first("TMPDIR", temporary.c_str()),
      second("HEDDLE_CACHE_DIR", scratch.path_of("cache").c_str());
  write_file(temporary / "heddle-source/notes.txt", "the user's own");
  EXPECT_EQ(in_child([] {
              const ScratchFolder abandoned;
              abandoned.write("kernel.cpp", "");
              raise(SIGKILL);
            }),
            SIGKILL);
  for (const fs::path& path : fs::directory_iterator(temporary))
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(25));

  const ScratchFolder in_use;
  device_for("emu:sm_80").load(sample_kernel("value + 400"));
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(temporary), {}),
              testing::UnorderedElementsAre(temporary / "heddle-source",
                                            fs::path(in_use.path_of("")).parent_path()));
}

TEST(Compile, NamesAFullOrMissingTemporaryFolderAndRecovers) {
  const ScratchFolder scratch;
  const ScopedVariable named("HEDDLE_CACHE_DIR", scratch.path_of("cache").c_str());
  const auto load = [] { device_for("emu:sm_80").load(sample_kernel("value + 500")); };
  EXPECT_EQ(in_child([&] {
              {
                const ScopedVariable missing("TMPDIR", scratch.path_of("missing").c_str());
                EXPECT_THAT(load, raises("TMPDIR"));
              }
              const auto load_on_a_full_disk = [&] {
                const FileSizeLimit full(4096);
                load();
              };
              EXPECT_THAT(load_on_a_full_disk, raises("File too large"));
              compile(sample_kernel("value + 500"), parse_target("emu:sm_80"));
              EXPECT_THAT(load_on_a_full_disk, raises("File too large"));
              load();
            }),
            0);
}

TEST(Toolchain, KeysChangeWithTheCompilerItsOptionsAndTheHeaders) {
  const std::string key = cache_key({"12.1", {"-O1"}, nullptr}, "text");
  EXPECT_NE(key, cache_key({"12.2", {"-O1"}, nullptr}, "text"));
  EXPECT_NE(key, cache_key({"12.1", {"-O2"}, nullptr}, "text"));
  EXPECT_THAT(key, HasSubstr(embedded_headers_digest()));
}

TEST(Toolchain, TellsALibrarysPatchOfTheSameNameAndSize) {
  const ScratchFolder scratch;
  const auto version_of = [&](const std::string& name, const char* content) {
    scratch.write(name, content);
    return version_of_library(scratch.path_of(name));
  };
  const std::string first = version_of("librtc.so.1", "build 1");
  EXPECT_NE(version_of("librtc.so.1", "build 2"), first);
  EXPECT_EQ(version_of("moved/librtc.so.1", "build 1"), first);
}

TEST(Toolchain, SaysThatACompilerIsMissingOrWasKilled) {
  const ScratchFolder scratch;
  const std::string path = scratch.path_of(awkward_name);
  EXPECT_THAT([&] { version_of_library(path); }, raises("compiler " + path + " is missing"));
  EXPECT_THAT([&] { version_of_program(path); }, raises("cannot start " + path + ": No such"));
  write_file(path, "#!/bin/sh\nkill -9 $$\n");
  fs::permissions(path, fs::perms::owner_all);
  EXPECT_THAT([&] { compile_with_program(path, "", {}); }, raises("ended by a signal"));
}

TEST(Compile, RefusesWhatIsNoKernelSource) {
  const TargetName target = parse_target("emu:sm_80");
  for (const char* name : {"", "1st", "two words", "a,b"}) {
    EXPECT_THAT([&] { compile({name, ""}, target); }, raises("must be an identifier")) << name;
  }
  EXPECT_THAT([&] { compile({"name", std::string(1, '\0')}, target); }, raises("null character"));
  EXPECT_THAT([&] { inspect(sample_kernel("value"), target); }, raises("no GPU code"));
}

class RealTarget : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    try {
      compile(sample_kernel("value + 1"), target);
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("heddle was built without"));
      GTEST_SKIP() << error.what();
    }
  }

  const TargetInfo info = describe(static_cast<Target>(GetParam()));
  const TargetName target = parse_target(info.name);
};

TEST_P(RealTarget, ReportsCodeAndRegisters) {
  const KernelReport report = inspect(sample_kernel("value + 1"), target);
  EXPECT_THAT(std::string(reinterpret_cast<const char*>(report.code.data()), 4), "\177ELF");
  EXPECT_THAT(report.assembly, HasSubstr(info.vendor == Vendor::amd            ? "s_endpgm"
                                         : report.assembly_extension == ".ptx" ? "bar.sync"
                                                                               : "BAR.SYNC"));
  EXPECT_GT(report.registers, 0);
  EXPECT_EQ(report.spill_bytes, 0);
}

TEST_P(RealTarget, CountsScratchMemoryAsSpilled) {
  const KernelSource source = sample_kernel(
      "[&] { volatile int table[100]; table[value] = 1; return table[value / 2]; }()");
  EXPECT_GE(inspect(source, target).spill_bytes, 400);
}

TEST_P(RealTarget, PassesOnTheCompilersMessage) {
  EXPECT_THAT([&] { compile(sample_kernel("misspelt"), target); }, raises("misspelt"));
}

class Hopper : public RealTarget {};

TEST_P(Hopper, AChildHandsItsKernelOverThroughTheCache) {
  const ScratchFolder scratch;
  const ScopedVariable named("HEDDLE_CACHE_DIR", scratch.path_of("cache").c_str());
  compile_in_child(sample_kernel("misspelt"), target);
  compile_in_child(sample_kernel("value + 600"), target);
  ASSERT_EQ(cache_entries().size(), 1U);
  fs::create_hard_link(cache_entries()[0], scratch.path_of("before"));
  EXPECT_FALSE(compile(sample_kernel("value + 600"), target).code.empty());
  EXPECT_TRUE(fs::equivalent(cache_entries().at(0), scratch.path_of("before")));
}

TEST_P(Hopper, RefusesSerialisedWgmma) {
  const KernelSource source = sample_kernel(R"([&] {
    float sum[4] = {};
    asm volatile("wgmma.fence.sync.aligned;");
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) : "l"(arguments.values));
    asm volatile("wgmma.commit_group.sync.aligned;");
    printf("a call while the multiply runs");
    asm volatile("wgmma.wait_group.sync.aligned 0;");
    return static_cast<int>(sum[0]);
  }())");
  EXPECT_THAT([&] { compile(source, target); }, raises("(C75"));
}

INSTANTIATE_TEST_SUITE_P(Compile, RealTarget, testing::Range(0, target_count), [](const auto& row) {
  return describe(static_cast<Target>(row.param)).name;
});

INSTANTIATE_TEST_SUITE_P(Compile, Hopper, testing::Values(static_cast<int>(Target::sm_90a)));

}  // namespace
}  // namespace heddle::test
