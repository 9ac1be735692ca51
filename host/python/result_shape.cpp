#include "python/result_shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "heddle/arch/error.hpp"
#include "types/extents.hpp"

namespace heddle::python {
namespace {

void insert_unit_dimension(Tensor& tensor, int index) {
  for (int d = tensor.rank++; d > index; --d) {
    tensor.extents.at(d) = tensor.extents.at(d - 1);
    tensor.strides.at(d) = tensor.strides.at(d - 1);
  }
  tensor.extents.at(index) = 1;
  tensor.strides.at(index) = 1;
}

/// As Python writes a tuple.
std::string shape_text(std::span<const std::int64_t> extents) {
  std::string text;
  for (const std::int64_t extent : extents)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return fmt::format("({}{})", text, extents.size() == 1 ? "," : "");
}

[[noreturn]] void refuse(const char* why, const Tensor& a, const Tensor& b) {
  throw Error(fmt::format("{}: a has shape {} and b has shape {}", why, shape_text(extents_of(a)),
                          shape_text(extents_of(b))));
}

}  // namespace

ResultShape ResultShape::of_matmul(Tensor& a, Tensor& b) {
  if (a.rank == 0 || b.rank == 0) refuse("matmul takes no scalars", a, b);
  ResultShape shape;
  shape.has_rows_ = a.rank > 1;
  shape.has_columns_ = b.rank > 1;
  if (from_end(a, 1) != from_end(b, shape.has_columns_ ? 2 : 1))
    refuse("a's columns and b's rows disagree", a, b);
  for (int place = std::max(a.rank, b.rank); place > 2; --place) {
    const std::int64_t of_a = from_end(a, place);
    const std::int64_t of_b = from_end(b, place);
    if (of_a != of_b && of_a != 1 && of_b != 1)
      refuse("the batch dimensions do not broadcast", a, b);
    shape.append(of_a == 1 ? of_b : of_a);
  }
  if (shape.has_rows_) shape.append(from_end(a, 2));
  if (shape.has_columns_) shape.append(from_end(b, 1));
  if (!shape.has_rows_) insert_unit_dimension(a, 0);
  if (!shape.has_columns_) insert_unit_dimension(b, 1);
  return shape;
}

ResultShape ResultShape::of_groups(const Tensor& a, const Tensor& b, const Tensor& sizes,
                                   Grouping grouping) {
  if (a.rank != 2 || b.rank != (grouping == Grouping::m ? 3 : 2))
    refuse("a grouped product takes a matrix, and a matrix or a stack of them", a, b);
  ResultShape shape;
  if (grouping == Grouping::k) shape.append(from_end(sizes, 1));
  shape.append(from_end(a, 2));
  shape.append(from_end(b, 1));
  return shape;
}

void ResultShape::require_equal(const Tensor& tensor, const char* name) const {
  if (std::ranges::equal(extents_of(tensor), extents())) return;
  throw Error(fmt::format("{} has shape {}, but the result has shape {}", name,
                          shape_text(extents_of(tensor)), shape_text(extents())));
}

void ResultShape::require_broadcast(const Tensor& tensor, const char* name) const {
  const auto fits = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
  if (tensor.rank <= rank_ &&
      std::ranges::equal(extents_of(tensor), extents().last(tensor.rank), fits))
    return;
  throw Error(fmt::format("{} has shape {}, which does not broadcast to the result's, {}", name,
                          shape_text(extents_of(tensor)), shape_text(extents())));
}

void ResultShape::make_matrices(Tensor& tensor) const {
  while (tensor.rank < rank_) insert_unit_dimension(tensor, 0);
  if (!has_columns_) insert_unit_dimension(tensor, tensor.rank);
  if (!has_rows_) insert_unit_dimension(tensor, tensor.rank - 1);
}

}  // namespace heddle::python
