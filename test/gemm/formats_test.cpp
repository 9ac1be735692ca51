// Each format on each target, against the reference.
#include <gtest/gtest.h>

#include <sstream>

#include "command_line.hpp"
#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "heddle/kernel/gemm_defaults.hpp"
#include "planner/flaw_words.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

/// Problems that one kernel serves: the profiler's options, and the parts of the plan's name.
struct Kind {
  std::string options;
  std::vector<std::string> plan;
  int grain = 32;  ///< of k, and of m and n unless the layout is nt
  int deepest = 400;

  /// Only a problem with few tiles is split.
  bool deep() const { return deepest > 400; }
};

profiler::GemmRequest request_of(const std::string& options) {
  std::istringstream line("gemm " + options);
  return profiler::parse_command({std::istream_iterator<std::string>(line), {}}).jobs.at(0).gemm;
}

void verify(Device& device, const Kind& kind) {
  Random random(kind.options);
  for (int i = 0; i < cases(3); ++i) {
    profiler::GemmRequest request = request_of(kind.options);
    // An odd multiple keeps the alignment, and so the kernel, the same.
    const auto side = [&](i64 least, i64 most, i64 grain) {
      return grain * (random.between(least / grain + 2, most / grain) | 1);
    };
    const int across = request.layout == "nt" ? 1 : kind.grain;
    if (request.group_m.empty())
      request.m = side(2, kind.deep() ? 14 : 140, kind.deep() ? 1 : across);
    request.n = side(2, kind.deep() ? 100 : 170, across);
    if (request.group_k.empty()) request.k = side(kind.deepest / 2, kind.deepest, kind.grain);
    reference::Trial trial(device, shape_of(request), request.group_sizes());
    request.plan.choice =
        choices_like(kind.plan, trial.problem(), request.plan, device.info()).at(0);
    const reference::Verdict verdict = trial.verify(plan(trial.problem(), request.plan, device));
    EXPECT_TRUE(verdict.correct()) << verdict.fault << ", in " << to_string(request);
  }
}

class Formats : public testing::TestWithParam<Device*> {
 protected:
  /// Targets take turns with the options, so that together they cover the pairs.
  std::string in_turn(const std::vector<std::string>& choices, int shift = 0) const {
    return " " + choices.at((static_cast<std::size_t>(target_) + shift) % choices.size());
  }
  void check(const Kind& kind) const { verify(*GetParam(), kind); }

  Target target_ = GetParam()->info().target.target;
  std::string matrix_atom_{name_of(describe(target_).matrix_atom)};
};

const std::vector<std::string> layouts = {"--layout nt", "--layout nn", "--layout tn",
                                          "--layout tt"};

TEST_P(Formats, F32OnMatrixCores) {
  if (matrix_atom_ == "dlops" || target_ == Target::sm_75)
    return check({"--dtype f32", {"64x64x*"}, 4});
  check({"--dtype f32 --atom " + matrix_atom_ + in_turn(layouts), {"64x64x*"}, 4});
}

TEST_P(Formats, Tf32) { check({"--dtype tf32 --bias", {"64x64x*"}, 4}); }

TEST_P(Formats, F64) {
  check({"--dtype f64 --alpha 0.1 --beta 0.3 --bias" +
             in_turn({"--activation gelu", "--activation silu", "--activation gelu_tanh"}) +
             in_turn(layouts, 1),
         {"64x64x*"},
         2});
}

TEST_P(Formats, Fp8) {
  const std::string kind = target_ == Target::gfx942 ? "fnuz" : "";
  check({"--dtype e4m3" + kind + " --b-dtype e5m2" + kind +
             in_turn({"--block-scales --batch 2", "--scale --out-dtype e4m3 --alpha 64",
                      "--block-scales --out-dtype f32"},
                     2),
         {"64x64x*"},
         16});
}

TEST_P(Formats, U4) {
  check({"--dtype u4" + in_turn({"--batch 2", "--zero-points tensor"}), {"64x64x*"}});
}

TEST_P(Formats, W4A16) {
  check({"--dtype w4a16 --bias" + in_turn({"--group-size 32", "--group-size 64", "--act-order"}) +
             in_turn({"", "--out-dtype bf16"}),
         {"64x64x*"},
         8});
}

TEST_P(Formats, SparseUnderSplitK) {
  check({"--sparse" + in_turn({"--dtype f16", "--dtype bf16 --layout nn"}),
         {"64x64x*", "split*w"},
         16,
         1200});
}

INSTANTIATE_TEST_SUITE_P(Gemm, Formats, testing::ValuesIn(tested_devices()),
                         [](const auto& test) { return label_of(*test.param); });

