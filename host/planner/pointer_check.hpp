// Refuses pointers that a plan cannot run on, before anything is launched.
#pragma once

#include <string>
#include <vector>

#include "heddle/op/overlap.hpp"
#include "planner/slots.hpp"

namespace heddle::planner {

Footprint footprint_of(const Tensor& tensor);

/// In bytes, up to 16. Null counts as aligned.
inline int alignment_of(const void* pointer) {
  return power_of_two_in(reinterpret_cast<i64>(pointer), 16);
}

class PointerCheck {
 public:
  explicit PointerCheck(const GemmProblem& problem);
  /// For the tensors of a GEMM or a convolution, of which some may be null.
  PointerCheck(const BySlot<const Tensor*>& tensors, const BySlot<const char*>& names);
  /// For another operation, whose operands may be scalars and lie in any slots but the output's.
  PointerCheck(const BySlot<const Tensor*>& tensors, std::span<const Tensor> operands);

  /// `workspace_bytes` is zero unless the workspace is the caller's.
  void operator()(const SlotPointers& pointers, std::size_t workspace_bytes, Device& device) const;

 private:
  struct Use {
    int slot = 0;
    std::string name;
    int alignment = 0;
    Footprint footprint;
    bool may_be_output = false;  ///< it is read element for element where the output is written
  };
  /// The output comes first. Tensors that no launch touches are left out.
  std::vector<Use> uses_;
};

}  // namespace heddle::planner
