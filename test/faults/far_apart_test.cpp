// Offsets that fit no 32 bits, on the emulator, in memory that is mapped but hardly touched.
// test/gemm/families_test.cpp does the same for the tiled GEMM.
#include <gtest/gtest.h>

#include <functional>
#include <utility>

#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle::test {
namespace {

using Tensors = std::array<Tensor, 3>;

Device& emulated() { return device_for("emu:sm_90a"); }

Tensor halves(std::initializer_list<i64> extents, std::initializer_list<i64> strides = {}) {
  return {nullptr, DataType::f16, extents, strides};
}

std::vector<i64> offsets_of(const Tensor& tensor) {
  std::vector<i64> offsets = {0};
  for (int d = 0; d < tensor.rank; ++d) {
    for (const i64 first : std::exchange(offsets, {})) {
      for (i64 i = 0; i < tensor.extents.at(d); ++i)
        offsets.push_back(first + i * tensor.strides.at(d));
    }
  }
  return offsets;
}

/// Fills the tensors with signs, whose sums are exact in any order, and returns what `run` leaves
/// in them.
std::vector<float> values_after(Tensors tensors, const std::function<void(const Tensors&)>& run) {
  Random random("signs");
  std::vector<Buffer> memory;
  std::vector<f16*> elements;
  for (Tensor& tensor : tensors) {
    const std::vector<i64> offsets = offsets_of(tensor);
    tensor.data = memory.emplace_back(emulated(), (offsets.back() + 1) * sizeof(f16)).data();
    for (const i64 offset : offsets)
      *elements.emplace_back(static_cast<f16*>(tensor.data) + offset) =
          f16(random.one_in(2) ? 1.0F : -1.0F);
  }
  run(tensors);
  return tabulate(std::ssize(elements), [&](i64 i) { return *elements[i]; });
}

/// Stretches each of the dimensions in turn, in all tensors. Alignment stays as it is.
void expect_same_far_apart(const Tensors& near, std::initializer_list<int> dimensions,
                           const std::function<void(const Tensors&)>& run) {
  const std::vector<float> expected = values_after(near, run);
  for (const int d : dimensions) {
    Tensors far = near;
    for (Tensor& tensor : far) {
      if (tensor.extents.at(d) > 1)
        tensor.strides.at(d) += round_up((i64{5} << 30) / (tensor.extents.at(d) - 1), 256);
    }
    EXPECT_TRUE(values_after(far, run) == expected) << "along dimension " << d;
  }
}

/// The first candidate that has `part` in its name.
PlanOptions choosing(const std::vector<Candidate>& all, const std::string& part) {
  for (const Candidate& candidate : all) {
    if (candidate.choice.find(part) != std::string::npos) return {.choice = candidate.choice};
  }
  throw Error("no candidate has " + part);
}

TEST(FarApart, APermute) {
  expect_same_far_apart(
      {halves({3, 168, 136}), {}, halves({3, 136, 168})}, {0, 1},
      [](const Tensors& t) { einsum({"abc->acb", {t[0]}, t[2]}, nullptr, emulated()); });
}

TEST(FarApart, TinyMatrices) {
  const Tensor batch = halves({600, 8, 8}, {72, 8, 1});
  expect_same_far_apart({batch, batch, batch}, {0}, [](const Tensors& t) {
    const GemmProblem problem{t[0], t[1], t[2]};
    plan(problem, choosing(candidates(problem, {}, emulated().info()), "tiny"), emulated()).run();
  });
}

TEST(FarApart, AConvolution) {
  const auto nhwc = [](i64 n, i64 c, i64 side) {
    return halves({n, c, side, side}, {(side * side + 1) * c, 1, side * c, c});
  };
  const auto check = [&](ConvPass pass, int groups, int dimension, const std::string& part) {
    SCOPED_TRACE(part);
    const auto run = [&](const Tensors& t) {
      const ConvProblem problem{t[0], t[1], t[2], {.groups = groups}, pass};
      const auto all = conv_candidates(problem, {}, emulated().info());
      plan_conv(problem, choosing(all, part), emulated()).run();
    };
    expect_same_far_apart({nhwc(3, 8, 6), nhwc(8, 8 / groups, 3), nhwc(3, 8, 4)}, {dimension}, run);
  };
  for (const ConvPass pass : {ConvPass::forward, ConvPass::backward_weight}) {
    check(pass, 1, 0, "-copy-");
    check(pass, 8, 0, "direct");
  }
  check(ConvPass::forward, 8, 2, "");  // the direct kernel must decline rows so far apart
}

}  // namespace
}  // namespace heddle::test
