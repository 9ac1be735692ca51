#include "tuner/stopwatch.hpp"

#include <gmock/gmock.h>

#include <set>

namespace heddle::tuner {
namespace {

using enum DataType;
using reference::Trial;

/// The emulator with a small cache, graphs, and a clock that moves only when it is told to.
class ScriptedDevice final : public Device {
 public:
  ScriptedDevice() { info_.l2_bytes = 100'000; }

  double now_us = 0;
  int graphs = 0;

  std::unique_ptr<Graph> capture(Stream, const std::function<void()>& enqueue) override {
    ++graphs;
    return std::make_unique<Replay>(enqueue);
  }
  double time_us(Stream, const std::function<void()>& enqueue) override {
    const double start_us = now_us;
    enqueue();
    return now_us - start_us;
  }

  const DeviceInfo& info() const override { return info_; }
  const LoadedKernel& load(const KernelSource& source) override { return real_.load(source); }
  TensorMap encode(const TensorMapSpec& spec) override { return real_.encode(spec); }
  void* allocate(std::size_t bytes) override { return real_.allocate(bytes); }
  void release(void* memory) noexcept override { real_.release(memory); }
  void* allocate_on(std::size_t bytes, Stream) override { return allocate(bytes); }
  void release_on(void* memory, Stream) noexcept override { release(memory); }
  bool reaches(const void* address) override { return real_.reaches(address); }
  void copy(void* to, const void* from, std::size_t bytes) override { real_.copy(to, from, bytes); }
  void fill(void* to, unsigned char byte, std::size_t bytes) override {
    real_.fill(to, byte, bytes);
  }
  Stream create_stream() override { return nullptr; }
  void destroy_stream(Stream) noexcept override {}
  void synchronize(Stream) override {}

 private:
  struct Replay final : Graph {
    explicit Replay(std::function<void()> recorded) : enqueue(std::move(recorded)) {}
    void replay(Stream) const override { enqueue(); }
    std::function<void()> enqueue;
  };

  Device& real_ = device_for("emu:sm_90a");
  DeviceInfo info_ = real_.info();
};

GemmProblem cube(std::int64_t side) {
  const Tensor square(nullptr, f16, {side, side});
  return {square, square, square};
}

TEST(Stopwatch, RotatesThroughMoreThanTwiceTheCache) {
  ScriptedDevice device;
  GemmProblem shape = cube(32);
  shape.a.data = const_cast<void*>(reference::placeholder(0, 6));
  const Trial trial(device, shape);
  const Stopwatch stopwatch(trial);
  EXPECT_TRUE(stopwatch.cache_is_cold());

  std::vector<const void*> seen;
  const Contender record{[&](const GemmPointers& pointers, Stream) {
    seen.push_back(pointers.a);
    device.now_us += 5;
  }};
  stopwatch.median_us({&record, 1}, 10'000);
  const std::size_t copies = std::set(seen.begin(), seen.end()).size();
  EXPECT_GT(copies * 3 * 32 * 32 * 2, 2 * device.info().l2_bytes);
  for (std::size_t run = 0; run < seen.size(); ++run) {
    ASSERT_EQ(seen[run], seen[run % copies]);
    ASSERT_NE(seen[run], trial.problem().a.data);
    ASSERT_EQ(bit_cast<u64>(seen[run]) % 256, 6U);
    ASSERT_FALSE(reference::is_nan(*static_cast<const u16*>(seen[run]), reference::Format::f16));
  }
}

TEST(Stopwatch, AdmitsThatATinyProblemStaysInTheCache) {
  ScriptedDevice device;
  EXPECT_FALSE(Stopwatch(Trial(device, cube(2))).cache_is_cold());
}

TEST(Stopwatch, AlternatesInEqualSlicesAndTakesMedians) {
  ScriptedDevice device;
  const Trial trial(device, cube(32));
  std::array<double, 2> spent_us{};
  int turns = 0, last = -1, runs = 0;
  const auto taking = [&](int who, double time_us) {
    return [&, who, time_us](const GemmPointers&, Stream) {
      const double hiccup_us = ++runs == 20'000 ? 3000 : 0;
      device.now_us += time_us + hiccup_us;
      spent_us[who] += time_us;
      turns += std::exchange(last, who) != who;
    };
  };
  const Contender contenders[] = {{taking(0, 1)}, {taking(1, 2), /*capturable=*/false}};
  EXPECT_THAT(Stopwatch(trial).median_us(contenders, 100'000), testing::ElementsAre(1, 2));
  EXPECT_EQ(device.graphs, 1);
  EXPECT_GT(runs, 20'000);
  EXPECT_GE(turns, 20);
  EXPECT_NEAR(spent_us[0] / spent_us[1], 1, 0.2);
  EXPECT_NEAR(device.now_us, 100'000, 20'000);
}

}  // namespace
}  // namespace heddle::tuner
