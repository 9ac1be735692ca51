// Whether strided tensors share memory. Interleaved slices of one buffer do not.
#pragma once

#include "heddle/core/integer.hpp"

namespace heddle {

/// The bytes of a tensor: `data` plus each sum of index times stride.
struct Footprint {
  struct Axis {
    i64 extent = 1;
    i64 stride = 0;  ///< in bytes
  };
  static constexpr int max_rank = 16;

  const void* data = nullptr;
  int element_bytes = 1;
  int rank = 0;
  Axis axes[max_rank] = {};

  void add(i64 extent, i64 element_stride) {
    if (extent != 1) axes[rank++] = {extent, element_stride * element_bytes};
  }
  bool empty() const {
    for (int i = 0; i < rank; ++i) {
      if (axes[i].extent == 0) return true;
    }
    return false;
  }
  /// Where the strides counted 4-bit elements from nibble `first` of `data`: all bytes they span.
  Footprint of_nibbles(i64 first) const {
    if (empty()) return *this;
    i64 last = first;
    for (int i = 0; i < rank; ++i)
      (axes[i].stride < 0 ? first : last) += (axes[i].extent - 1) * axes[i].stride;
    Footprint span{.data = data};
    span.add(1 - (first >> 1), -1);
    span.add(1 + (last >> 1), 1);
    return span;
  }
};

namespace detail {
/// Whether a target is a sum of weight * x over terms with bounds on x. In general that is a
/// knapsack problem; strides that nest or interleave settle in a few steps, and past a budget the
/// answer is no.
/// Nothing here is inlined, which would add to the compile time of every device op.
class BoundedSum {
 public:
  [[gnu::noinline]] void add(i64 weight, i64 least, i64 most) {
    if (weight < 0) return add(-weight, -most, -least);
    base_ += weight * least;
    if (weight == 0 || most == least) return;
    int place = 0;
    while (place < count_ && terms_[place].weight > weight) ++place;
    if (place == count_ || terms_[place].weight != weight) {
      for (int i = count_++; i > place; --i) terms_[i] = terms_[i - 1];
      terms_[place] = {weight, 0};
    }
    terms_[place].most += most - least;
  }

  bool reaches(i64 target) { return search(0, target - base_); }

 private:
  struct Term {
    i64 weight;
    i64 most;
  };

  [[gnu::noinline]] bool search(int first, i64 target) {
    if (first == count_ || target < 0) return target == 0;
    i64 rest = 0;
    for (int i = first + 1; i < count_; ++i) rest += terms_[i].weight * terms_[i].most;
    const Term& term = terms_[first];
    const i64 least = target > rest ? ceil_div(target - rest, term.weight) : 0;
    for (i64 x = lesser(term.most, target / term.weight); x >= least && --budget_ > 0; --x) {
      if (search(first + 1, target - x * term.weight)) return true;
    }
    return false;
  }

  Term terms_[2 * Footprint::max_rank + 1] = {};
  int count_ = 0;
  i64 base_ = 0;
  int budget_ = 1000000;
};
}  // namespace detail

[[gnu::noinline]] inline bool overlap(const Footprint& x, const Footprint& y) {
  if (x.empty() || y.empty()) return false;
  detail::BoundedSum distance;
  for (int i = 0; i < x.rank; ++i) distance.add(x.axes[i].stride, 0, x.axes[i].extent - 1);
  for (int i = 0; i < y.rank; ++i) distance.add(-y.axes[i].stride, 0, y.axes[i].extent - 1);
  distance.add(1, 1 - y.element_bytes, x.element_bytes - 1);
  return distance.reaches(reinterpret_cast<i64>(y.data) - reinterpret_cast<i64>(x.data));
}

/// Whether two indices name one element. They first differ along some axis, where one is greater.
[[gnu::noinline]] inline bool overlaps_itself(const Footprint& x) {
  for (int first = 0; first < x.rank && !x.empty(); ++first) {
    detail::BoundedSum difference;
    difference.add(x.axes[first].stride, 1, x.axes[first].extent - 1);
    for (int i = first + 1; i < x.rank; ++i)
      difference.add(x.axes[i].stride, 1 - x.axes[i].extent, x.axes[i].extent - 1);
    if (difference.reaches(0)) return true;
  }
  return false;
}

}  // namespace heddle
