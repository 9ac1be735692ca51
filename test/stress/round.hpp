// A kernel takes seconds to compile and a case milliseconds to run. So a round draws one case
// freely, and then wanders among the cases that need no new kernel.
#pragma once

#include <set>

#include "stress/draw.hpp"
#include "stress/tape.hpp"

namespace heddle::test {

/// The texts of one target's kernels.
using KernelTexts = std::set<std::string>;

class Round {
 public:
  /// All that it draws follows from the seed of the tests, the number and the target.
  Round(int number, Device& device);

  static Op op_of(int number);
  Op op() const { return op_of(number_); }
  Device& device() const { return *device_; }
  /// Those of its first case.
  const std::vector<KernelSource>& kernels() const { return kernels_; }

  /// Runs up to so many new cases, and stops at one that is wrong.
  void run(std::int64_t count, const KernelTexts& allowed);
  /// Runs the one case that a report names.
  void replay(const Draws& draws);

  std::int64_t cases() const { return std::ssize(seen_); }
  /// It failed, or finds no more new cases.
  bool ended() const { return ended_; }
  /// Empty unless it failed.
  const std::string& report() const { return report_; }

 private:
  void choose_kind(const Case& probe);
  /// None if the problem has no plan of the round's kind.
  std::optional<Case> draw(Tape& tape) const;
  std::optional<Case> draw(Tape& tape, const KernelTexts& allowed) const;
  void fail(const Draws& draws, const std::string& fault);

  int number_;
  Device* device_;
  Random random_, form_;
  std::string kind_;  ///< a name like those of its plans; empty for the planner's choice
  TileShape tile_{64, 64, 64};
  std::vector<KernelSource> kernels_;
  Draws last_;
  std::set<std::size_t> seen_;
  int misses_ = 0;  ///< attempts since the last new case
  bool ended_ = false;
  std::string report_;
};

}  // namespace heddle::test
