// An einsum expression as labels of dimensions.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "heddle/tensor.hpp"

namespace heddle::planner {

/// A letter's code. The dimensions under an ellipsis are -1, -2 and so on from the last.
using Label = int;
using Labels = std::vector<Label>;

struct Expression {
  std::vector<Labels> inputs;
  Labels output;
  std::map<Label, i64> extents;  ///< after broadcasting
};

/// The terms before the arrow, with '.' for an ellipsis. Raises if the text is malformed.
std::vector<Labels> input_terms(std::string_view text);
/// Raises if it is, or does not suit the operands.
Expression parse_expression(std::string_view text, std::span<const Tensor> operands);

}  // namespace heddle::planner
