// Compiling a kernel takes far longer than running it. So the tests name families of problems, each
// of which one kernel serves, and draw many problems from each.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "heddle/block/coding.hpp"
#include "heddle/gemm.hpp"

namespace heddle::test {

/// Which of a matrix's dimensions has the stride 1.
enum class Order { by_rows, by_columns, scattered };

struct Operand {
  Order order = Order::by_rows;
  int grain = 8;  ///< its pointer and strides are multiples of so many elements
  bool descending = false;
};

enum class Residual { none, separate, output };

struct Family {
  std::string name;
  /// Shell patterns, each of which matches one of the parts between the hyphens of the plan's name.
  std::vector<std::string> plan{};
  std::optional<TileShape> forced_tile{};
  AtomKind atom = AtomKind::automatic;
  DataType input = DataType::f16;
  std::optional<DataType> output{};  ///< if not the input's
  Operand a{};
  Operand b{Order::by_columns};
  Order c = Order::by_rows;
  GemmOptions options{};  ///< without the tensors
  bool bias = false;
  bool row_bias = false;
  Residual residual = Residual::none;
  bool deep = false;                  ///< K is long enough to be split
  std::optional<DataType> b_input{};  ///< if not a's
  bool scale = false;
  bool row_scale = false;
  Coding coding = Coding::none;
  /// The rows of a and the columns of b that share a scale or a zero point. Of packed weights, the
  /// second is the depth of a group, and a first of 1 gives them an order.
  std::array<int, 2> blocks{};
};

inline constexpr std::array<TileShape, 7> promised_tiles = {{{64, 64, 32},
                                                             {64, 64, 64},
                                                             {64, 128, 32},
                                                             {128, 64, 32},
                                                             {128, 64, 64},
                                                             {256, 64, 32},
                                                             {128, 128, 32}}};

/// An aligned f16 product with no epilogue.
inline Family plain_family(Target target) {
  return {.name = "plain", .forced_tile = promised_tiles.at(static_cast<int>(target) % 7)};
}

/// Targets take turns with the options, so that together they cover the pairs.
inline std::vector<Family> common_families(Target target) {
  using enum Order;
  using enum DataType;
  const int turn = static_cast<int>(target);
  const bool odd = turn % 2 == 1;
  const auto order = [&](int bit) { return (turn >> bit & 1) != 0 ? by_columns : by_rows; };
  const auto activation = [&](int shift) {
    return static_cast<Activation>(1 + (turn + shift) % 5);
  };
  const std::string small = "64x64x*";
  return {
      plain_family(target),
      {.name = "unaligned",
       .forced_tile = promised_tiles.at((turn + 3) % 7),
       .input = odd ? f16 : bf16,
       .a = {by_rows, 1},
       .b = {order(1), 1},
       .options = {.alpha = -0.5F, .beta = 2}},
      {.name = "nn_with_every_term",
       .forced_tile = promised_tiles.at((turn + 5) % 7),
       .input = odd ? bf16 : f16,
       .output = turn % 3 == 0 ? std::optional(f32) : std::nullopt,
       .b = {by_rows},
       .c = order(1),
       .options = {.alpha = 0.25F, .beta = -1, .activation = activation(0)},
       .bias = true,
       .row_bias = true,
       .residual = Residual::separate},
      {.name = "f32",
       .plan = {"dlops", small},
       .input = f32,
       .a = {order(0), odd ? 4 : 1, turn % 4 < 2},
       .b = {order(1), turn % 3 == 0 ? 2 : 4},
       .c = order(2),
       .residual = Residual::output},
      {.name = "scattered",
       .plan = {small},
       .atom = turn % 3 == 1 ? AtomKind::automatic : AtomKind::dlops,
       .input = odd ? bf16 : f16,
       .a = {scattered, 1},
       .b = {turn % 3 == 0 ? scattered : order(1), 1},
       .c = scattered,
       .options = {.f16_sums = turn % 4 == 0}},
      {.name = "exchanged_and_split",
       .plan = {"t", "split*w", small},
       .input = odd ? f16 : bf16,
       .a = {by_columns, turn % 3 == 1 ? 4 : 8},
       .b = {order(1), turn % 3 == 1 ? 2 : 8},
       .c = order(0),
       .options = {.beta = 1, .activation = activation(2)},
       .bias = odd,
       .row_bias = !odd,
       .residual = odd ? Residual::separate : Residual::output,
       .deep = true},
      {.name = "repacked",
       .plan = {"repackAB", small},
       .input = turn % 4 == 3 ? f32 : f16,
       .output = f32,
       .a = {by_columns, 1},
       .b = {odd ? scattered : order(1), 1}},
      {.name = "groups_along_m",
       .plan = {small, "b1"},
       .input = bf16,
       .a = {turn % 3 == 2 ? by_columns : by_rows},
       .b = {order(0)},
       .c = order(1),
       .options = {.grouping = Grouping::m},
       .row_bias = true},
      {.name = "groups_along_k",
       .plan = {small},
       .a = {turn % 3 == 0 ? by_rows : by_columns},
       .b = {by_rows},
       .options = {.grouping = Grouping::k, .f16_sums = !odd},
       .bias = true},
  };
}

inline std::vector<Family> hopper_families() {
  using enum Order;
  using enum DataType;
  return {
      {.name = "large_tile", .plan = {"wgmma", "tma", "128x256x*", "c2x1"}},
      {.name = "cluster_down",
       .plan = {"wgmma", "tma", "64x128x64", "c2x1"},
       .input = bf16,
       .a = {by_columns},
       .b = {by_rows},
       .options = {.beta = 1}},
      {.name = "cluster_across",
       .plan = {"wgmma", "tma", "128x96x*", "c1x2"},
       .output = f32,
       .c = by_columns,
       .residual = Residual::output},
      {.name = "narrowed_square_cluster", .plan = {"tma", "64x64x64", "n48", "c2x2"}, .bias = true},
      {.name = "narrowed_split_with_cluster",
       .plan = {"tma", "64x128x64", "n*", "c1x2", "split*w"},
       .deep = true},
      {.name = "grouped_cluster",
       .plan = {"tma", "64x64x*", "c1x2"},
       .options = {.grouping = Grouping::m},
       .residual = Residual::separate},
      {.name = "split_in_cluster",
       .plan = {"tma", "split*c", "128x64x*"},
       .b = {by_rows},
       .options = {.alpha = 2, .beta = 1},
       .bias = true,
       .deep = true},
      {.name = "narrow_exchanged_split",
       .plan = {"tma", "split*c", "t", "64x8x*"},
       .input = bf16,
       .row_bias = true,
       .deep = true},
      {.name = "narrow_exchanged", .plan = {"tma", "t", "64x16x*"}, .b = {by_rows}},
      {.name = "wgmma_without_tma", .plan = {"wgmma", "copy", "64x64x*"}, .a = {by_columns}},
      {.name = "one_repacked_for_tma",
       .plan = {"tma", "repackB", "64x32x*"},
       .b = {by_columns, 1},
       .c = scattered},
  };
}

/// Those of a target's own hardware too.
inline std::vector<Family> families_of(Target target) {
  std::vector<Family> families = common_families(target);
  const TargetInfo chip = describe(target);
  if (chip.tma) {
    for (const Family& family : hopper_families()) families.push_back(family);
    // No instruction of this atom holds a wave's lanes together.
    families.push_back(
        {.name = "dlops", .plan = {"dlops", "tma", "64x64x*"}, .atom = AtomKind::dlops});
    families.push_back({.name = "mma", .plan = {"mma", "tma", "64x64x*"}, .atom = AtomKind::mma});
  }
  if (chip.matrix_atom == AtomKind::mfma) {
    families.push_back({.name = "wide_mfma",
                        .plan = {"i32", "128x64x*"},
                        .a = {target == Target::gfx942 ? Order::by_columns : Order::by_rows},
                        .b = {Order::by_rows},
                        .options = {.flush_subnormals = true}});
  }
  return families;
}

}  // namespace heddle::test