/// The pre-passes, the odd layouts, and what only Hopper has.
const Kind paths[] = {
    {"--dtype f32 --batch 2", {"wgmma", "tma", "128x64x32", "repackAB"}, 1},
    {"--dtype f32 --layout tn --beta 1",
     {"wgmma", "tma", "64x64x*", "repackAB", "split*c"},
     1,
     900},
    {"--dtype f32 --layout nn --group-k 70,0,33", {"wgmma", "64x64x*"}, 4},
    {"--dtype tf32 --layout tn", {"tma", "64x64x*", "repackAB"}, 4},
    {"--dtype tf32 --atom mma", {"copy", "64x64x*"}, 1},
    {"--dtype f64", {"64x64x*", "split*c"}, 2, 900},
    {"--dtype f64 --layout nn --row-bias", {"64x64x*", "split*w", "t"}, 1, 900},
    {"--dtype e4m3 --block-scales --group-m 130,0,41", {"tma", "256x128x128"}, 16},
    {"--dtype e5m2 --b-dtype e4m3 --block-scales", {"tma", "64x16x256", "t", "split*c"}, 16, 1500},
    {"--dtype e4m3 --layout nn --fast-fp8-sums", {"tma", "64x64x128", "repackB"}, 16},
    {"--dtype e4m3 --b-dtype e5m2 --atom mma", {"64x64x*"}, 16},
    {"--dtype e5m2fnuz --layout tt", {"copy", "64x64x*"}, 1},
    {"--dtype u4 --batch 2", {"tma", "128x64x256", "repackB", "split*w"}, 32, 2500},
    {"--dtype u4 --lda 512", {"tma", "64x64x128", "repackB"}, 1},
    {"--dtype u4 --layout tn --scale --out-dtype f16 --alpha 0.01",
     {"tma", "64x64x128", "repackAB"},
     1},
    {"--dtype u4 --layout nn --group-k 37,0,64", {"64x64x*"}, 1},
    {"--dtype u4 --group-m 3,0,77", {"copy", "64x64x*"}, 1},
    {"--dtype u4 --atom mma", {"64x64x*"}},
    {"--dtype w4a16", {"tma", "128x192x128"}, 8},
    {"--dtype w4a16 --out-dtype bf16 --group-size 64 --batch 2",
     {"tma", "64x16x128", "split*c"},
     8,
     1200},
    {"--dtype w4a16 --out-dtype f32", {"copy", "64x16x128"}, 1},
    {"--dtype w4a16 --atom dlops", {"64x64x*"}, 8},
    {"--sparse --batch 2", {"tma", "128x256x64"}, 8},
    {"--sparse --atom mma", {"64x64x*"}, 8},
    {"--sparse --dtype bf16", {"copy", "64x64x*"}, 1}};

class FormatPaths : public testing::TestWithParam<std::size_t> {};

TEST_P(FormatPaths, OnHopper) {
  const bool real = has_gpu() && default_device().info().target.target == Target::sm_90a;
  verify(real ? default_device() : device_for("emu:sm_90a"), paths[GetParam()]);
}

INSTANTIATE_TEST_SUITE_P(Gemm, FormatPaths, testing::Range<std::size_t>(0, std::size(paths)));

TEST(FormatsOfOtherChips, AreNativeOrWidened) {
  verify(device_for("emu:sm_89"), {"--dtype e5m2 --b-dtype e4m3", {"64x64x*"}, 16});
  verify(device_for("emu:gfx942"), {"--dtype e4m3", {"64x64x*"}, 16});
  verify(device_for("emu:sm_80"), {"--dtype f32", {"mma", "64x64x*", "repackAB"}, 1});
}

const std::vector<std::string> every_format = {"--dtype f32",
                                               "--dtype tf32",
                                               "--dtype f64",
                                               "--dtype e4m3",
                                               "--dtype e5m2fnuz",
                                               "--dtype e4m3 --block-scales",
                                               "--dtype u4",
                                               "--dtype w4a16",
                                               "--dtype w4a16 --group-size 32",
                                               "--dtype w4a16 --act-order",
                                               "--sparse"};

TEST(FormatPlans, ExistForAnyShapeOnEveryTarget) {
  Random random("any shape");
  for (int i = 0; i < cases(4) * target_count * std::ssize(every_format); ++i) {
    profiler::GemmRequest request =
        request_of(every_format.at(i / target_count % every_format.size()));
    const auto side = [&] {
      return random.between(1, 1 << random.between(1, 13)) << random.between(0, 4);
    };
    request.m = side(), request.n = side(), request.k = i % 7 == 0 ? 0 : side();
    if (!request.sparse && random.between(0, 1) == 1) request.layout[0] = 't';
    if (request.dtype != "w4a16" && random.between(0, 1) == 1) request.layout[1] = 'n';
    request.offset = random.between(0, 1);
    const std::string target = describe(static_cast<Target>(i % target_count)).name;
    EXPECT_NO_THROW(launches(shape_of(request), {}, typical_device(parse_target(target))))
        << to_string(request) << " on " << target;
  }
}

/// A device op with no config has two, and neither may stop the build.
TEST(FormatPlans, DefaultConfigsHaveNoFlaw) {
  using enum Number;
  const GemmFormat formats[] = {{f32, f32, f32},
                                {f64, f64, f64},
                                {e4m3, e5m2, bf16},
                                {e4m3fnuz, e4m3fnuz, f32},
                                {u4, u4, i32},
                                {.a = e4m3, .b = e4m3, .coding = {Coding::block_scales, 1, 128}},
                                {.a = u4, .coding = {Coding::group_scales, 128}},
                                {.coding = {Coding::sparse, 32}}};
  for (int i = 0; i < 4 * target_count * std::ssize(formats); ++i) {
    GemmFormat format = formats[i / 4 / target_count];
    const auto target = static_cast<Target>(i / 4 % target_count);
    format.b_k_major = i % 2 == 0 || lies_along_k(format.b);
    const Config general{.loader = LoaderKind::copy,
                         .align = {format.coding.kind == Coding::group_scales ? 8 : 1, 1}};
    EXPECT_STREQ(words_for(flaw_of(complete(i % 4 < 2 ? Config{} : general, target, format))),
                 nullptr)
        << "case " << i % 4 << " of format " << i / 4 / target_count << " on "
        << describe(target).name;
  }
}

}  // namespace
}  // namespace heddle::test
