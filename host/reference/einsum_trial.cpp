#include "reference/einsum_trial.hpp"

#include <algorithm>

#include "einsum/expression.hpp"
#include "planner/problem_check.hpp"

namespace heddle::reference {
namespace {

/// One label, with its stride in each operand, in the output and in the residual, and then a 1
/// if it is the one that the scale and the bias follow.
struct Loop {
  std::int64_t extent;
  std::vector<std::int64_t> strides;
};

std::int64_t count_of(const std::vector<Loop>& loops) {
  std::int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.extent;
  return count;
}

void advance(std::vector<std::int64_t>& offsets, const std::vector<Loop>& loops,
             std::int64_t index) {
  for (const Loop& loop : loops) {
    for (std::size_t i = 0; i < offsets.size(); ++i)
      offsets[i] += index % loop.extent * loop.strides[i];
    index /= loop.extent;
  }
}

template <class Problem>
auto output_and_terms(Problem& problem) {
  return std::array{std::pair(Slot::c, &problem.out), std::pair(Slot::scale, &problem.scale),
                    std::pair(Slot::bias, &problem.bias),
                    std::pair(Slot::residual, &problem.residual)};
}

/// The tensor's dimensions have the last of the labels.
std::int64_t stride_along(planner::Label label, const Tensor& tensor,
                          const planner::Labels& labels) {
  std::int64_t stride = 0;
  for (int place = 0; place < tensor.rank; ++place)
    stride += labels[labels.size() - 1 - place] == label ? stride_of(tensor, place) : 0;
  return stride;
}

}  // namespace

EinsumTrial::EinsumTrial(Device& device, EinsumProblem shape, int thinning)
    : device_(&device), thinning_(thinning), problem_(std::move(shape)) {
  for (const auto& [slot, tensor] : output_and_terms(problem_)) {
    if (slot == Slot::c || tensor->present())
      tensor->data = (others_[slot] = Scratch(device, *tensor)).data();
  }
  for (Tensor& operand : problem_.operands)
    operand.data = operands_.emplace_back(device, operand).data();
}

std::vector<Expected> EinsumTrial::samples(const std::vector<Pattern>& patterns,
                                           const Patterns& epilogue) const {
  const planner::Expression expression =
      planner::parse_expression(problem_.expression, problem_.operands);
  const planner::Labels& output = expression.output;
  const std::size_t operands = patterns.size();
  std::vector<Loop> kept, summed;
  for (const auto& [label, extent] : expression.extents) {
    Loop loop{extent, {}};
    for (std::size_t i = 0; i < operands; ++i)
      loop.strides.push_back(stride_along(label, problem_.operands[i], expression.inputs[i]));
    loop.strides.insert(loop.strides.end(), {stride_along(label, problem_.out, output),
                                             stride_along(label, problem_.residual, output),
                                             !output.empty() && label == output.back() ? 1 : 0});
    (std::ranges::count(output, label) > 0 ? kept : summed).push_back(loop);
  }

  // The sums are those of a GEMM whose offsets are given.
  GemmProblem gemm{{},
                   {},
                   {},
                   {.alpha = problem_.alpha,
                    .beta = problem_.beta,
                    .scale = problem_.scale,
                    .bias = problem_.bias,
                    .activation = problem_.activation}};
  gemm.a.type = problem_.operands[0].type;
  gemm.c.type = problem_.out.type;
  if (problem_.residual.present()) gemm.options.residual = Tensor(nullptr, gemm.c.type, {1});
  const std::int64_t terms = count_of(summed);
  const bool moves = operands == 1 && terms == 1,
             exact = moves || (patterns[0].data == Data::signs && terms <= 1 << 24);
  std::vector<Expected> result;
  std::vector<std::int64_t> corner, offsets;
  for (const std::int64_t element :
       sampled_elements(count_of(kept), terms, patterns[0].data, thinning_)) {
    corner.assign(operands + 3, 0);
    advance(corner, kept, element);
    long double sum = 0;
    double squares = 0;
    for (std::int64_t index = 0; index < terms; ++index) {
      advance(offsets = corner, summed, index);
      long double term = 1;
      for (std::size_t i = 0; i < operands; ++i) term *= patterns[i].at(offsets[i]);
      sum += term;
      squares += static_cast<double>(term * term);
    }
    Product product{};
    product.offsets[Slot::c] = corner[operands];
    product.offsets[Slot::residual] = corner[operands + 1];
    Expected& expected = result.emplace_back(expected_sum(
        gemm, {static_cast<double>(sum), squares, terms, exact}, epilogue, product, corner.back()));
    expected.column = expected.offset;
    if (moves && gemm.a.type == gemm.c.type && !planner::has_epilogue(gemm.options))
      expected.tolerance = 0;
  }
  return result;
}

Verdict EinsumTrial::verify(const Plan& plan) {
  return with_guarded_workspace(plan, *device_, [&](const std::function<void()>& run) {
    Verdict verdict;
    for (const Data data : {Data::signs, Data::random}) {
      std::vector<Pattern> patterns;
      for (const Scratch& operand : operands_)
        operand.fill(patterns.emplace_back(operand.pattern(data, hash(3, std::ssize(patterns)))));
      others_[Slot::c].poison();
      Patterns epilogue;
      for (const auto& [slot, tensor] : output_and_terms(problem_)) {
        epilogue[slot] = others_[slot].pattern(Data::random, hash(5, static_cast<int>(slot)));
        if (slot == Slot::c ? problem_.beta != 0 : tensor->present())
          others_[slot].fill(epilogue[slot]);
      }
      run();
      device_->synchronize(nullptr);
      verdict = check_output(others_[Slot::c], problem_.out.type, samples(patterns, epilogue));
      if (!verdict.correct()) break;
    }
    return verdict;
  });
}

}  // namespace heddle::reference
