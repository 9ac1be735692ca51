// Whether a run left the right output, and nothing else.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "reference/expected.hpp"
#include "reference/scratch.hpp"

namespace heddle::reference {

struct Verdict {
  std::string fault{};  ///< what was wrong, in words
  /// The largest error among the samples over the largest of them. It is infinite if the fault
  /// is not one of accuracy.
  double error = 0;

  bool correct() const { return fault.empty(); }
};

/// Scans the output and what lies around it, and compares the samples.
Verdict check_output(const Scratch& c, Format format, std::span<const Expected> samples);

/// `verify` is given a function that runs the plan on a poisoned and guarded workspace.
Verdict with_guarded_workspace(const Plan& plan, Device& device,
                               const std::function<Verdict(const std::function<void()>&)>& verify);

}  // namespace heddle::reference
