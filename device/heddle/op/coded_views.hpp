// Operands of the device op in the formats that need a second view. docs/formats.md has their
// layouts.
#pragma once

#include "heddle/block/coding.hpp"
#include "heddle/core/number_kind.hpp"
#include "heddle/op/view_facts.hpp"

namespace heddle {

/// u4, with a u8 view that has just the operand's M or N. Both operands need one, or neither.
template <class V, class Side>
auto with_zero_points(const V& values, const Side& zero_points) {
  static_assert(Same<typename V::Element, u4> && Same<typename Side::Element, u8>,
                "heddle: zero points are u8, for an operand of u4");
  return coded<Coding::zero_points, 1>(values, zero_points);
}

/// fp8, with an f32 for each `Rows` of its M or N and each 128 of K. Both operands need them, or
/// neither.
template <int Rows, class V, class Side>
auto with_block_scales(const V& values, const Side& scales) {
  static_assert(is_fp8(number_of<typename V::Element>) && Same<typename Side::Element, f32> &&
                    (Rows == 1 || Rows == 128),
                "heddle: block scales are f32, for each 1 or 128 rows of fp8");
  return coded<Coding::block_scales, Rows>(values, scales);
}

/// Operand a as packed weights, with an i32 for each row and each `Group` of K.
template <int Group, class V, class Side>
auto with_group_scales(const V& nibbles, const Side& scales) {
  static_assert(Same<typename V::Element, u4> && Same<typename Side::Element, i32> &&
                    (Group == 32 || Group == 64 || Group == 128),
                "heddle: group scales are i32 words, for each 32, 64 or 128 of u4");
  return coded<Coding::group_scales, Group>(nibbles, scales);
}

/// Operand a as the kept values of a 2:4 matrix, with an i32 for each row and each 32 of K.
template <class V, class Side>
auto with_metadata(const V& kept, const Side& metadata) {
  static_assert(OneOf<typename V::Element, f16, bf16> && Same<typename Side::Element, i32>,
                "heddle: 2:4 metadata is i32, for values of f16 or bf16");
  return coded<Coding::sparse, 32>(kept, metadata);
}

/// Whether the operand's side, if it has one, has the lengths that it needs.
template <class Row, class V>
bool side_fits([[maybe_unused]] const V& operand, [[maybe_unused]] i64 k) {
  if constexpr (coding_of<V> == Coding::none) {
    return true;
  } else {
    const auto same = [&]<class Name>(Dims<Name>) {
      return !decltype(operand.side)::Names::template has<Name> ||
             length_or<Name>(operand.side, 1) == length_or<Name>(operand, -1);
    };
    constexpr bool in_blocks = V::coding == Coding::block_scales;
    const i64 depth =
        V::coding == Coding::zero_points ? 1 : ceil_div(k, in_blocks ? scale_depth : V::block);
    return length_or<Row>(operand.side, 1) ==
               ceil_div(i64{operand.template length<Row>()}, in_blocks ? V::block : 1) &&
           length_or<dim::K>(operand.side, 1) == depth && same(Dims<dim::Batch>{}) &&
           same(Dims<dim::Batch1>{}) && same(Dims<dim::Batch2>{});
  }
}

}  // namespace heddle
