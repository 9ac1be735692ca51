// A seeded convolution on a device, which says whether a run of it was right.
#pragma once

#include <map>

#include "heddle/conv.hpp"
#include "reference/verdict.hpp"

namespace heddle::reference {

class ConvTrial {
 public:
  /// As for a Trial, the memory of `shape` is never touched. It has an axis for each spatial
  /// dimension, and no functor.
  ConvTrial(Device& device, ConvProblem shape, int thinning = 1);

  const ConvProblem& problem() const { return problem_; }
  /// Runs it on signs, and then on random numbers. A fault names an element by its pixel, or its
  /// filter and tap, and by its channel.
  Verdict verify(const Plan& plan);

 private:
  std::vector<Expected> samples(const Patterns& patterns) const;

  Device* device_;
  int thinning_;
  ConvProblem problem_;
  BySlot<Scratch> tensors_;
  std::map<Data, std::vector<Expected>> expected_;
};

}  // namespace heddle::reference
