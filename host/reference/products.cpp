#include "reference/products.hpp"

#include <algorithm>
#include <string>

namespace heddle::reference {
namespace {

double distinct_bytes(const Tensor& tensor) {
  if (!tensor.present()) return 0;
  double bytes = bits_in(tensor.type) / 8.0;
  for (int d = 0; d < tensor.rank; ++d) {
    if (tensor.strides[d] != 0) bytes *= static_cast<double>(tensor.extents[d]);
  }
  return bytes;
}

/// The k that is summed over, whichever operand is packed.
std::int64_t depth_of(const GemmProblem& problem) {
  const GemmOptions& options = problem.options;
  return options.a_metadata.present() || options.b_order.present() ? extent_of(problem.b, rows)
                                                                   : extent_of(problem.a, columns);
}

void shorten(Tensor& tensor, int from_last, std::int64_t extent) {
  tensor.extents[tensor.rank - 1 - from_last] = extent;
}

}  // namespace

std::int64_t extent_of(const Tensor& tensor, int from_last) {
  return from_last < tensor.rank ? tensor.extents[tensor.rank - 1 - from_last] : 1;
}

std::int64_t stride_of(const Tensor& tensor, int from_last) {
  return extent_of(tensor, from_last) == 1 ? 0 : tensor.strides[tensor.rank - 1 - from_last];
}

Products::Products(const GemmProblem& problem, std::span<const int> group_sizes)
    : problem_(problem) {
  if (std::min({problem.a.rank, problem.b.rank, problem.c.rank}) < 2) {
    throw Error("a, b and c need two dimensions or more");
  }
  const Grouping grouping = problem.options.grouping;
  const std::int64_t groups = grouping == Grouping::none
                                  ? 0
                                  : extent_of(grouping == Grouping::m ? problem.b : problem.c, 2);
  if (std::ssize(group_sizes) != groups) {
    throw Error("the problem has " + std::to_string(groups) + " groups, but " +
                std::to_string(group_sizes.size()) + " sizes are given");
  }
  for (const int size : group_sizes) {
    if (size < 0) throw Error("a group has the negative size " + std::to_string(size));
    group_starts_.push_back(group_starts_.back() + size);
  }
  if (group_starts_.back() > extent_of(problem.a, grouping == Grouping::m ? rows : columns)) {
    throw Error("the sizes of the groups add up to more than a, " + to_string(problem.a) + ", has");
  }
}

std::int64_t Products::size() const {
  if (problem_.options.grouping != Grouping::none) return std::ssize(group_starts_) - 1;
  std::int64_t count = 1;
  for (int d = 2; d < problem_.c.rank; ++d) count *= extent_of(problem_.c, d);
  return count;
}

Product Products::operator[](std::int64_t index) const {
  const auto& [a, b, c, options] = problem_;
  Product product{extent_of(c, rows), extent_of(c, columns), depth_of(problem_)};
  if (options.grouping != Grouping::none) {
    const bool along_m = options.grouping == Grouping::m;
    (along_m ? product.first_row : product.first_k) = group_starts_[index];
    (along_m ? product.m : product.k) = group_starts_[index + 1] - group_starts_[index];
  }
  auto& offsets = product.offsets;
  offsets[Slot::a] =
      product.first_row * stride_of(a, rows) + product.first_k * stride_of(a, columns);
  offsets[Slot::b] = product.first_k * stride_of(b, rows);
  offsets[Slot::c] = product.first_row * stride_of(c, rows);
  offsets[Slot::residual] = product.first_row * stride_of(options.residual, rows);

  const Tensor& stacked = options.grouping == Grouping::m ? b : c;
  for (int d = 2; d < stacked.rank; ++d) {
    const std::int64_t position = index % extent_of(stacked, d);
    index /= extent_of(stacked, d);
    for (const Slot slot : all_slots) {
      if (slot != Slot::b_group_scales)
        offsets[slot] += position * stride_of(*tensors_of(problem_)[slot], d);
    }
  }
  return product;
}

Product Products::largest() const {
  Product most{0, 0, 0};
  const bool all_alike = problem_.options.grouping == Grouping::none;
  for (std::int64_t index = 0; index < size() && (index == 0 || !all_alike); ++index) {
    const Product product = (*this)[index];
    most = {std::max(most.m, product.m), product.n, std::max(most.k, product.k)};
  }
  return most;
}

GemmProblem Products::used_part() const {
  GemmProblem used = problem_;
  if (used.options.grouping == Grouping::m) {
    shorten(used.a, rows, group_starts_.back());
    shorten(used.c, rows, group_starts_.back());
  } else if (used.options.grouping == Grouping::k) {
    shorten(used.a, columns, group_starts_.back());
    shorten(used.b, rows, group_starts_.back());
  }
  return used;
}

double Products::flops() const {
  const GemmProblem used = used_part();
  const std::int64_t batches = used.options.grouping == Grouping::none ? size() : 1;
  return 2.0 * static_cast<double>(batches * extent_of(used.c, rows) * extent_of(used.c, columns)) *
         static_cast<double>(depth_of(used));
}

double Products::bytes() const {
  auto [a, b, c, options] = used_part();
  if (options.grouping == Grouping::m) {
    std::int64_t busy_groups = 0;
    for (std::int64_t index = 0; index < size(); ++index) busy_groups += (*this)[index].m > 0;
    shorten(b, 2, busy_groups);
  }
  double bytes = options.beta != 0 ? distinct_bytes(c) : 0;
  for (const Tensor* tensor : tensors_of(a, b, c, options))
    bytes += tensor == &options.group_sizes ? 0 : distinct_bytes(*tensor);
  return bytes;
}

}  // namespace heddle::reference
