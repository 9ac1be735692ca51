// An expression, then a line for each operand with a digit for each extent.
#include <algorithm>
#include <set>
#include <sstream>

#include "einsum/expression.hpp"
#include "fuzz.hpp"

using namespace heddle;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream lines(fuzz::text_of(data, size));
  std::string text;
  std::getline(lines, text);
  std::vector<Tensor> operands;
  const auto expression = fuzz::unless_refused([&] {
    for (std::string line; std::getline(lines, line);) {
      std::vector<i64> extents;
      for (const char digit : line) extents.push_back(digit & 15);
      operands.emplace_back(nullptr, DataType::f16, extents);
    }
    return planner::parse_expression(text, operands);
  });
  if (!expression) return 0;

  std::set<planner::Label> labels;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const planner::Labels& term = expression->inputs.at(i);
    fuzz::require(std::ssize(term) == operands[i].rank, "each dimension has a label");
    for (int d = 0; d < operands[i].rank; ++d) {
      const i64 extent = operands[i].extents.at(d);
      fuzz::require(extent == 1 || extent == expression->extents.at(term[d]),
                    "only a 1 broadcasts");
      labels.insert(term[d]);
    }
  }
  for (const planner::Label label : expression->output)
    fuzz::require(labels.erase(label) == 1, "the output has labels of the operands, each once");
  std::erase(text, ' ');
  fuzz::require(planner::parse_expression(text, operands).output == expression->output,
                "spaces mean nothing");
  return 0;
}
