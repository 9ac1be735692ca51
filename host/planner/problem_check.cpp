#include "planner/problem_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "heddle/op/gemm_setup.hpp"
#include "planner/format_check.hpp"
#include "planner/pointer_check.hpp"
#include "types/extents.hpp"

namespace heddle::planner {
namespace {

void check_groups(const GemmProblem& problem, const std::string& shapes) {
  const Tensor& sizes = problem.options.group_sizes;
  const bool along_m = problem.options.grouping == Grouping::m;
  if (sizes.rank != 1 || sizes.type != DataType::i32 ||
      (sizes.extents[0] > 1 && sizes.strides[0] != 1)) {
    throw Error("a grouped GEMM needs its group sizes as a packed i32 vector");
  }
  const Tensor& stack = along_m ? problem.b : problem.c;
  if (problem.a.rank != 2 || (along_m ? problem.c : problem.b).rank != 2 || stack.rank != 3 ||
      stack.extents[0] != sizes.extents[0]) {
    throw Error(fmt::format(
        "{} groups along {} need {} with {} matrices, and the other two of rank 2, but {}",
        sizes.extents[0], along_m ? 'm' : 'k', along_m ? 'b' : 'c', sizes.extents[0], shapes));
  }
}

void check_terms(const GemmProblem& problem) {
  const GemmOptions& options = problem.options;
  const i64 m = from_end(problem.c, 2), n = from_end(problem.c, 1);
  check_vector(options.scale, "the scale", n, true);
  check_vector(options.row_scale, "the row scale", m, true);
  check_vector(options.a_zero_points, slot_names[Slot::a_zero_points], m, true);
  check_vector(options.b_zero_points, slot_names[Slot::b_zero_points], n, true);
  check_vector(options.bias, "the bias", n);
  check_vector(options.row_bias, "the row bias", m);
  check_residual(options.residual, problem.c);
}

}  // namespace

bool has_epilogue(const GemmOptions& options) {
  return options.alpha != 1 || options.beta != 0 || options.scale.present() ||
         options.row_scale.present() || options.bias.present() || options.row_bias.present() ||
         options.residual.present() || options.activation != Activation::none ||
         !options.functor.empty();
}

void check_types(const GemmProblem& problem) {
  const DataType input = problem.a.type;
  if (problem.options.b_group_scales.present()) {
    if (bits_in(input) != 16)
      throw Error(fmt::format("packed weights multiply f16 or bf16, but a is {}", name_of(input)));
  } else if (input == DataType::tf32) {
    throw Error("tf32 is asked for by the option tf32, on tensors of f32");
  } else if (!multiplies(input, problem.b.type)) {
    throw Error(input == problem.b.type
                    ? "a and b cannot be i32"
                    : fmt::format("a is {} but b is {}", name_of(input), name_of(problem.b.type)));
  }
  if (!holds_product(problem.c.type, input))
    throw Error(fmt::format("c is {}, but for {} inputs it must be {}", name_of(problem.c.type),
                            name_of(input), output_types(input)));
  if (problem.c.type == DataType::i32 && has_epilogue(problem.options)) {
    throw Error(
        "c is i32, which holds the exact sums and takes no alpha, beta, scale, bias, activation, "
        "residual or functor: give it another type (in Python, by out_dtype)");
  }
  if (problem.options.f16_sums && input != DataType::f16)
    throw Error(fmt::format("f16 sums need f16 inputs, not {}", name_of(input)));
  if (problem.options.tf32 && input != DataType::f32)
    throw Error(fmt::format("tf32 needs f32 inputs, not {}", name_of(input)));
  if (problem.options.fast_fp8_sums && !is_fp8(input))
    throw Error(fmt::format("fast fp8 sums need fp8 inputs, not {}", name_of(input)));
  const auto tensors = tensors_of(problem);
  for (const Slot slot :
       {Slot::scale, Slot::row_scale, Slot::bias, Slot::row_bias, Slot::residual}) {
    const Tensor& term = *tensors.at(static_cast<int>(slot));
    if (term.present() && term.type != DataType::f32 &&
        (term.type != input || input == DataType::u4) && term.type != problem.c.type) {
      throw Error(fmt::format(
          "{} is {}, but must be f32{} or of c's type ({})", slot_names.at(static_cast<int>(slot)),
          name_of(term.type),
          input == DataType::u4 ? "" : fmt::format(", of the inputs' type ({})", name_of(input)),
          name_of(problem.c.type)));
    }
  }
}

void check_vector(const Tensor& term, const char* name, i64 length, bool may_be_single) {
  const bool fits = term.extents[0] == length || (may_be_single && term.extents[0] == 1);
  if (term.present() && (term.rank != 1 || !fits)) {
    throw Error(fmt::format("{} is {}, but must be a vector of {}{}", name, to_string(term), length,
                            may_be_single ? " or of 1" : ""));
  }
}

void check_residual(const Tensor& residual, const Tensor& output) {
  check_layout(residual, "the residual");
  if (!broadcasts(residual, residual.rank, output, output.rank)) {
    throw Error(fmt::format("the residual is {}, which does not broadcast to the output, {}",
                            to_string(residual), to_string(output)));
  }
}

void check_layout(const Tensor& tensor, const char* name) {
  if (tensor.rank < 0 || tensor.rank > Tensor::max_rank) {
    throw Error(
        fmt::format("{} has rank {}; the limit is {}", name, tensor.rank, Tensor::max_rank));
  }
  constexpr double limit = 0x1p56;
  double elements = 1;
  double span = 0;
  for (int i = 0; i < tensor.rank; ++i) {
    if (tensor.extents.at(i) < 0)
      throw Error(fmt::format("{} is {}, with a negative extent", name, to_string(tensor)));
    const auto extent = static_cast<double>(tensor.extents.at(i));
    elements *= std::max(extent, 1.0);
    span += extent > 1 ? (extent - 1) * std::abs(static_cast<double>(tensor.strides.at(i))) : 0;
  }
  if (elements > limit || span > limit)
    throw Error(
        fmt::format("{} is {}, and has or spans more than 2^56 elements", name, to_string(tensor)));
}

void check_no_self_overlap(const Tensor& tensor, const char* name) {
  if (overlaps_itself(footprint_of(tensor)))
    throw Error(fmt::format("{} overlaps itself: two of its indices name one element", name));
}

void check_shapes(const GemmProblem& problem) {
  const auto tensors = tensors_of(problem);
  for (int slot = 0; slot < tensor_slots; ++slot)
    check_layout(*tensors.at(slot), slot_names.at(slot));
  const auto& [a, b, c, options] = problem;
  const std::string shapes =
      fmt::format("a is {}, b is {} and c is {}", to_string(a), to_string(b), to_string(c));
  if (a.rank < 2 || b.rank < 2 || c.rank < 2)
    throw Error("a GEMM's tensors have rank 2 or more, but " + shapes);
  check_types(problem);
  check_formats(problem);
  const bool packed = options.a_metadata.present() || options.b_group_scales.present();
  if (!packed && from_end(a, 1) != from_end(b, 2))
    throw Error("a's columns and b's rows disagree: " + shapes);
  if (from_end(c, 2) != from_end(a, 2) || from_end(c, 1) != from_end(b, 1))
    throw Error("c must have a's rows and b's columns, but " + shapes);
  if (options.grouping != Grouping::none) {
    check_groups(problem, shapes);
  } else if (options.group_sizes.present()) {
    throw Error("there are group sizes, but no grouping says whether they are along m or k");
  } else if (!broadcasts(a, a.rank - 2, c, c.rank - 2) ||
             !broadcasts(b, b.rank - 2, c, c.rank - 2)) {
    throw Error("the batch dimensions of a and b do not broadcast to c's: " + shapes);
  }
  check_terms(problem);
  if (const i64 k = std::max(from_end(a, 1), from_end(b, 2)); k > max_extent)
    throw Error(fmt::format("k is {}; the limit is {}", k, max_extent));
  check_no_self_overlap(c, "c");
}

}  // namespace heddle::planner
