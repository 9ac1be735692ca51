#include "heddle/einsum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "einsum/contraction.hpp"
#include "einsum/plans.hpp"
#include "heddle/kernel/gemm_config.hpp"
#include "planner/format_check.hpp"
#include "planner/problem_check.hpp"
#include "planner/recent_plans.hpp"
#include "types/extents.hpp"

namespace heddle {
namespace planner {
namespace {

static_assert(EinsumProblem::max_operands + 1 == tensor_slots);

constexpr std::array term_slots = {Slot::scale, Slot::bias, Slot::residual};

std::array<const Tensor*, 3> terms_of(const EinsumProblem& problem) {
  return {&problem.scale, &problem.bias, &problem.residual};
}

bool has_terms(const EinsumProblem& problem) {
  return std::ranges::any_of(terms_of(problem), &Tensor::present);
}

bool only_moves(const Expression& expression) {
  return expression.inputs.size() == 1 && expression.output.size() == expression.extents.size();
}

void check_summable(DataType type) {
  if (is_fp8(type) || type == DataType::u4 || !multiplies(type, type))
    throw Error(fmt::format("einsum sums f16, bf16, f32, f64, i8 and u8, not {}", name_of(type)));
}

Expression checked_expression(std::string_view text, std::span<const Tensor> operands) {
  if (operands.size() > EinsumProblem::max_operands)
    throw Error(fmt::format("an einsum has at most {} operands, not {}",
                            EinsumProblem::max_operands, operands.size()));
  for (std::size_t i = 0; i < operands.size(); ++i) {
    check_layout(operands[i], fmt::format("operand {}", i).c_str());
    if (operands[i].type != operands[0].type)
      throw Error(fmt::format("operand 0 is {}, but operand {} is {}", name_of(operands[0].type), i,
                              name_of(operands[i].type)));
  }
  Expression expression = parse_expression(text, operands);
  const DataType type = operands[0].type;
  if (!only_moves(expression)) check_summable(type);
  check_copyable(type);
  return expression;
}

Tensor result_of(const Expression& expression, DataType input) {
  std::vector<i64> extents;
  for (const Label label : expression.output) extents.push_back(expression.extents.at(label));
  return {nullptr, only_moves(expression) ? input : product_type(input), extents};
}

/// A repeated label takes the diagonal.
Labelled labelled(const Tensor& tensor, const Labels& labels, Slot slot) {
  Labelled result{{{slot}, tensor.type, alignment_of(tensor.data)}};
  for (int d = 0; d < tensor.rank; ++d) {
    if (tensor.extents.at(d) != 1) result.strides[labels[d]] += tensor.strides.at(d);
  }
  return result;
}

/// Takes the operands down to two. What lies between the steps is f32, or f64 for f64 and for
/// integers.
class Network {
 public:
  Network(Steps& steps, std::vector<Labelled> operands, Labelled out)
      : steps_(steps), operands_(std::move(operands)), out_(std::move(out)) {}

  void lower(const Finish& finish) {
    for (std::size_t i = 0; i < operands_.size() && operands_.size() > 1; ++i) {
      if (kept({i}).size() < operands_[i].strides.size())
        operands_[i] = partial(operands_[i], ones_for(i), kept({i}));
    }
    if (operands_.size() == 1) operands_.push_back(ones_for(0));
    while (operands_.size() > 2) {
      const auto [first, second] = cheapest_pair();
      operands_[first] = partial(operands_[first], operands_[second], kept({first, second}));
      operands_.erase(operands_.begin() + static_cast<std::ptrdiff_t>(second));
    }
    contract(steps_, operands_[0], operands_[1], out_, common_type(operands_[0], operands_[1]),
             finish);
  }

