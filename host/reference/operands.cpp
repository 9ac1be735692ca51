#include "reference/operands.hpp"

#include <cmath>

namespace heddle::reference {
namespace {

double rounded(double value, Format format) {
  int exponent = 0;
  const int bits = fields_of(format).mantissa_bits + 1;
  const double whole = std::nearbyint(std::ldexp(std::frexp(value, &exponent), bits));
  return std::ldexp(whole, exponent - bits);
}

/// One row of a, or one column of b.
class Line {
 public:
  Line(const GemmProblem& problem, const Patterns& patterns, const Product& product, Slot operand,
       std::int64_t index)
      : problem_(problem),
        patterns_(patterns),
        product_(product),
        operand_(operand),
        index_(index) {}

  double at(std::int64_t k) const {
    const GemmOptions& options = problem_.options;
    if (is_a_ && options.a_metadata.present()) return sparse(k);
    if (!is_a_ && options.b_group_scales.present()) return weight(k);
    if (options.b_order.present()) {
      k = static_cast<std::int64_t>(patterns_[Slot::b_order].at(k));
      if (k >= extent_of(problem_.a, columns)) return 0;
    }
    const std::int64_t whole_index = index_ + (is_a_ ? product_.first_row : 0);
    if (const Slot slot = is_a_ ? Slot::a_zero_points : Slot::b_zero_points;
        tensors_[slot]->present())
      return stored(k) - patterns_[slot].at(whole_index * stride_of(*tensors_[slot], 0));
    if (const Slot slot = is_a_ ? Slot::a_block_scales : Slot::b_block_scales;
        tensors_[slot]->present()) {
      const bool each =
          extent_of(*tensors_[slot], across_) == extent_of(*tensors_[operand_], across_);
      return stored(k) * element(slot, each ? whole_index : whole_index / 128, k / 128);
    }
    return stored(k);
  }

 private:
  double element(Slot slot, std::int64_t line, std::int64_t k) const {
    const Tensor& tensor = *tensors_[slot];
    return patterns_[slot].at(product_.offsets[slot] + line * stride_of(tensor, across_) +
                                  k * stride_of(tensor, 1 - across_),
                              product_.first_k + k);
  }
  double stored(std::int64_t k) const { return element(operand_, index_, k); }

  double sparse(std::int64_t k) const {
    const auto word = static_cast<std::int64_t>(element(Slot::a_metadata, index_, k / 32));
    for (int kept = 0; kept < 2; ++kept) {
      if ((word >> (k % 32 / 4 * 4 + 2 * kept) & 3) == k % 4) return stored(k / 4 * 2 + kept);
    }
    return 0;
  }

  double weight(std::int64_t k) const {
    const Tensor& pairs = problem_.options.b_group_scales;
    std::int64_t group = 32;
    while (group * pairs.extents[0] < problem_.b.extents[0]) group *= 2;
    const std::int64_t pair = k / group * pairs.strides[0] + index_ * pairs.strides[1];
    const std::int64_t word = k / 32 * 4 + k % 8 / 2, nibble = k % 2 * 4 + k % 32 / 8;
    const Pattern& facts = patterns_[Slot::b_group_scales];
    return rounded((stored(8 * word + nibble) - facts.at(pair + 1)) * facts.at(pair), pairs.type);
  }

  const GemmProblem& problem_;
  const Patterns& patterns_;
  const Product& product_;
  Slot operand_;
  std::int64_t index_;
  bool is_a_ = operand_ == Slot::a;
  int across_ = is_a_ ? rows : columns;
  BySlot<const Tensor*> tensors_ = tensors_of(problem_);
};

}  // namespace

std::vector<double> lines_along_k(const GemmProblem& problem, const Patterns& patterns,
                                  const Product& product, Slot operand,
                                  std::span<const std::int64_t> lines) {
  std::vector<double> values;
  values.reserve(lines.size() * product.k);
  for (const std::int64_t index : lines) {
    const Line line(problem, patterns, product, operand, index);
    for (std::int64_t k = 0; k < product.k; ++k) values.push_back(line.at(k));
  }
  return values;
}

}  // namespace heddle::reference
