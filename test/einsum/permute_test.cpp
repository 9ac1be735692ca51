// Permutes of seeded shapes and strides, and contractions that need them, on each target.
#include <gtest/gtest.h>

#include "einsum/random_einsum.hpp"
#include "gemm/devices.hpp"
#include "reference/einsum_trial.hpp"

namespace heddle::test {
namespace {

void verify(Device& device, const EinsumProblem& shape) {
  reference::EinsumTrial trial(device, shape);
  const Plan plan = plan_einsum(trial.problem(), device);
  const reference::Verdict verdict = trial.verify(plan);
  EXPECT_TRUE(verdict.correct()) << verdict.fault << ", in " << shape.expression << " of "
                                 << to_string(shape.operands[0]) << " by " << plan.choice();
}

TEST(Permute, AnyShapeAndStrides) {
  Random random("permute");
  using enum DataType;
  for (int i = 0; i < cases(60); ++i) {
    const DataType type = std::array{i8, f16, f32}.at(i % 3);
    verify(default_device(), random_permute(type, type, has_gpu() ? 1 << 23 : 1 << 16, random));
  }
  verify(default_device(), random_permute(f32, bf16, 1 << 14, random));
  verify(default_device(), random_permute(i8, f64, 1 << 14, random));
}

TEST(Permute, BytesTurnInWordsWithEdgesOnBothSides) {
  const EinsumProblem shape{"abc->acb",
                            {{nullptr, DataType::i8, {2, 208, 1204}}},
                            {nullptr, DataType::i8, {2, 1204, 208}}};
  EXPECT_TRUE(plan_einsum(shape).choice().ends_with("-4x4"));
  verify(default_device(), shape);
}

Plan plan_of_packed(const std::string& expression,
                    std::initializer_list<std::initializer_list<i64>> shapes) {
  EinsumProblem problem{expression, {}, {}};
  for (const auto& extents : shapes) problem.operands.emplace_back(nullptr, DataType::f16, extents);
  problem.out = einsum_result(expression, problem.operands);
  return plan_einsum(problem);
}

TEST(Einsum, CopiesNothingThatLiesWell) {
  EXPECT_EQ(plan_of_packed("ij,jk->ik", {{4'000'000, 64}, {64, 16}}).workspace_bytes(), 0U);
  EXPECT_EQ(plan_of_packed("ij,ij->ij", {{512, 512}, {512, 512}}).workspace_bytes(), 0U);
}

TEST(Einsum, FormsNoOuterProductOfSmallOperands) {
  // That would be 128^4 numbers.
  EXPECT_LT(
      plan_of_packed("ia,jb,zab->zij", {{128, 128}, {128, 128}, {100, 128, 128}}).workspace_bytes(),
      1U << 27);
}

class OnEachTarget : public testing::TestWithParam<Device*> {};

TEST_P(OnEachTarget, AContractionWithAPermute) {
  const auto tensor = [](std::initializer_list<i64> extents) {
    return Tensor(nullptr, DataType::f16, extents);
  };
  verify(*GetParam(),
         {"cad,dcb->ba", {tensor({8, 24, 16}), tensor({16, 8, 40})}, tensor({40, 24})});
}

INSTANTIATE_TEST_SUITE_P(Einsum, OnEachTarget, testing::ValuesIn(tested_devices()),
                         [](const auto& test) { return label_of(*test.param); });

}  // namespace
}  // namespace heddle::test
