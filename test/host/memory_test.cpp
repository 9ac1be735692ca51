// What the one-call operations keep in memory, on a device whose kernels do nothing.
#include <malloc.h>

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"
#include "heddle/permute.hpp"
#include "support/helpers.hpp"
#include "support/processes.hpp"

namespace heddle::test {
namespace {

class IdleDevice final : public Device, LoadedKernel {
 public:
  const DeviceInfo& info() const override { return info_; }
  const LoadedKernel& load(const KernelSource& source) override {
    const std::scoped_lock lock(mutex_);
    kernels_.insert(std::hash<std::string>{}(source.text));
    return *this;
  }
  void launch(const LaunchShape&, const void*, std::size_t, Stream) const override { ++launches; }
  TensorMap encode(const TensorMapSpec&) override { return {}; }
  void* allocate(std::size_t) override {
    if (full) throw Error("out of memory");
    ++allocations;
    return address(4);
  }
  void release(void*) noexcept override { --allocations; }
  void* allocate_on(std::size_t bytes, Stream) override { return allocate(bytes); }
  void release_on(void* memory, Stream) noexcept override { release(memory); }
  bool reaches(const void*) override { return true; }
  void copy(void*, const void*, std::size_t) override {}
  void fill(void*, unsigned char, std::size_t) override {}
  Stream create_stream() override { return nullptr; }
  void destroy_stream(Stream) noexcept override {}
  void synchronize(Stream) override {}
  std::unique_ptr<Graph> capture(Stream, const std::function<void()>&) override { return nullptr; }
  double time_us(Stream, const std::function<void()>&) override { return 0; }

  static void* address(std::uintptr_t number) { return reinterpret_cast<void*>(number << 40U); }
  std::size_t kernels() const { return kernels_.size(); }

  bool full = false;
  std::atomic<int> allocations = 0;
  mutable std::atomic<int> launches = 0;

 private:
  DeviceInfo info_ = typical_device(parse_target("sm_90a"));
  std::mutex mutex_;
  std::set<std::size_t> kernels_;
};

Tensor tensor(int number, std::initializer_list<i64> extents) {
  return {IdleDevice::address(number), DataType::f16, extents};
}

void multiply(i64 m, i64 n, i64 k, Device& device) {
  gemm(tensor(1, {m, k}), tensor(2, {k, n}), tensor(3, {m, n}), {}, nullptr, device);
}

void call(int operation, i64 m, Device& device) {
  switch (operation) {
    case 0: return multiply(m, 256, 512, device);
    case 1:
      return conv({tensor(1, {m, 64, 9}), tensor(2, {64, 64, 3}), tensor(3, {m, 64, 7})}, nullptr,
                  device);
    case 2:
      return einsum({"ij,kj->ki", {tensor(1, {m, 64}), tensor(2, {96, 64})}, tensor(3, {96, m})},
                    nullptr, device);
    default: return permute({tensor(1, {m, 40}), tensor(2, {40, m}), {1, 0}}, nullptr, device);
  }
}

/// A new thread has no plans, and its plans end with it.
void on_new_thread(const std::function<void()>& work) { std::jthread(work).join(); }

TEST(Memory, StopsGrowingAsShapesChange) {
  IdleDevice device;
  on_new_thread([&] {
    constexpr int kept_plans = 4096;
    int calls = 0;
    const auto bytes_after_a_round = [&] {
      // Most are permutes, which are the quickest to plan.
      for (int i = 0; i < kept_plans; ++i, ++calls) call(i % 128, 1 + calls, device);
      return static_cast<double>(mallinfo2().uordblks);
    };
    const auto at_first = static_cast<double>(mallinfo2().uordblks);
    const double when_full = bytes_after_a_round();
    EXPECT_LE(bytes_after_a_round() - when_full, (when_full - at_first) / 4);
  });
  EXPECT_LT(device.kernels(), 100U);
  EXPECT_EQ(device.allocations, 0);
}

/// `choice(shape, device)` names a plan. In a child, since the process's ration is gone afterwards.
void expect_ration(std::string_view family, int ration, int shapes, const auto& choice) {
  const auto plan_shapes = [&] {
    IdleDevice device;
    const auto is_taken = [&](i64 shape) { return choice(shape, device).starts_with(family); };
    int taken = 0;
    for (int shape = 0; shape < shapes; ++shape) taken += is_taken(shape);
    EXPECT_EQ(taken, ration);
    EXPECT_TRUE(is_taken(0));
  };
  EXPECT_EQ(in_child(plan_shapes), 0);
}

TEST(Memory, KernelsForSingleShapesAreRationed) {
  expect_ration("tiny", 512, 600, [](i64 shape, Device& device) {
    constexpr i64 batch = 100'000;
    const i64 m = 2 + shape % 9, n = 2 + shape / 9 % 9, k = 2 + shape / 81;
    const GemmProblem problem{tensor(1, {batch, m, k}), tensor(2, {batch, k, n}),
                              tensor(3, {batch, m, n})};
    return plan(problem, {}, device).choice();
  });
}

TEST(Memory, DirectConvolutionsAreRationed) {
  expect_ration("direct", 1024, 1100, [](i64 shape, Device& device) {
    // No plan of a GEMM comes near the direct kernel for so many single channels.
    const i64 rows = 1 + shape % 40, columns = 1 + shape / 40, groups = 256, side = 96;
    const auto image = [&](int number, i64 height, i64 width) {
      return Tensor(IdleDevice::address(number), DataType::f16, {8, groups, height, width},
                    {height * width * groups, 1, width * groups, groups});
    };
    const ConvProblem problem{image(1, side + rows - 1, side + columns - 1),
                              tensor(2, {groups, 1, rows, columns}),
                              image(3, side, side),
                              {.groups = groups}};
    return plan_conv(problem, {}, device).choice();
  });
}

TEST(Memory, ACallWithNoRoomForItsWorkspaceLaunchesNothingAndCanBeRepeated) {
  IdleDevice device;
  on_new_thread([&] {
    const auto unaligned = [&] { multiply(4095, 4095, 4095, device); };
    device.full = true;
    EXPECT_THAT(unaligned, raises("out of memory"));
    EXPECT_EQ(device.launches, 0);
    device.full = false;
    unaligned();
  });
  EXPECT_GT(device.launches, 0);
  EXPECT_EQ(device.allocations, 0);
}

TEST(Memory, ThreadsThatPlanAtOnceLaunchWhatOneWould) {
  const auto launches_of = [](int threads) {
    IdleDevice device;
    const auto calls = [&] {
      for (int i = 0; i < 16; ++i) call(i % 4, 1 + 50 * i, device);
    };
    std::vector<std::jthread> running(threads);
    for (std::jthread& thread : running) thread = std::jthread(calls);
    running.clear();
    return device.launches.load();
  };
  const int together = launches_of(8);
  EXPECT_EQ(together, 8 * launches_of(1));
}

}  // namespace
}  // namespace heddle::test
