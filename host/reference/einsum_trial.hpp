// A seeded einsum or permute on a device, which says whether a run of it was right.
#pragma once

#include "heddle/einsum.hpp"
#include "reference/verdict.hpp"

namespace heddle::reference {

class EinsumTrial {
 public:
  /// As for a Trial, the memory of `shape` is never touched.
  EinsumTrial(Device& device, EinsumProblem shape, int thinning = 1);

  const EinsumProblem& problem() const { return problem_; }
  /// Runs it on signs, and then on random numbers. A fault names an element by its offset.
  Verdict verify(const Plan& plan);

 private:
  std::vector<Expected> samples(const std::vector<Pattern>& patterns,
                                const Patterns& epilogue) const;

  Device* device_;
  int thinning_;
  EinsumProblem problem_;
  std::vector<Scratch> operands_;
  BySlot<Scratch> others_;  ///< the output and the tensors of the epilogue
};

}  // namespace heddle::reference
