// The launches of an einsum, step by step over one workspace.
#pragma once

#include "einsum/expression.hpp"
#include "permute/lowering.hpp"
#include "planner/planner.hpp"

namespace heddle::planner {

/// A tensor with a stride for each of its labels, which all have extents other than 1.
struct Labelled {
  Placed placed;
  std::map<Label, i64> strides{};

  bool has(Label label) const { return strides.contains(label); }
  i64 stride(Label label) const { return has(label) ? strides.at(label) : 0; }
  /// The fastest first.
  Labels labels() const;
};

class Steps {
 public:
  Steps(std::map<Label, i64> extents, const DeviceInfo& device)
      : extents_(std::move(extents)), device_(device) {}

  const DeviceInfo& device() const { return device_; }
  i64 extent(Label label) const { return extents_.at(label); }
  /// The product of their extents. Raises past 2^56.
  i64 extent(const Labels& labels) const;

  /// A layout in the workspace, whose rows hold `inner` and are aligned. Both lists start with the
  /// fastest.
  Labelled layout(DataType type, const Labels& inner, const Labels& outer = {}) const;
  /// Gives it its memory.
  Labelled allocated(Labelled tensor);

  void copy(const Labelled& from, const Labelled& to, double scale = 1);
  Labelled ones(DataType type, const Labels& labels);
  /// The pointers of `problem` give only their alignment.
  void multiply(const GemmProblem& problem, const BySlot<Address>& addresses);

  Decision finish() { return std::move(decision_); }

 private:
  void name_step(const std::string& name);

  std::map<Label, i64> extents_;
  const DeviceInfo& device_;
  Decision decision_;
};

}  // namespace heddle::planner
