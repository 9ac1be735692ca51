// Batches of tiny matrices, through the planner, on the emulator.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "heddle/core/number.hpp"
#include "heddle/gemm.hpp"
#include "reference/trial.hpp"

namespace heddle {
namespace {

using Extents = std::vector<std::int64_t>;

/// How one operand lies in memory, counted in elements.
struct Storage {
  bool transposed = false;
  int offset = 0;
  int line_padding = 0;
  int batch_padding = 0;
};

Tensor tensor_of(int slot, DataType type, Extents extents, const Storage& storage = {}) {
  const std::size_t rank = extents.size();
  if (storage.transposed) std::swap(extents[rank - 1], extents[rank - 2]);
  Extents strides(rank, 1);
  for (std::size_t i = rank - 1; i > 0; --i) {
    strides[i - 1] =
        strides[i] * extents[i] + (i == rank - 1 ? storage.line_padding : storage.batch_padding);
  }
  const Tensor tensor(reference::placeholder(slot, std::int64_t{storage.offset} * size_of(type)),
                      type, extents, strides);
  return storage.transposed ? tensor.transposed() : tensor;
}

GemmProblem batch_of(std::int64_t count, TileShape e, DataType type,
                     const std::array<Storage, 3>& storage = {}) {
  return {tensor_of(0, type, {count, e.m, e.k}, storage[0]),
          tensor_of(1, type, {count, e.k, e.n}, storage[1]),
          tensor_of(2, type, {count, e.m, e.n}, storage[2])};
}

/// The name of the cheapest tiny method, or nothing.
std::string tiny_choice(const GemmProblem& problem, const PlanOptions& options = {},
                        const std::string& target = "emu:sm_90a") {
  for (const Candidate& candidate : candidates(problem, options, device_for(target).info())) {
    if (candidate.choice.starts_with("tiny")) return candidate.choice;
  }
  return "";
}

Plan tiny_plan(const GemmProblem& problem, AtomKind atom, const std::string& target) {
  const std::string choice = tiny_choice(problem, {.atom = atom}, target);
  EXPECT_NE(choice, "");
  return plan(problem, {.atom = atom, .choice = choice}, device_for(target));
}

void expect_correct(const GemmProblem& shape, const std::string& target,
                    AtomKind atom = AtomKind::automatic) {
  reference::Trial trial(device_for(target), shape);
  const Plan planned = tiny_plan(trial.problem(), atom, target);
  const reference::Verdict verdict = trial.verify(planned);
  EXPECT_TRUE(verdict.correct()) << target << ", " << planned.choice() << ", " << to_string(shape.a)
                                 << " times " << to_string(shape.b) << ": " << verdict.fault;
}

GemmProblem random_problem(std::mt19937& random, DataType type) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto extent = [&] { return below(2) == 0 ? 1 + below(35) : 4 << below(4); };
  const auto storage = [&] {
    return Storage{.transposed = below(2) == 0,
                   .offset = below(3) == 0 ? below(8) : 0,
                   .line_padding = below(4) == 0 ? 1 << below(4) : 0,
                   .batch_padding = below(4) == 0 ? 1 << below(4) : 0};
  };
  const int count = 256 + below(100);
  GemmProblem problem =
      batch_of(count, {extent(), extent(), extent()}, type, {storage(), storage(), storage()});
  if (below(3) == 0)
    problem.c =
        tensor_of(2, DataType::f32, {count, problem.c.extents[1], problem.c.extents[2]}, storage());
  return problem;
}

TEST(TinyGemm, RandomShapesAndStoragesAreCorrectWithEveryAtom) {
  struct Case {
    const char* target;
    AtomKind atom;
    DataType type;
  };
  std::mt19937 random(1);
  for (const auto& [target, atom, type] : {Case{"emu:sm_90a", AtomKind::mma, DataType::f16},
                                           Case{"emu:sm_90a", AtomKind::dlops, DataType::bf16},
                                           Case{"emu:sm_90a", AtomKind::dlops, DataType::f32},
                                           Case{"emu:sm_75", AtomKind::mma, DataType::f16},
                                           Case{"emu:gfx90a", AtomKind::mfma, DataType::f16},
                                           Case{"emu:gfx942", AtomKind::mfma, DataType::bf16},
                                           Case{"emu:gfx942", AtomKind::dlops, DataType::f32},
                                           Case{"emu:gfx1100", AtomKind::wmma, DataType::f16},
                                           Case{"emu:gfx1201", AtomKind::wmma, DataType::bf16}}) {
    expect_correct(random_problem(random, type), target, atom);
  }
}

TEST(TinyGemm, DenseArraysMayStartAndEndWithinAVector) {
  expect_correct(batch_of(301, {5, 7, 3}, DataType::f16,
                          {Storage{.offset = 1}, Storage{.offset = 7}, Storage{.offset = 3}}),
                 "emu:sm_90a");
}

TEST(TinyGemm, BroadcastsOverThreeBatchDimensionsWithTheWholeEpilogue) {
  constexpr DataType type = DataType::bf16;
  expect_correct({tensor_of(0, type, {7, 1, 9, 12, 20}),
                  tensor_of(1, type, {1, 5, 9, 20, 18}, {.transposed = true}),
                  tensor_of(2, DataType::f32, {7, 5, 9, 12, 18}),
                  {.alpha = 0.5F,
                   .beta = 2,
                   .bias = Tensor(reference::placeholder(3, 0), type, {18}),
                   .row_bias = Tensor(reference::placeholder(4, 0), DataType::f32, {12}),
                   .residual = tensor_of(5, type, {5, 1, 12, 18}),
                   .activation = Activation::relu}},
                 "emu:sm_90a", AtomKind::mma);
}

TEST(TinyGemm, ServesABatchThatSharesB) {
  constexpr DataType type = DataType::f32;
  expect_correct({tensor_of(0, type, {3301, 5, 3}), tensor_of(1, type, {3, 7}),
                  tensor_of(2, type, {3301, 5, 7})},
                 "emu:sm_90a");
}

TEST(TinyGemm, ANanStaysInItsOwnMatrix) {
  constexpr int count = 256, side = 5, size = side * side;
  // Every other matrix is all NaN, and the rest are all ones.
  std::vector<f16> inputs(std::size_t{count} * size);
  for (int i = 0; i < count * size; ++i)
    inputs[i] = f16(i / size % 2 == 0 ? 1 : std::numeric_limits<float>::quiet_NaN());
  Device& device = device_for("emu:sm_90a");
  std::vector<float> results(inputs.size());
  const Buffer in(device, inputs.size() * sizeof(f16)), out(device, results.size() * sizeof(float));
  device.copy(in.data(), inputs.data(), inputs.size() * sizeof(f16));
  const Tensor operand(in.data(), DataType::f16, {count, side, side});
  tiny_plan({operand, operand, Tensor(out.data(), DataType::f32, {count, side, side})},
            AtomKind::mma, "emu:sm_90a")
      .run();
  device.copy(results.data(), out.data(), results.size() * sizeof(float));
  for (int i = 0; i < count * size; ++i)
    ASSERT_TRUE(i / size % 2 == 0 ? results[i] == side : std::isnan(results[i])) << i;
}

// A tuning file's entry outlives a change of the cost model.
TEST(TinyGemm, OpensEveryLayoutByName) {
  const GemmProblem problem = batch_of(1000, {12, 32, 4}, DataType::bf16);
  const DeviceInfo& device = device_for("emu:sm_90a").info();
  for (const char* choice : {"tiny-dlops-4x4-t128-p10", "tiny-dlops-1x1-t128-p10"})
    EXPECT_EQ(launches(problem, {.choice = choice}, device).size(), 1) << choice;
}

TEST(TinyGemm, IsOfferedOnlyWhereItFitsAndIsAllowed) {
  const GemmProblem problem = batch_of(60000, {8, 8, 8}, DataType::f16);
  EXPECT_EQ(candidates(problem, {}, device_for("emu:sm_90a").info()).front().choice,
            tiny_choice(problem));
  EXPECT_EQ(tiny_choice(problem, {.tile = TileShape{64, 64, 32}}), "");
  EXPECT_EQ(tiny_choice(problem, {.atom = AtomKind::wgmma}), "");
  EXPECT_EQ(tiny_choice(batch_of(10, {8, 8, 8}, DataType::f16)), "");
  EXPECT_EQ(tiny_choice(batch_of(1000, {8, 8, 0}, DataType::f16)), "");
  EXPECT_EQ(tiny_choice(batch_of(1000, {256, 256, 256}, DataType::f16)), "");
}

}  // namespace
}  // namespace heddle
