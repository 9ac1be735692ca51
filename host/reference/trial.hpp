// A seeded GEMM problem on a device, which says whether a run of it was right.
//
//   Trial trial(device, {Tensor(nullptr, f16, {m, k}), Tensor(nullptr, f16, {k, n}),
//                        Tensor(nullptr, f32, {m, n})});
//   Verdict verdict = trial.verify(plan(trial.problem(), {}, device));
//   EXPECT_TRUE(verdict.correct()) << verdict.fault;
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "heddle/gemm.hpp"
#include "reference/expected.hpp"
#include "reference/products.hpp"
#include "reference/scratch.hpp"
#include "reference/verdict.hpp"

namespace heddle::reference {

class Trial {
 public:
  /// `shape` gives types, extents, strides and options. Its memory is never touched: its pointers
  /// give only their alignment (see `placeholder`), and a residual is c itself if it has c's
  /// pointer, other than null. The tensor of group sizes is made here. There may be no functor.
  /// `thinning` divides the number of elements that are compared in a large output.
  Trial(Device& device, const GemmProblem& shape, std::span<const int> group_sizes = {},
        std::uint64_t seed = 1, int thinning = 1);

  /// The problem on this trial's memory.
  const GemmProblem& problem() const { return products_.problem(); }
  const Products& products() const { return products_; }
  Device& device() const { return *device_; }

  /// Calls `run` twice: on signs, which show any lost term, then on random numbers, which show
  /// lost precision. `run` finishes its work or leaves it on the default stream.
  Verdict verify(const std::function<void()>& run);
  /// The same with a poisoned and guarded workspace.
  Verdict verify(const Plan& plan);

  // One pass of `verify`, in two steps.
  /// Fills the inputs, and poisons c unless the problem reads it.
  void prepare(Data data);
  Verdict check();

  /// What suits a tensor of the problem. `data` is for a and b.
  Pattern pattern(Slot slot, const Scratch& scratch, Data data = Data::random) const;

 private:
  Device* device_;
  std::uint64_t seed_;
  int thinning_;
  Products products_;
  bool residual_is_c_;
  BySlot<Scratch> tensors_;
  Buffer group_sizes_;
  Patterns patterns_;
  std::map<Data, std::vector<Expected>> expected_;
};

}  // namespace heddle::reference
