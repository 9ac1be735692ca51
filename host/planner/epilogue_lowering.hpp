// The epilogue of a GEMM as a kernel's form and arguments.
#pragma once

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

}  // namespace heddle::planner
