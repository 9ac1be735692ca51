#include <fmt/core.h>

#include "einsum/expression.hpp"
#include "permute/shapes.hpp"
#include "request.hpp"
#include "values.hpp"

namespace heddle::profiler {
namespace {

void add_permute(const EinsumRequest& request, EinsumProblem& problem) {
  const Tensor& from = problem.operands.emplace_back(
      nullptr, request.dtype,
      std::vector<std::int64_t>(request.lengths.begin(), request.lengths.end()));
  permuted(from, request.order);
  for (int d = 0; d < from.rank; ++d) problem.expression += static_cast<char>('a' + d);
  problem.expression += "->";
  for (const int d : request.order) problem.expression += static_cast<char>('a' + d);
}

void add_operands(const EinsumRequest& request, EinsumProblem& problem) {
  problem.expression = request.expression;
  for (const planner::Labels& term : planner::input_terms(request.expression)) {
    std::vector<std::int64_t> extents;
    for (const planner::Label label : term) {
      const auto letter = static_cast<char>(label);
      if (letter == '.') throw Error("an ellipsis has no extents here: write its labels out");
      if (!request.extents.contains(letter))
        throw Error(fmt::format("--extents lacks the label {}", letter));
      extents.push_back(request.extents.at(letter));
    }
    problem.operands.emplace_back(nullptr, request.dtype, extents);
  }
  for (const auto& [letter, extent] : request.extents) {
    if (request.expression.find(letter) == std::string::npos)
      throw Error(fmt::format("--extents has the label {}, which the expression lacks", letter));
  }
}

}  // namespace

EinsumProblem shape_of(const EinsumRequest& request) {
  EinsumProblem problem;
  request.order.empty() ? add_operands(request, problem) : add_permute(request, problem);
  problem.out = einsum_result(problem.expression, problem.operands);
  problem.out.type = request.out_dtype.value_or(problem.out.type);
  return problem;
}

std::string to_string(const EinsumRequest& request) {
  std::string text = request.order.empty()
                         ? fmt::format("einsum \"{}\"", request.expression)
                         : fmt::format("permute --extents {} --order {}", joined(request.lengths),
                                       joined(request.order));
  for (const auto& [letter, extent] : request.extents)
    text += fmt::format("{}{}={}", letter == request.extents.begin()->first ? " --extents " : ",",
                        letter, extent);
  text += fmt::format(" --dtype {}", name_of(request.dtype));
  return request.out_dtype ? fmt::format("{} --out-dtype {}", text, name_of(*request.out_dtype))
                           : text;
}

}  // namespace heddle::profiler
