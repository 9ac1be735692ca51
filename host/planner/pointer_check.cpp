#include "planner/pointer_check.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::planner {
namespace {

bool same_layout(const Tensor& term, const Tensor& c) {
  if (term.type != c.type) return false;
  for (int i = 1; i <= c.rank; ++i) {
    if (c.extents.at(c.rank - i) == 1) continue;
    if (i > term.rank || term.extents.at(term.rank - i) == 1 ||
        term.strides.at(term.rank - i) != c.strides.at(c.rank - i))
      return false;
  }
  return true;
}

}  // namespace

Footprint footprint_of(const Tensor& tensor) {
  Footprint footprint{.data = tensor.data, .element_bytes = size_of(tensor.type)};
  for (int i = 0; i < tensor.rank; ++i) footprint.add(tensor.extents.at(i), tensor.strides.at(i));
  return tensor.type == DataType::u4 ? footprint.of_nibbles(0) : footprint;
}

PointerCheck::PointerCheck(const GemmProblem& problem)
    : PointerCheck(tensors_of(problem), slot_names) {
  const GemmOptions& options = problem.options;
  if (options.grouping != Grouping::none && options.group_sizes.extents[0] == 0) uses_.clear();
}

PointerCheck::PointerCheck(const BySlot<const Tensor*>& tensors, const BySlot<const char*>& names) {
  const Tensor& output = *tensors[Slot::c];
  if (footprint_of(output).empty()) return;
  for (int slot = 0; slot < tensor_slots; ++slot) {
    if (tensors.at(slot) == nullptr) continue;
    const Tensor& tensor = *tensors.at(slot);
    const Footprint footprint = footprint_of(tensor);
    if (!tensor.present() || footprint.empty()) continue;
    const bool is_output = slot == static_cast<int>(Slot::c);
    const bool vectorised = slot <= static_cast<int>(Slot::c) ||
                            slot == static_cast<int>(Slot::a_metadata) ||
                            slot == static_cast<int>(Slot::b_group_scales);
    uses_.insert(is_output ? uses_.begin() : uses_.end(),
                 {slot, names.at(slot), vectorised ? alignment_of(tensor.data) : 1, footprint,
                  slot == static_cast<int>(Slot::residual) && same_layout(tensor, output)});
  }
}

PointerCheck::PointerCheck(const BySlot<const Tensor*>& tensors, std::span<const Tensor> operands) {
  const auto add = [&](int slot, std::string name, bool may_be_output = false) {
    const Footprint footprint = footprint_of(*tensors[slot]);
    if (!footprint.empty())
      uses_.push_back(
          {slot, std::move(name), alignment_of(footprint.data), footprint, may_be_output});
  };
  add(static_cast<int>(Slot::c), "the output");
  for (int slot = 0, input = 0; slot < tensor_slots && !uses_.empty(); ++slot) {
    if (tensors[slot] == nullptr || slot == static_cast<int>(Slot::c)) continue;
    if (input < std::ssize(operands) && tensors[slot] == &operands[input]) {
      add(slot, fmt::format("operand {}", input++));
    } else {
      add(slot, slot_names.at(slot),
          slot == static_cast<int>(Slot::residual) &&
              same_layout(*tensors[slot], *tensors[Slot::c]));
    }
  }
}

void PointerCheck::operator()(const SlotPointers& pointers, std::size_t workspace_bytes,
                              Device& device) const {
  Footprint workspace{.data = pointers.back()};
  workspace.add(static_cast<i64>(workspace_bytes), 1);
  if (workspace_bytes > 0 && (alignment_of(workspace.data) < 16 || !device.reaches(workspace.data)))
    throw Error("the workspace must be the device's memory, aligned to 16 bytes");
  Footprint output;
  for (const Use& use : uses_) {
    const void* pointer = pointers.at(use.slot);
    const std::string& name = use.name;
    if (pointer == nullptr) throw Error(fmt::format("the pointer to {} is null", name));
    if (alignment_of(pointer) < use.footprint.element_bytes) {
      throw Error(fmt::format("the pointer to {} is not aligned to its elements of {} bytes", name,
                              use.footprint.element_bytes));
    }
    if (alignment_of(pointer) < use.alignment) {
      throw Error(
          fmt::format("the plan was made for {} aligned to {} bytes, but this pointer is aligned "
                      "to {}: plan with it",
                      name, use.alignment, alignment_of(pointer)));
    }
    if (!device.reaches(pointer)) {
      throw Error(fmt::format("the pointer to {} is not in the memory of {}, device {}", name,
                              to_string(device.info().target), device.info().ordinal));
    }
    Footprint footprint = use.footprint;
    footprint.data = pointer;
    if (overlap(workspace, footprint)) throw Error(fmt::format("the workspace overlaps {}", name));
    if (&use == &uses_.front()) {
      output = footprint;
    } else if (!(use.may_be_output && pointer == output.data) && overlap(output, footprint)) {
      throw Error(fmt::format("{} overlaps {}", uses_.front().name, name));
    }
  }
}

}  // namespace heddle::planner
