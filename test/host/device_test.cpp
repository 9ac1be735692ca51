#include "heddle/device.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <numeric>
#include <thread>
#include <vector>

#include "host/sample_kernel.hpp"
#include "support/helpers.hpp"

namespace heddle::test {
namespace {

TEST(Devices, AreChosenByName) {
  const ScopedVariable named("HEDDLE_TARGET", "emu:gfx1101");
  const DeviceInfo& info = default_device().info();
  EXPECT_EQ(&default_device(), &device_for("emu:gfx1101"));
  EXPECT_EQ(info.target.target, Target::gfx1100);
  EXPECT_EQ(info.name, "emulator");
  const ScopedVariable wrong("HEDDLE_TARGET", "h100");
  EXPECT_THAT(default_device, raises("no target 'h100'"));
}

TEST(Devices, DefaultToTheGpuElseTheEmulator) {
  const ScopedVariable unset("HEDDLE_TARGET", nullptr);
  EXPECT_EQ(&default_device(), gpu_count() > 0 ? &gpu(0) : &device_for("emu:sm_90a"));
}

TEST(Devices, ThatAreAbsentRaise) {
  EXPECT_THAT([] { gpu(gpu_count()); }, raises("there is no GPU"));
  EXPECT_THAT([] { gpu(-1); }, raises("there is no GPU -1"));
  if (gpu_count() > 0) return;
  EXPECT_THAT([] { device_for("sm_90a"); }, raises("no device for sm_90a"));
  EXPECT_THAT([] { device_for("gfx942"); }, raises("no device for gfx942"));
}

TEST(Devices, TypicalOnesHaveARealCardsFigures) {
  const DeviceInfo h100 = typical_device(parse_target("sm_90a"));
  EXPECT_EQ(h100.processors, 132);
  EXPECT_EQ(h100.l2_bytes, 50U << 20U);
}

TEST(Emulator, ReachesOnlyReadableMemory) {
  Device& device = device_for("emu:sm_80");
  const int local = 0;
  EXPECT_TRUE(device.reaches(&local));
  void* reserved = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_FALSE(device.reaches(reserved));
  munmap(reserved, 1);
}

/// The parameter names an emulated target, or is "gpu".
class AnyDevice : public testing::TestWithParam<std::string> {
 protected:
  static constexpr int blocks = 4;
  static constexpr int count = blocks * sample_threads;
  static constexpr std::size_t bytes = count * sizeof(int);

  void SetUp() override {
    if (on_gpu() && gpu_count() == 0) GTEST_SKIP() << "there is no GPU";
    device = on_gpu() ? &gpu(0) : &device_for("emu:" + GetParam());
    stream = device->create_stream();
    buffer = Buffer(*device, bytes);
    device->copy(buffer.data(), counting_from(0).data(), bytes);
  }
  void TearDown() override {
    if (device != nullptr) device->destroy_stream(stream);
  }

  static bool on_gpu() { return GetParam() == "gpu"; }
  static std::vector<int> counting_from(int first) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
  }

  /// Uses the end of shared memory, and clusters and an early start where the target has them.
  void launch(const std::string& expression, void* values) const {
    const TargetInfo target = describe(device->info().target.target);
    const LaunchShape shape{.blocks = blocks,
                            .threads = sample_threads,
                            .shared_bytes = target.shared_bytes(),
                            .cluster = target.tma ? 2 : 1,
                            .starts_early = true};
    const SampleArguments arguments{static_cast<int*>(values),
                                    shape.shared_bytes - 4 * sample_threads};
    device->load(sample_kernel(expression)).launch(shape, &arguments, sizeof arguments, stream);
  }

  std::vector<int> result() const {
    std::vector<int> values(count);
    device->synchronize(stream);
    device->copy(values.data(), buffer.data(), bytes);
    return values;
  }

