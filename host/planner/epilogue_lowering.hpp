// The epilogue of a GEMM as a kernel's form and arguments.
#pragma once

#include <algorithm>

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

inline EpilogueForm epilogue_form(const NormalGemm& g) {
  const auto term = [&](const Matrix& matrix) {
    const bool batched = &matrix != &g.residual && matrix.strides().batch_strides[0] != 0;
    return matrix.present
               ? TermForm{true, matrix.number, matrix.unit(), batched, matrix.window_form}
               : TermForm{};
  };
  return {.scaled = g.options->alpha != 1,
          .column_scale = term(g.column_scale),
          .row_scale = term(g.row_scale),
          .adds_output = g.options->beta != 0,
          .column_bias = term(g.column_bias),
          .row_bias = term(g.row_bias),
          .activation = g.options->activation,
          .residual = term(g.residual),
          .exchanged = g.exchanged && !g.options->functor.empty()};
}

/// The length of the vectors that a kernel may store the output in: 16 bytes, 8 or one element.
inline int store_length(const NormalGemm& g) {
  const bool ragged = g.options->grouping == Grouping::m && g.c.unit() == UnitStride::row;
  const int length = g.c.operand(g.extents()).store_length();
  return !ragged && length >= std::min(std::max(per_16_bytes(g.c.number) / 2, 4),
                                       per_16_bytes(g.c.number))
             ? length
             : 1;
}

/// Whether the tiled kernel can read the residual, or else the output, as a `Staged` term.
inline bool can_stage(const NormalGemm& g) {
  const Matrix& term = g.residual.present ? g.residual : g.c;
  return (g.residual.present || g.options->beta != 0) && term.number == g.c.number &&
         bytes_of(term.number) > 1 && term.unit() == g.c.unit() && store_length(g) > 1 &&
         term.operand(g.extents()).vector_length() == per_16_bytes(term.number);
}

/// `field` is a member of the draft's arguments.
template <class Arguments>
void set_matrix(LaunchDraft<Arguments>& draft, StridedMatrix& field, const Matrix& matrix) {
  if (!matrix.present) return;
  field = matrix.strides();
  draft.bind(field.data, matrix.address);
}

/// Fills in the members `c` and `epilogue`.
template <class Arguments>
void set_output(LaunchDraft<Arguments>& draft, const NormalGemm& g) {
  EpilogueArguments& epilogue = draft.arguments.epilogue;
  epilogue.scales = {g.options->alpha, g.options->beta};
  draft.bind(epilogue.scales);
  epilogue.origin = g.origin;
  for (std::size_t i = 0; i < g.batch_weights.size(); ++i)
    epilogue.batch_weights[i] = static_cast<int>(g.batch_weights[i]);
  set_matrix(draft, draft.arguments.c, g.c);
  set_matrix(draft, epilogue.column_scale, g.column_scale);
  set_matrix(draft, epilogue.row_scale, g.row_scale);
  set_matrix(draft, epilogue.column_bias, g.column_bias);
  set_matrix(draft, epilogue.row_bias, g.row_bias);
  set_matrix(draft, epilogue.residual, g.residual);
}

/// A kernel with no window takes the plain arguments alone.
template <class Plain>
Launch finish(LaunchDraft<WithWindows<Plain>>& draft, const NormalGemm& g, bool windowed,
              KernelSource source, const LaunchShape& shape) {
  draft.arguments.windows = {g.a.window,        g.b.window,      g.c.window,
                             g.residual.window, g.a_side.window, g.b_side.window};
  return draft.finish(std::move(source), shape, windowed ? sizeof(draft.arguments) : sizeof(Plain));
}

}  // namespace heddle::planner