 private:
  /// The labels of these operands that another, or the output, still needs.
  Labels kept(const std::set<std::size_t>& chosen) const {
    Labels labels;
    for (const std::size_t i : chosen) {
      for (const Label label : operands_[i].labels()) {
        bool needed = out_.has(label);
        for (std::size_t other = 0; other < operands_.size(); ++other)
          needed = needed || (!chosen.contains(other) && operands_[other].has(label));
        if (needed && std::ranges::count(labels, label) == 0) labels.push_back(label);
      }
    }
    return labels;
  }

  /// To sum over the labels that the operand alone has.
  Labelled ones_for(std::size_t i) {
    Labels lone = operands_[i].labels();
    for (const Label label : kept({i})) std::erase(lone, label);
    return steps_.ones(operands_[i].placed.type, lone);
  }

  static DataType common_type(const Labelled& a, const Labelled& b) {
    return std::ranges::max(a.placed.type, b.placed.type, {}, bits_in);
  }

  Labelled partial(const Labelled& a, const Labelled& b, const Labels& labels) {
    DataType type = common_type(a, b);
    constexpr i64 longest_sum_of_bytes = 1 << 15;  // that 32 bits hold
    Labels summed = a.labels();
    for (const Label label : labels) std::erase(summed, label);
    if (is_byte(type) && steps_.extent(summed) > longest_sum_of_bytes) type = DataType::f64;
    const Labelled result = steps_.allocated(
        steps_.layout(sum_of(type) == DataType::f32 ? DataType::f32 : DataType::f64, labels));
    contract(steps_, a, b, result, type);
    return result;
  }

  /// Greedily: by the products, and by the elements of the result, which cost as much as many
  /// products. Outer products come last, since they make the later steps larger.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    const auto size = [&](const auto& labels) {
      double product = 1;
      for (const Label label : labels) product *= static_cast<double>(steps_.extent(label));
      return product;
    };
    std::pair<std::size_t, std::size_t> best{0, 1};
    std::pair least(true, std::numeric_limits<double>::infinity());
    for (std::size_t second = 1; second < operands_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        Labelled both = operands_[first];
        both.strides.insert(operands_[second].strides.begin(), operands_[second].strides.end());
        const bool outer = both.strides.size() ==
                           operands_[first].strides.size() + operands_[second].strides.size();
        const std::pair cost(outer, size(both.labels()) + 100 * size(kept({first, second})));
        if (cost < least) least = cost, best = {first, second};
      }
    }
    return best;
  }

  Steps& steps_;
  std::vector<Labelled> operands_;
  Labelled out_;
};

void check_output(const EinsumProblem& problem, const Expression& expression) {
  const Tensor& out = problem.out;
  const DataType input = problem.operands[0].type;
  check_layout(out, "the output");
  const Tensor result = result_of(expression, input);
  if (!std::ranges::equal(extents_of(out), extents_of(result)))
    throw Error(fmt::format("the output is {}, but the expression gives {}", to_string(out),
                            to_string(result)));
  const bool has_epilogue =
      problem.beta != 0 || problem.activation != Activation::none || has_terms(problem);
  check_copyable(out.type);
  if (has_epilogue) check_summable(input);
  if ((!only_moves(expression) || has_epilogue) && !holds_product(out.type, input))
    throw Error(fmt::format("the output is {}, but for {} operands it must be {}",
                            name_of(out.type), name_of(input), output_types(input)));
  if (out.type == DataType::i32 && !only_moves(expression) && (has_epilogue || problem.alpha != 1))
    throw Error("an output of i32 holds the exact sums, and takes no epilogue");
  check_no_self_overlap(out, "the output");
  check_vector(problem.scale, "the scale", from_end(out, 1), true);
  check_vector(problem.bias, "the bias", from_end(out, 1));
  check_residual(problem.residual, out);
  if (has_terms(problem))
    check_types({problem.operands[0],
                 problem.operands[0],
                 out,
                 {.scale = problem.scale, .bias = problem.bias, .residual = problem.residual}});
}

