// A call must never be given the plan of an earlier one that differs in anything but its pointers
// and scales. The outputs are empty, so nothing is compiled.
#include "planner/recent_plans.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <set>

#include "conv/plans.hpp"
#include "einsum/plans.hpp"
#include "reference/scratch.hpp"

namespace heddle::test {
namespace {

Tensor shaped(std::initializer_list<i64> extents, DataType type = DataType::f16) {
  return {reference::placeholder(0, 0), type, extents};
}
GemmProblem product_of(DataType type) {
  return {shaped({0, 8}, type), shaped({8, 8}, type), shaped({0, 8}, product_type(type))};
}
/// Its stride is so long that small changes to the axis leave the output's extents as they are.
ConvProblem layer_of(DataType type) {
  return {shaped({0, 8, 7}, type),
          shaped({8, 8, 2}, type),
          shaped({0, 8, 2}, type),
          {.axes = {{4, 0, 0}}}};
}

const Plan& recent(const GemmProblem& p) {
  return planner::recent_plan(p.a, p.b, p.c, p.options, default_device());
}
template <class Problem>
const Plan& recent(const Problem& problem) {
  return planner::recent_plan(problem, default_device());
}

template <class Problem>
void expect_a_plan_for_each(const Problem& first,
                            const std::vector<std::function<void(Problem&)>>& changes) {
  std::set<const void*> plans = {&recent(first).state()};
  for (const auto& change : changes) {
    Problem problem = first;
    change(problem);
    ASSERT_TRUE(plans.insert(&recent(problem).state()).second) << "change " << plans.size();
  }
  EXPECT_TRUE(plans.contains(&recent(first).state()));
}

constexpr const char* functor = R"(struct Functor {
  HEDDLE_DEVICE float operator()(float value, heddle::Position) const { return value; }};)";

TEST(RecentPlans, OfGemmsDifferInEachOption) {
  using P = GemmProblem;
  expect_a_plan_for_each<P>(
      product_of(DataType::f16),
      {[](P& p) { p.b.strides[0] = 16; }, [](P& p) { p.b.data = static_cast<char*>(p.b.data) + 2; },
       [](P& p) { p.a.extents[1] = p.b.extents[0] = 4; }, [](P& p) { p.c.type = DataType::f32; },
       [](P& p) { p.options.alpha = 2; }, [](P& p) { p.options.beta = 1; },
       [](P& p) { p.options.scale = shaped({8}); }, [](P& p) { p.options.bias = shaped({8}); },
       [](P& p) { p.options.residual = shaped({8}); },
       [](P& p) { p.options.activation = Activation::relu; },
       [](P& p) { p.options.functor = functor; }, [](P& p) { p.options.f16_sums = true; },
       [](P& p) { p.options.flush_subnormals = true; }});
  expect_a_plan_for_each<P>(product_of(DataType::f32), {[](P& p) { p.options.tf32 = true; }});
  expect_a_plan_for_each<P>(product_of(DataType::e4m3),
                            {[](P& p) { p.options.fast_fp8_sums = true; }});
}

TEST(RecentPlans, OfConvolutionsDifferInEachOption) {
  using P = ConvProblem;
  expect_a_plan_for_each<P>(
      layer_of(DataType::f16),
      {[](P& p) { p.pass = ConvPass::backward_data; }, [](P& p) { p.options.axes[0].stride = 3; },
       [](P& p) { p.options.axes[0].before = 1; }, [](P& p) { p.options.axes[0].after = 1; },
       [](P& p) { p.options.axes[0].dilation = 2; }, [](P& p) { p.options.alpha = 2; },
       [](P& p) { p.options.beta = 1; }, [](P& p) { p.options.scale = shaped({8}); },
       [](P& p) { p.options.bias = shaped({8}); }, [](P& p) { p.options.residual = p.y; },
       [](P& p) { p.options.activation = Activation::relu; },
       [](P& p) { p.options.functor = functor; }, [](P& p) { p.options.flush_subnormals = true; }});
  expect_a_plan_for_each<P>(layer_of(DataType::f32), {[](P& p) { p.options.tf32 = true; }});
}

TEST(RecentPlans, OfEinsumsDifferInEachOption) {
  using P = EinsumProblem;
  expect_a_plan_for_each<P>(
      {"ik,kj->ij", {shaped({0, 8}), shaped({8, 8})}, shaped({0, 8})},
      {[](P& p) { p.expression = "ik,jk->ij"; }, [](P& p) { p.alpha = 2; },
       [](P& p) { p.beta = 1; }, [](P& p) { p.activation = Activation::relu; },
       [](P& p) { p.scale = shaped({8}); }, [](P& p) { p.bias = shaped({8}); },
       [](P& p) { p.residual = shaped({8}); }});
}

}  // namespace
}  // namespace heddle::test
