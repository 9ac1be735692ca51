#include "planner/preparation.hpp"

#include "planner/repacking.hpp"
#include "planner/row_sums.hpp"

namespace heddle::planner {
namespace {

Number multiplied(const NormalGemm& g, const Preparation& how) {
  return stand_in(how.target, how.atom, g.b.number, g.options->tf32);
}

bool splits_into_terms(const NormalGemm& g, const Preparation& how) {
  return g.b.number == Number::f32 && multiplied(g, how) == Number::bf16 &&
         (how.repacks_a || how.repacks_b);
}

bool can_copy(const NormalGemm& g, const Matrix& matrix, bool is_a) {
  return can_repack(matrix, g.extents()) && !cut_by_groups(matrix, g.options->grouping, is_a);
}

bool gains_by_copy(const NormalGemm& g, const Matrix& matrix, bool is_a) {
  const StridedOperand operand = matrix.operand(g.extents());
  const bool ideal = operand.suits_tma() && operand.vector_length() == operand.widest();
  // A window of filters may be ideal for the predicated copy, and yet not for TMA.
  return (!ideal || matrix.windowed()) && matrix.number != Number::u4 && can_copy(g, matrix, is_a);
}

}  // namespace

bool cut_by_groups(const Matrix& matrix, Grouping grouping, bool is_a) {
  return matrix.unit() == UnitStride::row ? is_a && grouping == Grouping::m
                                          : grouping == Grouping::k;
}

NormalGemm oriented(const NormalGemm& piece, const Preparation& how) {
  NormalGemm g = how.exchanged ? piece.exchange() : piece;
  if (multiplied(g, how) == Number::tf32) g.a.only_by_rows = g.b.only_by_rows = true;
  return g;
}

bool is_useful(const NormalGemm& g, const Preparation& how) {
  if (g.b.number == Number::u4) return can_sum_rows(g, how.repacks_a, how.repacks_b);
  if (splits_into_terms(g, how)) {
    return how.repacks_b && g.options->grouping != Grouping::k &&
           g.k < max_extent / term_count - term_run &&
           (how.repacks_a ? can_copy(g, g.a, true) : how.atom == AtomKind::wgmma) &&
           can_copy(g, g.b, false);
  }
  if (g.order.present && g.k > 0) {
    Matrix ordered = g.b;
    ordered.columns = g.k;
    return !how.repacks_a && how.repacks_b && can_repack(ordered, g.extents());
  }
  return (!how.repacks_a || gains_by_copy(g, g.a, true)) &&
         (!how.repacks_b || gains_by_copy(g, g.b, false));
}

void prepare(NormalGemm& g, const Preparation& how, int processors, WorkspaceCursor& workspace,
             LaunchList& list) {
  if (g.b.number == Number::u4)
    return lower_row_sums(g, how.repacks_a, how.repacks_b, how.target, workspace, list);
  if (splits_into_terms(g, how)) return lower_terms(g, how.repacks_a, workspace, list);
  if (g.order.present && g.k > 0) return lower_reorder(g, workspace, list);
  std::vector<Matrix*> unaligned;
  if (how.repacks_a) unaligned.push_back(&g.a);
  if (how.repacks_b) unaligned.push_back(&g.b);
  lower_repack(unaligned, g.extents(), processors, workspace, list);
}

}  // namespace heddle::planner
