// Rebuilds views and the epilogue from the runtime's plain arguments.
#pragma once

#include "heddle/kernel/strided_arguments.hpp"
#include "heddle/thread/epilogue.hpp"

namespace heddle {

/// The launch bounds every index, so the lengths need not.
using AnyLength = Int<0x7fffffff>;

template <MatrixForm Form, class Row, class Column, class SplitStride = Int<0>>
HEDDLE_DEVICE auto view_of(const StridedMatrix& matrix, SplitStride split_stride = {}) {
  using namespace dim;
  constexpr AnyLength any;
  const i64* batch = matrix.batch_strides;
  return view(static_cast<TypeOf<Form.number>*>(const_cast<void*>(matrix.data)),
              strided(at<Split, Batch2, Batch1, Batch, Row, Column>(any, any, any, any, any, any),
                      at<Split, Batch2, Batch1, Batch, Row, Column>(
                          split_stride, batch[2], batch[1], batch[0],
                          pick<Form.unit == UnitStride::row>(1_c, matrix.row_stride),
                          pick<Form.unit == UnitStride::column>(1_c, matrix.column_stride))));
}

template <MatrixForm Form, class Row, Coding Kind, int Block, Number OfSide>
HEDDLE_DEVICE auto operand_view(const StridedMatrix& matrix, const StridedMatrix& side) {
  const auto values = view_of<Form, Row, dim::K>(matrix);
  if constexpr (Kind == Coding::none) {
    return values;
  } else {
    return coded<Kind, Block>(values, view_of<MatrixForm{OfSide}, Row, dim::K>(side));
  }
}

/// A value for each row if `Name` is M, and for each column if it is N.
template <TermForm Form, class Name>
HEDDLE_DEVICE auto vector_of(const StridedMatrix& term) {
  constexpr bool rows = Same<Name, dim::M>;
  constexpr bool unit = Form.unit == (rows ? UnitStride::row : UnitStride::column);
  return view(static_cast<const TypeOf<Form.number>*>(term.data),
              strided(at<Name>(AnyLength{}),
                      at<Name>(pick<unit>(1_c, rows ? term.row_stride : term.column_stride))));
}

/// Shows a user's functor the positions of the user's own output.
template <class Functor, bool Exchanged>
struct InUsersTerms {
  const EpilogueArguments* arguments;

  template <class Real>
  HEDDLE_DEVICE Real operator()(Real value, Position at) const {
    const Position& origin = arguments->origin;
    const int* weights = arguments->batch_weights;
    const int m = origin.m + at.m, n = origin.n + at.n;
    const int batch =
        origin.batch + at.batch * weights[0] + at.batch1 * weights[1] + at.batch2 * weights[2];
    return apply_step(Functor{}, value,
                      Position{.m = Exchanged ? n : m, .n = Exchanged ? m : n, .batch = batch});
  }
};

template <EpilogueForm Form, class Functor, class C>
HEDDLE_DEVICE auto epilogue_of(const EpilogueArguments& arguments, const C& c) {
  using dim::M, dim::N;
  constexpr Chain<> nothing{};
  const auto column_scale = vector_of<Form.column_scale, N>(arguments.column_scale);
  const auto row_scale = vector_of<Form.row_scale, M>(arguments.row_scale);
  const auto column_bias = vector_of<Form.column_bias, N>(arguments.column_bias);
  const auto row_bias = vector_of<Form.row_bias, M>(arguments.row_bias);
  const auto residual =
      view_of<MatrixForm{Form.residual.number, Form.residual.unit}, M, N>(arguments.residual);
  return chain(
      pick<Form.scaled>(Scale{arguments.scales.alpha}, nothing),
      pick<Form.column_scale.present>(ScaleBy<WithoutConst<decltype(column_scale)>>{column_scale},
                                      nothing),
      pick<Form.row_scale.present>(ScaleBy<WithoutConst<decltype(row_scale)>>{row_scale}, nothing),
      pick<Form.adds_output>(AddScaled<C, false>{c, arguments.scales.beta}, nothing),
      pick<Form.column_bias.present>(Add<WithoutConst<decltype(column_bias)>>{column_bias},
                                     nothing),
      pick<Form.row_bias.present>(Add<WithoutConst<decltype(row_bias)>>{row_bias}, nothing),
      Activate<Form.activation>{},
      pick<Form.residual.present>(Add<WithoutConst<decltype(residual)>>{residual}, nothing),
      pick<!Same<Functor, void>>(InUsersTerms<Functor, Form.exchanged>{&arguments}, nothing));
}

}  // namespace heddle