/// A term has the output's last labels.
std::optional<Labelled> term_of(const Tensor& term, const Labels& output, Slot slot) {
  if (!term.present()) return std::nullopt;
  Labels labels = output;
  labels.insert(labels.begin(), term.rank, Label{});
  return labelled(term, {labels.end() - term.rank, labels.end()}, slot);
}

}  // namespace

Decision decide(const EinsumProblem& problem, const DeviceInfo& device) {
  const Expression expression = checked_expression(problem.expression, problem.operands);
  check_output(problem, expression);
  if (footprint_of(problem.out).empty()) return {empty_choice, {}};

  Steps steps(expression.extents, device);
  std::vector<Labelled> operands;
  operands.reserve(problem.operands.size());
  const auto tensors = slots_of(problem);
  for (const Tensor& operand : problem.operands) {
    const auto slot = static_cast<Slot>(std::ranges::find(tensors, &operand) - tensors.begin());
    operands.push_back(labelled(operand, expression.inputs[operands.size()], slot));
  }
  const Labelled out = labelled(problem.out, expression.output, Slot::c);
  const Finish finish{
      {.alpha = problem.alpha, .beta = problem.beta, .activation = problem.activation},
      term_of(problem.scale, expression.output, Slot::scale),
      term_of(problem.bias, expression.output, Slot::bias),
      term_of(problem.residual, expression.output, Slot::residual)};
  if (const auto empty =
          std::ranges::find(expression.extents, 0, &std::pair<const Label, i64>::second);
      empty != expression.extents.end()) {
    const Labelled nothing{operands[0].placed, {{empty->first, 1}}};
    contract(steps, nothing, nothing, out, nothing.placed.type, finish);
  } else if (operands.size() == 1 && operands[0].strides.size() == out.strides.size() &&
             problem.beta == 0 && problem.activation == Activation::none && !has_terms(problem)) {
    steps.copy(operands[0], out, problem.alpha);
  } else {
    Network(steps, std::move(operands), out).lower(finish);
  }
  return steps.finish();
}

BySlot<const Tensor*> slots_of(const EinsumProblem& problem) {
  BySlot<const Tensor*> tensors{};
  tensors[Slot::c] = &problem.out;
  for (std::size_t i = 0; i < term_slots.size(); ++i) {
    if (const Tensor* term = terms_of(problem).at(i); term->present())
      tensors[term_slots.at(i)] = term;
  }
  for (const Tensor& operand : problem.operands) {
    auto* const free = std::ranges::find(tensors, nullptr);
    if (free == tensors.end())
      throw Error(fmt::format(
          "an einsum has at most {} operands{}, but has {}", EinsumProblem::max_operands,
          has_terms(problem) ? ", less one for each tensor of its epilogue" : "",
          problem.operands.size()));
    *free = &operand;
  }
  return tensors;
}

const Plan& recent_plan(const EinsumProblem& problem, Device& device) {
  const std::string what =
      "einsum" +
      key_of(problem.operands.size(), problem.scale.present(), problem.bias.present(),
             problem.alpha == 1, problem.beta == 0, problem.activation) +
      problem.expression;
  return recent_plan(what, slots_of(problem), device, [&] { return plan_einsum(problem, device); });
}

}  // namespace planner

Tensor einsum_result(std::string_view expression, std::span<const Tensor> operands) {
  const planner::Expression parsed = planner::checked_expression(expression, operands);
  return planner::result_of(parsed, operands[0].type);
}

Plan plan_einsum(const EinsumProblem& problem, Device& device) {
  planner::Decision decision = planner::decide(problem, device.info());
  const auto tensors = planner::slots_of(problem);
  return planner::plan_of(std::move(decision), planner::PointerCheck(tensors, problem.operands),
                          tensors, {problem.alpha, problem.beta}, device);
}

void einsum(const EinsumProblem& problem, Stream stream, Device& device) {
  planner::run_call(planner::recent_plan(problem, device), planner::slots_of(problem),
                    {problem.alpha, problem.beta}, nullptr, stream);
}

}  // namespace heddle
