#include "einsum/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "heddle/arch/error.hpp"

namespace heddle::planner {
namespace {

constexpr Label ellipsis = '.';
constexpr std::size_t longest_text = 4096;

[[noreturn]] void refuse(std::string_view text, const std::string& why) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  throw Error(fmt::format("in \"{}\", {}", shown, why));
}

std::string words_for(Label label) {
  return label < 0 ? fmt::format("dimension {} of the ellipsis", label)
                   : fmt::format("the label {}", static_cast<char>(label));
}

struct Terms {
  std::vector<Labels> inputs{{}};
  std::optional<Labels> output{};
};

Terms read_terms(std::string_view text) {
  if (text.size() > longest_text)
    throw Error(fmt::format("an expression has at most {} characters", longest_text));
  Terms terms;
  for (std::size_t i = 0; i < text.size(); ++i) {
    Labels& term = terms.output ? *terms.output : terms.inputs.back();
    const char c = text[i];
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      term.push_back(c);
    } else if (text.substr(i, 3) == "..." && std::ranges::count(term, ellipsis) == 0) {
      term.push_back(ellipsis);
      i += 2;
    } else if (text.substr(i, 2) == "->" && !terms.output) {
      terms.output.emplace();
      ++i;
    } else if (c == ',' && !terms.output) {
      terms.inputs.emplace_back();
    } else if (c != ' ') {
      refuse(text, fmt::format("character {} is out of place: terms have letters and one ellipsis "
                               "at most, with commas between them and -> before the output",
                               i + 1));
    }
  }
  return terms;
}

Labels expanded(const Labels& term, int under_ellipsis) {
  Labels labels;
  for (const Label label : term) {
    for (int i = -under_ellipsis; label == ellipsis && i < 0; ++i) labels.push_back(i);
    if (label != ellipsis) labels.push_back(label);
  }
  return labels;
}

void add_extents(std::string_view text, const Labels& labels, const Tensor& operand,
                 std::size_t number, std::map<Label, i64>& extents) {
  for (int d = 0; d < operand.rank; ++d) {
    const i64 extent = operand.extents.at(d),
              first = operand.extents.at(std::ranges::find(labels, labels[d]) - labels.begin());
    if (first != extent)
      refuse(text, fmt::format("{} has the extents {} and {} in operand {}", words_for(labels[d]),
                               first, extent, number));
    i64& known = extents.try_emplace(labels[d], extent).first->second;
    if (known != extent && known != 1 && extent != 1)
      refuse(text, fmt::format("{} has the extent {} in operand {}, but {} before it",
                               words_for(labels[d]), extent, number, known));
    if (known == 1) known = extent;
  }
}

}  // namespace

std::vector<Labels> input_terms(std::string_view text) { return read_terms(text).inputs; }

Expression parse_expression(std::string_view text, std::span<const Tensor> operands) {
  Terms terms = read_terms(text);
  if (terms.inputs.size() != operands.size())
    refuse(text, fmt::format("there are {} terms, but {} operands", terms.inputs.size(),
                             operands.size()));
  Expression result;
  std::map<Label, int> uses;
  int unlabelled = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Labels& term = terms.inputs[i];
    const auto open = static_cast<int>(std::ranges::count(term, ellipsis)),
               letters = static_cast<int>(term.size()) - open;
    if (open == 0 ? operands[i].rank != letters : operands[i].rank < letters)
      refuse(text, fmt::format("operand {} has {} labels, but is {}", i, letters,
                               to_string(operands[i])));
    unlabelled = std::max(unlabelled, operands[i].rank - letters);
    add_extents(text, result.inputs.emplace_back(expanded(term, operands[i].rank - letters)),
                operands[i], i, result.extents);
    for (const Label label : term) ++uses[label];
  }
  Labels output = terms.output.value_or(Labels{ellipsis});
  for (const auto& [label, count] : uses) {
    if (!terms.output && count == 1 && label != ellipsis) output.push_back(label);
  }
  if (unlabelled > 0 && std::ranges::count(output, ellipsis) == 0)
    refuse(text, "the output needs an ellipsis, as an operand has dimensions under one");
  result.output = expanded(output, unlabelled);
  for (const Label label : result.output) {
    if (!result.extents.contains(label))
      refuse(text, fmt::format("{} of the output is in no operand", words_for(label)));
    if (std::ranges::count(result.output, label) > 1)
      refuse(text, fmt::format("{} is in the output twice", words_for(label)));
  }
  if (result.output.size() > Tensor::max_rank)
    refuse(text, fmt::format("the output has {} dimensions; the limit is {}", result.output.size(),
                             Tensor::max_rank));
  return result;
}

}  // namespace heddle::planner
