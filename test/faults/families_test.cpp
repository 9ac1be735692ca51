// A small problem of each family of kernels on a GPU: again and again, from many threads, in a
// graph and on a crowded chip. scripts/sanitize-gpu runs the first test.
#include <gtest/gtest.h>

#include <algorithm>
#include <barrier>
#include <future>
#include <numeric>
#include <thread>

#include "faults/specimen.hpp"
#include "gemm/devices.hpp"
#include "support/device_array.hpp"
#include "types/extents.hpp"

namespace heddle::test {
namespace {

const std::string plain = "gemm --m 200 --n 264 --k 328", deep = "gemm --m 40 --n 72 --k 2056",
                  layer = "conv --input 2,64,13,14 --filter 72,3,3 --pad 1";

const Specimen families[] = {
    {"many_tiles", "gemm --m 1100 --n 1096 --k 72 --bias --residual", {"tma", "64x64x64", "b1"}},
    {"cluster", plain, {"tma", "128x256x64", "c2x1"}},
    {"split_in_cluster", deep, {"tma", "64x64x64", "split2c"}},
    {"split_in_workspace", deep, {"64x64x64", "split*w", "t"}},
    {"repacked", "gemm --m 201 --n 67 --k 131 --layout tn", {"64x64x64", "repackAB"}},
    {"gathered", "gemm --m 201 --n 67 --k 131", {"64x64x32", "a1x1"}},
    {"mma", plain + " --atom mma", {"copy", "64x64x32"}},
    {"dlops", plain + " --atom dlops", {"copy", "64x64x32"}},
    {"groups_along_m", "gemm --group-m 130,0,41 --n 72 --k 136"},
    {"groups_along_k", "gemm --m 72 --n 136 --group-k 70,0,33 --layout tn"},
    {"tiny", "gemm --m 7 --n 9 --k 11 --batch 3000", {"tiny"}},
    {"thin", "gemm --m 3 --n 70 --k 1001 --bias", {"thin", "l128"}},
    {"thin_split", "gemm --m 5 --n 3 --k 40000 --dtype f32 --layout tn", {"thin", "split*w"}},
    {"thin_conv", "conv --input 2,16,5,5 --filter 24,3,3 --pad 1 --layout nchw", {"thin"}},
    {"f32_terms", plain + " --dtype f32", {"wgmma", "64x64x*", "repackAB"}},
    {"f32_deep", "gemm --m 32 --n 32 --k 65536 --dtype f32"},
    {"f64", plain + " --dtype f64"},
    {"fp8", "gemm --m 200 --n 264 --k 400 --dtype e4m3 --block-scales"},
    {"i8", "gemm --m 200 --n 264 --k 400 --dtype i8"},
    {"u4", "gemm --m 200 --n 264 --k 416 --dtype u4"},
    {"w4a16", "gemm --m 1 --n 4096 --k 4096 --dtype w4a16 --act-order"},
    {"sparse", plain + " --sparse"},
    {"conv_forward", layer, {"tma", "64x64x64"}},
    {"conv_gathered", layer, {"copy", "64x64x32"}},
    {"conv_nchw", layer + " --layout nchw", {"64x64x64", "copyX"}},
    {"conv_backward_data", layer + " --stride 2 --pass dgrad"},
    {"conv_backward_weight", layer + " --pass wgrad", {"64x64x64", "split*w"}},
    {"direct", "conv --input 2,24,13,14 --filter 24,3,3 --pad 1 --groups 24", {"direct"}},
    {"direct_backward_weight",
     "conv --input 2,24,13,14 --filter 24,3,3 --pad 1 --groups 24 --pass wgrad",
     {"direct"}},
    {"einsum", "einsum cad,dcb->ba --extents a=24,b=40,c=8,d=16"},
    {"permute", "permute --extents 5,75,130 --order 2,0,1"},
    {"permute_bytes", "permute --extents 2,208,404 --order 0,2,1 --dtype i8"}};

/// Each has more blocks than the processors that are left to it.
const Specimen splits[] = {
    {"in_cluster", "gemm --m 384 --n 384 --k 8192", {"tma", "64x64x64", "split2c"}},
    {"in_workspace", "gemm --m 384 --n 384 --k 8192", {"64x64x64", "split*w", "t"}},
    {"backward_weight",
     "conv --input 8,64,28,28 --filter 72,3,3 --pad 1 --pass wgrad",
     {"64x64x64", "split*w"}}};

TEST(Families, AllExistOnHopper) {
  for (const auto& list :
       {std::span<const Specimen>(families), std::span<const Specimen>(splits)}) {
    for (const Specimen& family : list)
      EXPECT_TRUE(family.choice(typical_device(parse_target("sm_90a")))) << family.name;
  }
}

class OwnStream {
 public:
  OwnStream() = default;
  ~OwnStream() { default_device().destroy_stream(stream_); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  Stream get() const { return stream_; }

 private:
  Stream stream_ = default_device().create_stream();
};

class Family : public testing::TestWithParam<Specimen> {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no GPU";
    if (!GetParam().choice(device_.info())) GTEST_SKIP() << "this GPU has no such kernel";
    first_ = std::make_unique<Verified>(verified(GetParam()));
    ASSERT_EQ(first_->fault, "");
    const auto extents = extents_of(first_->output);
    bits_.resize(std::reduce(extents.begin(), extents.end(), i64{size_of(first_->output.type)},
                             std::multiplies()));
    device_.copy(bits_.data(), first_->output.data, bits_.size());
    pitch_ = round_up(bits_.size(), std::size_t{256});
  }

