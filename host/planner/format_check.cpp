#include "planner/format_check.hpp"

#include <fmt/core.h>

#include "heddle/kernel/gemm_config.hpp"
#include "planner/pointer_check.hpp"
#include "types/extents.hpp"
#include "types/slots.hpp"

namespace heddle::planner {
namespace {

class FormatCheck {
 public:
  explicit FormatCheck(const GemmProblem& problem) : problem_(problem) {}

  void nibbles(Slot slot) const {
    const Tensor& tensor = *tensors_[slot];
    int odd = 0;
    for (int d = 0; d < tensor.rank && tensor.type == DataType::u4; ++d) {
      if (tensor.extents.at(d) <= 1 || tensor.strides.at(d) % 2 == 0) continue;
      require(tensor.strides.at(d) == 1 && d >= tensor.rank - 2 && ++odd == 1, slot,
              "have even strides, but for a 1 in one of its last two dimensions");
    }
  }

  void zero_points(Slot slot) const {
    if (!tensors_[slot]->present()) return;
    require(a_.type == DataType::u4, slot, "go with inputs of u4");
    require(tensors_[slot]->type == DataType::u8, slot, "be u8");
  }

  /// `place` is that of the operand's m or n.
  void block_scales(Slot slot, const Tensor& operand, int place) const {
    const Tensor& scales = *tensors_[slot];
    require(scales.present(), slot, "be given with those of the other operand");
    require(is_fp8(a_.type), slot, "go with inputs of fp8");
    require(options_.grouping != Grouping::k, slot, "not go with groups along k");
    const i64 lines = from_end(operand, place), blocks = ceil_div(lines, 128),
              depth = ceil_div(from_end(a_, 1), scale_depth);
    const bool fits = scales.rank >= 2 && scales.type == DataType::f32 &&
                      from_end(scales, 3 - place) == depth &&
                      (from_end(scales, place) == lines || from_end(scales, place) == blocks);
    const std::string either = fmt::format("{} or {}", lines, blocks),
                      along_k = std::to_string(depth);
    require(fits, slot,
            fmt::format("be f32 [..., {}, {}]", place == 2 ? either : along_k,
                        place == 2 ? along_k : either));
    same_batch(slot, operand);
  }

  void sparse() const {
    const Tensor& metadata = options_.a_metadata;
    const i64 k = from_end(b_, 2), words = ceil_div(k, 32);
    require(bits_in(a_.type) == 16 && b_.type == a_.type, Slot::a_metadata,
            "go with inputs of f16 or bf16");
    require(options_.grouping == Grouping::none, Slot::a_metadata, "not go with groups");
    require(from_end(a_, 1) == 2 * ceil_div(k, 4), Slot::a,
            fmt::format("keep {} of each row, for a k of {}", 2 * ceil_div(k, 4), k));
    require(metadata.rank >= 2 && metadata.type == DataType::i32 &&
                from_end(metadata, 2) == from_end(a_, 2) && from_end(metadata, 1) == words,
            Slot::a_metadata, fmt::format("be i32 [..., {}, {}]", from_end(a_, 2), words));
    same_batch(Slot::a_metadata, a_);
  }

  void packed_weights() const {
    const Tensor& scales = options_.b_group_scales;
    const Tensor& order = options_.b_order;
    const i64 k = order.present() ? order.extents[0] : from_end(a_, 1), n = b_.extents[1];
    require(options_.grouping == Grouping::none, Slot::b_group_scales, "not go with groups");
    require(!order.present() || (order.rank == 1 && order.type == DataType::i32 &&
                                 order.strides[0] == 1 && k % dealt_depth == 0),
            Slot::b_order, "be a packed i32 vector of whole runs of 32");
    require(b_.type == DataType::u4 && b_.rank == 2 && b_.extents[0] == round_up(k, dealt_depth) &&
                b_.strides[0] == 1 && (b_.strides[1] % 8 == 0 || k == 0) &&
                alignment_of(b_.data) >= 4,
            Slot::b,
            fmt::format("be u4 [{}, n] in aligned words along k, as a packer makes it",
                        round_up(k, dealt_depth)));
    require(scales.type == a_.type, Slot::b_group_scales,
            fmt::format("be packed for a's type, {}", name_of(a_.type)));
    require(scales.rank == 3 && scales.extents[1] == n && scales.extents[2] == 2 &&
                group_depth(problem_) > 0 && scales.strides[2] == 1 && scales.strides[1] % 2 == 0 &&
                scales.strides[0] % 2 == 0 && alignment_of(scales.data) >= 4,
            Slot::b_group_scales,
            fmt::format("be [groups of 32, 64 or 128, {}, 2] in aligned pairs", n));
  }

  void require(bool holds, Slot slot, std::string_view rule) const {
    if (holds) return;
    const Tensor& tensor = *tensors_[slot];
    throw Error(fmt::format("{}{} must {}", slot_names[slot],
                            tensor.present() ? ", " + to_string(tensor) + "," : "", rule));
  }

 private:
  void same_batch(Slot slot, const Tensor& operand) const {
    require(broadcasts(*tensors_[slot], tensors_[slot]->rank - 2, operand, operand.rank - 2), slot,
            "broadcast to the batch of " + to_string(operand));
  }

  const GemmProblem& problem_;
  const Tensor& a_ = problem_.a;
  const Tensor& b_ = problem_.b;
  const GemmOptions& options_ = problem_.options;
  BySlot<const Tensor*> tensors_ = tensors_of(problem_);
};

}  // namespace

void check_formats(const GemmProblem& problem) {
  const GemmOptions& options = problem.options;
  const FormatCheck check(problem);
  check.nibbles(Slot::a);
  check.nibbles(Slot::b);
  check.zero_points(Slot::a_zero_points);
  check.zero_points(Slot::b_zero_points);
  if (options.a_block_scales.present() || options.b_block_scales.present()) {
    check.block_scales(Slot::a_block_scales, problem.a, 2);
    check.block_scales(Slot::b_block_scales, problem.b, 1);
  }
  if (options.a_metadata.present()) check.sparse();
  if (options.b_group_scales.present()) check.packed_weights();
  check.require(!options.b_order.present() || options.b_group_scales.present(), Slot::b_order,
                "go with packed weights");
}

int group_depth(const GemmProblem& problem) {
  for (const int depth : {128, 64, 32}) {
    if (ceil_div(problem.b.extents[0], depth) == problem.options.b_group_scales.extents[0])
      return depth;
  }
  return 0;
}

std::string output_types(DataType input) {
  if (input == DataType::f32 || input == DataType::f64) return std::string(name_of(input));
  if (bits_in(input) == 16) return fmt::format("f32 or {}", name_of(input));
  return is_fp8(input) ? "f32, f16, bf16 or fp8" : "i32, f32, f16, bf16, i8 or u8";
}

}  // namespace heddle::planner
