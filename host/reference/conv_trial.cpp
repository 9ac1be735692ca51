#include "reference/conv_trial.hpp"

#include <algorithm>

#include "conv/geometry.hpp"
#include "conv/plans.hpp"

namespace heddle::reference {
namespace {

/// The image or filter, the channel, and three axes, of which the last may be unused.
using Point = std::array<i64, 5>;

/// The plain loop nest: y[n, k, p] is the sum of x[n, c, p * stride - before + r * dilation] times
/// w[k, c, r].
class Nest {
 public:
  Nest(const ConvProblem& problem, const Patterns& patterns)
      : problem_(problem), patterns_(patterns), axes_(problem.options.axes) {
    axes_.resize(3);
  }

  Point extents(const Tensor& tensor) const {
    Point all{1, 1, 1, 1, 1};
    std::copy_n(tensor.extents.begin(), rank_, all.begin());
    all[1] = planner::channels_of(tensor, problem_.options);
    return all;
  }
  static i64 count(const Point& extents) {
    return extents[0] * extents[1] * extents[2] * extents[3] * extents[4];
  }
  static Point point(const Point& extents, i64 index) {
    Point at{};
    for (int d = 4; d >= 0; index /= extents.at(d--)) at.at(d) = index % extents.at(d);
    return at;
  }
  /// In a tensor that broadcasts to `like`.
  i64 offset(const Tensor& tensor, const Tensor& like, Point at) const {
    i64 sum = 0;
    if (problem_.options.interleaved) {
      sum = at[1] % extent_of(like, 0) * stride_of(tensor, 0);
      at[1] /= extent_of(like, 0);
    }
    for (int d = 0; d < rank_; ++d) sum += at.at(d) * stride_of(tensor, like.rank - 1 - d);
    return sum;
  }

  /// The indices that an element of the output sums over.
  Point summed() const {
    if (problem_.pass == ConvPass::backward_weight) return {y_[0], 1, y_[2], y_[3], y_[4]};
    return {1, problem_.pass == ConvPass::forward ? w_[1] : filters_, w_[2], w_[3], w_[4]};
  }

  double term(const Point& out, const Point& sum) const {
    Point x = out, w = sum, y = out;
    if (problem_.pass == ConvPass::backward_data) {
      y[1] = w[0] = out[1] / w_[1] * filters_ + sum[1];
      w[1] = out[1] % w_[1];
      for (int d = 2; d < 5; ++d) {
        const ConvAxis& axis = axes_[d - 2];
        const i64 reach = x.at(d) + axis.before - w.at(d) * axis.dilation;
        y.at(d) = reach / axis.stride;
        if (reach < 0 || reach % axis.stride != 0 || y.at(d) >= y_.at(d)) return 0;
      }
      return value(Slot::a, problem_.w, w) * value(Slot::b, problem_.y, y);
    }
    const bool forward = problem_.pass == ConvPass::forward;
    if (!forward) w = out, y = sum;
    w[0] = y[1] = out[forward ? 1 : 0];
    x = {y[0], w[0] / filters_ * w_[1] + w[1]};
    for (int d = 2; d < 5; ++d) {
      const ConvAxis& axis = axes_[d - 2];
      x.at(d) = y.at(d) * axis.stride - axis.before + w.at(d) * axis.dilation;
      if (x.at(d) < 0 || x.at(d) >= x_.at(d)) return 0;
    }
    return value(Slot::a, problem_.x, x) *
           value(Slot::b, forward ? problem_.w : problem_.y, forward ? w : y);
  }

 private:
  double value(Slot slot, const Tensor& tensor, const Point& at) const {
    return patterns_[slot].at(offset(tensor, tensor, at));
  }

  const ConvProblem& problem_;
  const Patterns& patterns_;
  std::vector<ConvAxis> axes_;
  int rank_ = problem_.x.rank - int{problem_.options.interleaved};
  Point x_ = extents(problem_.x), w_ = extents(problem_.w), y_ = extents(problem_.y);
  i64 filters_ = w_[0] / problem_.options.groups;
};

}  // namespace

ConvTrial::ConvTrial(Device& device, ConvProblem shape, int thinning)
    : device_(&device), thinning_(thinning), problem_(std::move(shape)) {
  const auto tensors = planner::conv_slots(problem_);
  for (const Slot slot : all_slots) {
    Tensor* tensor = tensors[slot];
    if (tensor != nullptr) tensor->data = (tensors_[slot] = Scratch(device, *tensor)).data();
  }
}

std::vector<Expected> ConvTrial::samples(const Patterns& patterns) const {
  const auto tensors = planner::slots_of(problem_);
  const Tensor &out = *tensors[Slot::c], &residual = problem_.options.residual;
  const Nest nest(problem_, patterns);
  const Point extents = nest.extents(out), summed = nest.summed();
  const i64 elements = Nest::count(extents), terms = Nest::count(summed);

  // The sums are those of a GEMM whose columns are the channels, and whose offsets are given.
  GemmProblem epilogue{*tensors[Slot::a], {}, {}, planner::gemm_options(problem_.options)};
  epilogue.c.type = out.type;
  if (residual.present()) epilogue.options.residual = Tensor(nullptr, residual.type, {1});
  std::vector<Expected> result;
  for (const i64 index : sampled_elements(elements, terms, patterns[Slot::a].data, thinning_)) {
    const Point at = Nest::point(extents, index);
    PlainSum sum{.terms = terms, .exact = patterns[Slot::a].data == Data::signs};
    long double total = 0;
    Point place{};
    for (i64 i = 0; i < terms; ++i) {
      const double term = nest.term(at, place);
      total += term;
      sum.squares += term * term;
      for (int d = 4; d >= 0 && ++place.at(d) == summed.at(d); --d) place.at(d) = 0;
    }
    sum.value = static_cast<double>(total);
    Product product{};
    product.offsets[Slot::c] = nest.offset(out, out, at);
    product.offsets[Slot::residual] = nest.offset(residual, out, at);
    Expected& expected = result.emplace_back(expected_sum(epilogue, sum, patterns, product, at[1]));
    expected.product = at[0];
    expected.row = (at[2] * extents[3] + at[3]) * extents[4] + at[4];
  }
  return result;
}

Verdict ConvTrial::verify(const Plan& plan) {
  const auto tensors = planner::slots_of(problem_);
  return with_guarded_workspace(plan, *device_, [&](const std::function<void()>& run) {
    Verdict verdict;
    for (const Data data : {Data::signs, Data::random}) {
      Patterns patterns;
      tensors_[Slot::c].poison();
      for (const Slot slot : all_slots) {
        if (tensors[slot] == nullptr) continue;
        patterns[slot] = tensors_[slot].pattern(slot < Slot::c ? data : Data::random,
                                                hash(5, static_cast<int>(slot)));
        if (slot != Slot::c || problem_.options.beta != 0) tensors_[slot].fill(patterns[slot]);
      }
      run();
      device_->synchronize(nullptr);
      if (!expected_.contains(data)) expected_[data] = samples(patterns);
      verdict = check_output(tensors_[Slot::c], tensors[Slot::c]->type, expected_[data]);
      if (!verdict.correct()) break;
    }
    return verdict;
  });
}

}  // namespace heddle::reference