  Device* device = nullptr;
  Stream stream = nullptr;
  Buffer buffer;
};

TEST_P(AnyDevice, AllocatesFillsAndCopies) {
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 256, 0U);
  EXPECT_TRUE(device->reaches(static_cast<char*>(buffer.data()) + 1));
  EXPECT_FALSE(device->reaches(nullptr));
  EXPECT_EQ(device->reaches(this), !on_gpu());
  device->fill(buffer.data(), 1, bytes);
  EXPECT_EQ(result(), std::vector<int>(count, 0x01010101));
  const Buffer empty(*device, 0);
  device->copy(empty.data(), nullptr, 0);
}

TEST_P(AnyDevice, RunsKernelsInOrder) {
  const double time = device->time_us(stream, [&] {
    launch("value + 1", buffer.data());
    launch("value + 1", buffer.data());
  });
  EXPECT_GT(time, 0);
  EXPECT_EQ(result(), counting_from(2));
}

TEST_P(AnyDevice, ServesANewThreadTheSameKernel) {
  const LoadedKernel* theirs = nullptr;
  std::jthread([&] {
    theirs = &device->load(sample_kernel("value + 1"));
    launch("value + 1", buffer.data());
  }).join();
  EXPECT_EQ(&device->load(sample_kernel("value + 1")), theirs);
  EXPECT_EQ(result(), counting_from(1));
}

TEST_P(AnyDevice, SurvivesACompileError) {
  EXPECT_THAT([&] { launch("misspelt", buffer.data()); }, raises("misspelt"));
  KernelSource unfinished = sample_kernel("never_defined(value)");
  unfinished.text.insert(unfinished.text.find("struct"), "HEDDLE_DEVICE int never_defined(int);\n");
  EXPECT_THAT([&] { device->load(unfinished); }, raises("never_defined"));
  launch("value + 1", buffer.data());
  EXPECT_EQ(result(), counting_from(1));
}

TEST_P(AnyDevice, SurvivesRunningOutOfMemory) {
  constexpr std::size_t petabyte = 1'000'000'000'000'000;
  const auto refusal = raises("cannot allocate 1000000000000000 bytes");
  EXPECT_THAT([&] { device->allocate(petabyte); }, refusal);
  EXPECT_THAT([&] { device->allocate_on(petabyte, stream); }, refusal);
  launch("value + 1", buffer.data());
  EXPECT_EQ(result(), counting_from(1));
}

TEST_P(AnyDevice, AllocatesInStreamOrder) {
  void* memory = device->allocate_on(bytes, stream);
  device->synchronize(stream);
  device->copy(memory, buffer.data(), bytes);
  launch("value + 1", memory);
  device->synchronize(stream);
  device->copy(buffer.data(), memory, bytes);
  device->release_on(memory, stream);
  EXPECT_EQ(result(), counting_from(1));
}

TEST_P(AnyDevice, LoadsAndAllocatesDuringCapture) {
  const auto enqueue = [&] {
    void* scratch = device->allocate_on(bytes, stream);
    EXPECT_TRUE(device->reaches(buffer.data()));
    launch("value + 5", scratch);
    launch("value + 5", buffer.data());
    launch("value + 5", buffer.data());
    device->release_on(scratch, stream);
  };
  if (!on_gpu()) {
    EXPECT_THAT([&] { device->capture(stream, enqueue); }, raises("no graphs"));
    return;
  }
  EXPECT_THAT([&] { device->capture(stream, [] { throw Error("given up"); }); },
              raises("given up"));
  const auto graph = device->capture(stream, enqueue);
  EXPECT_EQ(result(), counting_from(0));
  for (int replay = 0; replay < 3; ++replay) graph->replay(stream);
  EXPECT_EQ(result(), counting_from(30));
}

INSTANTIATE_TEST_SUITE_P(Device, AnyDevice, testing::Values("sm_90a", "gfx942", "gpu"),
                         [](const auto& name) { return name.param; });

}  // namespace
}  // namespace heddle::test
