// Draws permutes and contractions. Their pointers say only how they are aligned.
#pragma once

#include <numeric>

#include "heddle/einsum.hpp"
#include "reference/scratch.hpp"
#include "support/layouts.hpp"
#include "support/random.hpp"

namespace heddle::test {

inline std::string describe(const EinsumProblem& problem) {
  std::string text = problem.expression + ", " + epilogue_of(problem);
  for (const Tensor& operand : problem.operands) text += layout_of("operand", operand);
  return text + layout_of("out", problem.out) + layout_of("scale", problem.scale) +
         layout_of("bias", problem.bias) + layout_of("residual", problem.residual);
}

/// Some rows have gaps, and some dimensions run backwards.
inline Tensor scattered(DataType type, const std::vector<i64>& extents, Random& random) {
  std::vector<i64> strides(extents.size());
  i64 stride = 1;
  for (std::size_t d = extents.size(); d-- > 0;) {
    strides[d] = random.one_in(12) ? -stride : stride;
    stride = stride * std::max<i64>(extents[d], 1) + (random.one_in(8) ? random.among({1, 8}) : 0);
  }
  return {reference::placeholder(0, random.one_in(8) ? size_of(type) : 0), type, extents, strides};
}

inline EinsumProblem random_permute(DataType from, DataType to, i64 most_elements, Random& random) {
  std::vector<i64> extents, permuted;
  for (i64 elements = 1; extents.size() < 7;) {
    const i64 extent = random.among({1, 2, 3, 4, 8, 15, 16, 24, 48, 75, 130, 256});
    elements *= extent;
    if (elements > most_elements) break;
    extents.push_back(extent);
  }
  std::string labels(extents.size(), ' ');
  std::iota(labels.begin(), labels.end(), 'a');
  std::string output = labels;
  random.shuffle(output);
  for (const char label : output) permuted.push_back(extents[label - 'a']);
  return {
      labels + "->" + output, {scattered(from, extents, random)}, scattered(to, permuted, random)};
}

/// Each label is in any of the tensors, now and then twice in one, or broadcast. The extents of the
/// labels multiply to at most `most_terms`.
inline EinsumProblem random_contraction(i64 operands, DataType type, DataType output_type,
                                        i64 most_terms, Random& random) {
  std::vector<std::string> terms(operands);
  std::string output;
  std::vector<i64> lengths;
  for (i64 count = random.between(2, 7), product = 1; std::ssize(lengths) < count;) {
    const i64 length =
        random.one_in(80) ? 0 : random.among({1, 2, 3, 5, 8, 8, 16, 24, 33, 64, 136});
    product *= std::max<i64>(length, 1);
    if (product > most_terms) break;
    const auto label = static_cast<char>('a' + lengths.size());
    lengths.push_back(length);
    const i64 owners = random.between(1, (i64{1} << operands) - 1);
    for (i64 i = 0; i < operands; ++i)
      terms[i].append(owners >> i & 1 ? length < 9 && random.one_in(16) ? 2 : 1 : 0, label);
    const bool shared = (owners & (owners - 1)) != 0;
    if (shared ? random.one_in(4) : !random.one_in(operands == 1 ? 2 : 8)) output += label;
  }
  EinsumProblem problem;
  for (std::string& term : terms) {
    random.shuffle(term);
    const int broadcast = random.one_in(12) ? 'a' + static_cast<int>(random.between(0, 3)) : 0;
    std::vector<i64> extents;
    for (const char label : term) extents.push_back(label == broadcast ? 1 : lengths[label - 'a']);
    problem.expression += (problem.operands.empty() ? "" : ",") + term;
    problem.operands.push_back(scattered(type, extents, random));
  }
  random.shuffle(output);
  problem.expression += "->" + output;
  const Tensor out = einsum_result(problem.expression, problem.operands);
  problem.out =
      scattered(output_type, {out.extents.begin(), out.extents.begin() + out.rank}, random);
  return problem;
}

}  // namespace heddle::test
