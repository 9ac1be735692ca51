#include "reference/einsum_trial.hpp"

#include <algorithm>

#include "einsum/expression.hpp"

namespace heddle::reference {
namespace {

/// One label, with its stride in each operand and then in the output.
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

}  // namespace

EinsumTrial::EinsumTrial(Device& device, EinsumProblem shape)
    : device_(&device), problem_(std::move(shape)), out_(device, problem_.out) {
  problem_.out.data = out_.data();
  for (Tensor& operand : problem_.operands)
    operand.data = operands_.emplace_back(device, operand).data();
}

std::vector<Expected> EinsumTrial::samples(const std::vector<Pattern>& patterns) const {
  planner::Expression expression =
      planner::parse_expression(problem_.expression, problem_.operands);
  expression.inputs.push_back(expression.output);
  const std::size_t operands = patterns.size();
  std::vector<Loop> kept, summed;
  for (const auto& [label, extent] : expression.extents) {
    Loop loop{extent, std::vector<std::int64_t>(operands + 1)};
    for (std::size_t i = 0; i <= operands; ++i) {
      const Tensor& tensor = i < operands ? problem_.operands[i] : problem_.out;
      for (int d = 0; d < tensor.rank; ++d)
        loop.strides[i] +=
            expression.inputs[i][d] == label ? stride_of(tensor, tensor.rank - 1 - d) : 0;
    }
    (std::ranges::count(expression.output, label) > 0 ? kept : summed).push_back(loop);
  }

  constexpr std::int64_t most_samples = 1 << 16, most_terms = 1 << 21;
  const std::int64_t elements = count_of(kept), terms = count_of(summed);
  const std::int64_t count =
      std::min({elements, most_samples, most_terms / std::max<std::int64_t>(terms, 1) + 2});
  GemmProblem types;
  types.a.type = problem_.operands[0].type;
  types.c.type = problem_.out.type;
  std::vector<Expected> result;
  for (std::int64_t sample = 0; sample < count; ++sample) {
    const auto drawn = static_cast<std::int64_t>(hash(7, sample) % elements);
    std::vector<std::int64_t> corner(operands + 1), offsets;
    advance(corner, kept,
            count == elements || sample == 0 ? sample
            : sample == 1                    ? elements - 1
                                             : drawn);
    long double sum = 0;
    double squares = 0;
    for (std::int64_t index = 0; index < terms; ++index) {
      advance(offsets = corner, summed, index);
      long double term = 1;
      for (std::size_t i = 0; i < operands; ++i) term *= patterns[i].at(offsets[i]);
      sum += term;
      squares += static_cast<double>(term * term);
    }
    const bool moves = operands == 1 && terms == 1,
               exact = moves || (patterns[0].data == Data::signs && terms <= 1 << 24);
    Expected& expected =
        result.emplace_back(expected_sum(types, {static_cast<double>(sum), squares, terms, exact}));
    expected.offset = expected.column = corner.back();
    if (moves && types.a.type == types.c.type) expected.tolerance = 0;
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
      out_.poison();
      run();
      device_->synchronize(nullptr);
      verdict = check_output(out_, problem_.out.type, samples(patterns));
      if (!verdict.correct()) break;
    }
    return verdict;
  });
}

}  // namespace heddle::reference