  /// Room for so many outputs, which holds none.
  Buffer outputs(int count) const {
    Buffer buffer(device_, count * pitch_);
    device_.fill(buffer.data(), 0xff, buffer.bytes());
    return buffer;
  }
  /// Into each of the outputs, with no wait between.
  void run(const Buffer& outputs, void* workspace, const OwnStream& stream) const {
    for (std::size_t at = 0; at < outputs.bytes(); at += pitch_)
      first_->plan.run({.c = static_cast<char*>(outputs.data()) + at}, workspace, stream.get());
  }
  /// How many of them differ from the verified one.
  int wrong(const Buffer& outputs, const OwnStream& stream) const {
    std::string all(outputs.bytes(), 0);
    device_.synchronize(stream.get());
    device_.copy(all.data(), outputs.data(), all.size());
    int count = 0;
    for (std::size_t at = 0; at < all.size(); at += pitch_)
      count += int{all.compare(at, bits_.size(), bits_) != 0};
    return count;
  }
  Buffer workspace() const { return {device_, first_->plan.workspace_bytes()}; }

  Device& device_ = default_device();

 private:
  std::unique_ptr<Verified> first_;
  std::string bits_;
  std::size_t pitch_ = 0;
};

/// Nothing has written this workspace, so a sanitizer sees a read that comes too early.
TEST_P(Family, RunsOnce) {
  const OwnStream stream;
  const Buffer output = outputs(1), fresh = workspace();
  run(output, fresh.data(), stream);
  EXPECT_EQ(wrong(output, stream), 0);
}

TEST_P(Family, GivesTheSameBitsAThousandTimes) {
  const OwnStream stream;
  const Buffer shared = workspace();
  for (int turn = 0; turn < 10; ++turn) {
    const Buffer hundred = outputs(100);
    run(hundred, shared.data(), stream);
    ASSERT_EQ(wrong(hundred, stream), 0);
  }
}

TEST_P(Family, ServesEightThreadsOnEightStreams) {
  constexpr int count = 8;
  std::barrier ready(count);
  std::array<std::future<int>, count> threads;
  for (std::future<int>& thread : threads) {
    thread = std::async(std::launch::async, [&, some = outputs(40)] {
      ready.arrive_and_wait();
      const OwnStream stream;
      run(some, nullptr, stream);
      return wrong(some, stream);
    });
  }
  for (std::future<int>& thread : threads) EXPECT_EQ(thread.get(), 0);
}

TEST_P(Family, IsCapturedAndReplayed) {
  const OwnStream recording, replaying;
  const Buffer given = workspace(), some = outputs(3);
  for (void* room : {given.data(), static_cast<void*>(nullptr)}) {
    const auto graph = device_.capture(recording.get(), [&] { run(some, room, recording); });
    for (int replay = 0; replay < 3; ++replay) {
      EXPECT_EQ(wrong(some, recording), 3);
      graph->replay(replaying.get());
      EXPECT_EQ(wrong(some, replaying), 0);
      device_.fill(some.data(), 0xff, some.bytes());
    }
  }
}

/// Each block takes a processor's shared memory, sets its flag to 1, and stays until flag 0 is set.
/// If that takes seconds it gives up, and sets its own to 2.
const KernelSource squatter{"squatter", R"(#include "heddle/arch/intrinsics.hpp"
struct Kernel {
  struct Arguments {
    volatile int* flags;
  };
  static constexpr int threads = 64;
  static constexpr int min_blocks = 1;
  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    volatile int* flags = arguments.flags;
    flags[1 + heddle::arch::block_index()] = 1;
    for (int looks = 0; looks < 1 << 25; ++looks) {
      if (flags[0] != 0) return;
    }
    flags[1 + heddle::arch::block_index()] = 2;
  }
};)"};

class Split : public Family {};

TEST_P(Split, FinishesWhileAnotherKernelHoldsMostOfTheGpu) {
  const OwnStream mine, others;
  const Buffer given = workspace(), some = outputs(3);
  const int held = device_.info().processors * 7 / 8,
            shared_bytes = describe(device_.info().target.target).shared_bytes();
  const DeviceArray<int> flags(repeated(1 + held, 0));
  const struct {
    int* flags;
  } arguments{flags.data()};
  device_.load(squatter).launch({held, 64, shared_bytes}, &arguments, sizeof arguments,
                                others.get());
  while (std::ranges::count(flags.read(), 0) > 1) std::this_thread::yield();
  run(some, given.data(), mine);
  device_.synchronize(mine.get());
  const int leave = 1;
  device_.copy(flags.data(), &leave, sizeof leave);
  EXPECT_EQ(flags.read(others.get()), repeated(1 + held, 1)) << "it finished only after the other";
  EXPECT_EQ(wrong(some, mine), 0);
}

const auto name_of_test = [](const auto& test) { return test.param.name; };
INSTANTIATE_TEST_SUITE_P(OnGpu, Family, testing::ValuesIn(families), name_of_test);
INSTANTIATE_TEST_SUITE_P(OnGpu, Split, testing::ValuesIn(splits), name_of_test);

}  // namespace
}  // namespace heddle::test
