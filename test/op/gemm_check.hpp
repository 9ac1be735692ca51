// Operands of small integers, whose products are exact, and the result that they must give.
#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "heddle/op/gemm.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle::test {

using dim::Batch, dim::K, dim::M, dim::N;

/// Memory for a descriptor, with a copy on the host. NaNs lie before and after it.
template <class T, class D>
class Matrix {
 public:
  Matrix(const D& layout, Random& random, int offset = 0)
      : layout_(layout),
        first_(guard + offset),
        values_(tabulate(first_ + greater<i64>(layout.span(), 0) + guard,
                         [&](i64 i) {
                           return i < first_ || i >= first_ + layout.span()
                                      ? not_a_number
                                      : static_cast<float>(random.between(-2, 2));
                         })),
        memory_(values_) {}

  auto on_device() const { return view(memory_.data() + first_, layout_); }
  auto on_host() { return view<Local>(values_.data() + first_, layout_); }
  void expect_same_on_both() const {
    EXPECT_THAT(memory_.read(), testing::Pointwise(testing::NanSensitiveFloatEq(), values_));
  }

 private:
  static constexpr int guard = 64;
  D layout_;
  i64 first_;
  std::vector<float> values_;
  DeviceArray<T> memory_;
};

template <class T, class D>
Matrix<T, D> matrix(const D& layout, Random& random, int offset = 0) {
  return {layout, random, offset};
}

/// Runs the op on the device, and plain loops on the host. `finish(sum, old, at)` is the epilogue.
template <class Op, class A, class B, class T, class D, class Finish>
void check(const Op& op, A& a, B& b, Matrix<T, D>& c, Finish finish) {
  ASSERT_STREQ(op.unsupported(), nullptr);
  const DeviceArray<float> workspace(repeated(op.workspace_bytes() / 4, not_a_number));
  op.run(workspace.data());
  const auto x = a.on_host();
  const auto y = b.on_host();
  const auto z = c.on_host();
  for (Position p; p.batch < length_or<Batch>(z, 1); ++p.batch) {
    for (p.m = 0; p.m < z.template length<M>(); ++p.m) {
      for (p.n = 0; p.n < z.template length<N>(); ++p.n) {
        float sum = 0;
        for (int k = 0; k < x.template length<K>(); ++k)
          sum += x[index_in<decltype(x)>(p, at<K>(k))] * y[index_in<decltype(y)>(p, at<K>(k))];
        const auto index = index_in<decltype(z)>(p);
        z.set(index, static_cast<T>(finish(sum, z[index], p)));
      }
    }
  }
  c.expect_same_on_both();
}

inline float plain_sum(float sum, float, Position) { return sum; }

}  // namespace heddle::test
