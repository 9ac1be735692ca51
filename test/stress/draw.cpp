#include "stress/draw.hpp"

#include "conv/random_conv.hpp"
#include "einsum/random_einsum.hpp"

namespace heddle::test {
namespace {

using enum DataType;

/// A GPU's blocks take several tiles only where those outnumber its processors.
bool is_large(Random& random, const TargetName& target) {
  return random.one_in(32) && !target.emulated;
}

DataType output_for(DataType input, Random& form) {
  if (input == f32 || input == f64) return input;
  if (bits_in(input) == 16) return form.one_in(3) ? f32 : input;
  return is_fp8(input) ? form.among(std::array{bf16, bf16, f16, f32, input})
                       : form.among(std::array{i32, i32, i32, f32, f16, bf16, i8, u8});
}

void draw_format(Family& family, Random& form, Target target) {
  GemmOptions& options = family.options;
  const DataType input = family.input = form.among(
      std::array{f16, f16, f16, f16, bf16, bf16, bf16, f32, f32, f64, e4m3, e4m3, i8, u8, u4});
  const auto block = [&](std::initializer_list<i64> values) {
    return static_cast<int>(form.among(values));
  };
  if (is_fp8(input)) {
    const bool fnuz = form.one_in(4) != (target == Target::gfx942);
    const auto kinds = fnuz ? std::array{e4m3fnuz, e5m2fnuz} : std::array{e4m3, e5m2};
    family.input = form.among(kinds);
    family.b_input = form.among(kinds);
    options.fast_fp8_sums = form.one_in(5);
    if (options.grouping != Grouping::k && form.one_in(2)) family.coding = Coding::block_scales;
    family.blocks = {block({1, 1, 128}), block({1, 128, 128})};
  } else if (input == u4) {
    family.coding = Coding::zero_points;
    family.blocks = {block({0, 1, 2}), block({0, 1, 2})};
  } else if (bits_in(input) == 16 && options.grouping == Grouping::none && form.one_in(3)) {
    family.coding = form.one_in(2) ? Coding::sparse : Coding::group_scales;
    family.blocks = {block({0, 0, 1}), block({32, 64, 128})};
  } else {
    options.f16_sums = input == f16 && form.one_in(8);
    options.flush_subnormals = bits_in(input) == 16 && form.one_in(4);
    options.tf32 = input == f32 && form.one_in(3);
  }
  family.output = output_for(family.input, form);
  // The grains were drawn for 16 bits. Matrix cores read narrower types along K.
  if (bits_in(input) >= 16) return;
  for (Operand* operand : {&family.a, &family.b})
    operand->grain *= operand->grain > 1 || input == u4 ? 16 / bits_in(input) : 1;
  if (form.one_in(2)) family.a.order = Order::by_rows, family.b.order = Order::by_columns;
}

void draw_epilogue(Family& family, Random& form) {
  GemmOptions& options = family.options;
  if (family.output == i32 || form.one_in(3)) {
    options.beta = 0;
    family.bias = family.row_bias = false;
    family.residual = Residual::none;
    return;
  }
  // Most sums of bytes then stay within a byte.
  options.alpha = is_integer(family.input) ? 0x1p-9 : form.one_in(2) ? 1 : -0.75;
  options.activation = static_cast<Activation>(form.one_in(2) ? 0 : form.between(1, 5));
  family.scale = form.one_in(4);
  family.row_scale = form.one_in(4);
}

Case draw_gemm(Random& form, Random& random, TileShape tile, const TargetName& target) {
  Family family = random_family("", form);
  if (form.one_in(2)) family.a.grain = family.b.grain = 8;
  draw_format(family, form, target.target);
  draw_epilogue(family, form);
  ProblemSource source(family, random);
  if (family.options.grouping == Grouping::none && form.one_in(8)) {
    const auto side = [&] {
      return static_cast<int>(form.one_in(2) ? form.between(1, 20) : form.among({4, 8, 16, 32}));
    };
    return {source.batch_of({side(), side(), side()}, 700)};
  }
  PlanOptions options;
  if (form.one_in(6)) options.atom = form.one_in(2) ? AtomKind::dlops : AtomKind::mma;
  if (form.one_in(6)) {
    const auto side = [&] {
      return static_cast<int>(form.among({8, 16, 32, 48, 64, 64, 80, 96, 128, 192, 256}));
    };
    options.tile = {side(), side(), std::min(side(), 128)};
  }
  const bool large = is_large(random, target);
  return {source.around(tile, large ? 24 : static_cast<int>(random.among({1, 1, 2, 2, 3}))),
          options};
}

Case draw_einsum(Random& form, Random& random, const TargetName& target) {
  const i64 operands = form.among({1, 2, 2, 2, 2, 3});
  const DataType type = form.among(std::array{f16, f16, f16, bf16, f32, f32, f64, i8});
  const DataType output = output_for(type, form);
  EinsumProblem problem =
      random_contraction(operands, type, output, target.emulated ? 1 << 17 : 1 << 20, random);
  if (output == i32 || (form.one_in(2) && !is_byte(type))) return {problem};
  problem.alpha = is_byte(type) ? 0x1p-9 : 0.5;
  problem.beta = form.one_in(2) ? -1 : 0;
  problem.activation = form.one_in(2) ? Activation::relu : Activation::none;
  const bool scale = form.one_in(3), bias = form.one_in(2), residual = form.one_in(3);
  const Tensor& out = problem.out;
  if (out.rank == 0) return {problem};
  std::vector<i64> extents(out.extents.begin(), out.extents.begin() + out.rank);
  // Only a label that no two operands share may have a scale or a bias.
  if (std::ranges::count(problem.expression, problem.expression.back()) == 2) {
    if (scale) problem.scale = scattered(f32, {extents.back()}, random);
    if (bias) problem.bias = scattered(output, {extents.back()}, random);
  }
  for (i64& extent : extents) extent = random.one_in(6) ? 1 : extent;
  if (residual) problem.residual = scattered(output, extents, random);
  return {problem};
}

Case draw_permute(Random& form, Random& random, const TargetName& target) {
  constexpr std::array types = {i8, u8, e4m3, e5m2fnuz, f16, f16, bf16, f32, f32, f64};
  const DataType from = form.among(types), to = form.one_in(3) ? form.among(types) : from;
  EinsumProblem problem = random_permute(from, to, target.emulated ? 1 << 15 : 1 << 20, random);
  if (form.one_in(4)) problem.alpha = is_integer(to) && !is_integer(from) ? 200 : 0.25;
  return {problem};
}

}  // namespace

Case draw_case(Op op, Random form, Random& random, TileShape tile, const TargetName& target) {
  switch (op) {
    case Op::gemm: return draw_gemm(form, random, tile, target);
    case Op::einsum: return draw_einsum(form, random, target);
    case Op::permute: return draw_permute(form, random, target);
    case Op::conv: break;
  }
  const auto pass = static_cast<ConvPass>(form.between(0, 2));
  const i64 most_images = is_large(random, target) ? 300 : 3;
  return {ConvSource(form, random).draw(pass, most_images)};
}

}  // namespace heddle::test
