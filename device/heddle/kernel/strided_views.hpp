// Rebuilds views and the epilogue from the runtime's plain arguments.
#pragma once

#include "heddle/descriptor/window_views.hpp"
#include "heddle/kernel/strided_arguments.hpp"
#include "heddle/thread/epilogue.hpp"

namespace heddle {

/// The launch bounds every index, so the lengths need not.
using AnyLength = Int<0x7fffffff>;

/// By its window if it has one, and otherwise by its strides.
template <MatrixForm Form, class Row, class Column, class W = int, class SplitStride = Int<0>>
HEDDLE_DEVICE auto view_of(const StridedMatrix& matrix, [[maybe_unused]] const W& window = {},
                           [[maybe_unused]] SplitStride split_stride = {}) {
  using namespace dim;
  using Unit = Choose<Form.unit == UnitStride::row, Row,
                      Choose<Form.unit == UnitStride::column, Column, void>>;
  auto* data = static_cast<TypeOf<Form.number>*>(const_cast<void*>(matrix.data));
  if constexpr (Form.windowed()) {
    return window_view<Form.window, Row, Column, Unit>(data, window);
  } else {
    constexpr AnyLength any;
    const i64* batch = matrix.batch_strides;
    return view(data,
                strided(at<Split, Batch2, Batch1, Batch, Row, Column>(any, any, any, any, any, any),
                        at<Split, Batch2, Batch1, Batch, Row, Column>(
                            split_stride, batch[2], batch[1], batch[0],
                            pick<Same<Unit, Row>>(1_c, matrix.row_stride),
                            pick<Same<Unit, Column>>(1_c, matrix.column_stride))));
  }
}

/// Zeros stand in for the windows that the arguments lack.
template <class Arguments>
HEDDLE_DEVICE decltype(auto) windows_of([[maybe_unused]] const Arguments& arguments) {
  if constexpr (requires { arguments.windows; }) {
    return (arguments.windows);
  } else {
    return WindowSet<int>{};
  }
}

template <MatrixForm Form, class Row, Coding Kind, int Block, Number OfSide, class W>
HEDDLE_DEVICE auto operand_view(const StridedMatrix& matrix, const W& window,
                                const StridedMatrix& side, const W& side_window) {
  const auto values = view_of<Form, Row, dim::K>(matrix, window);
  if constexpr (Kind == Coding::none) {
    return values;
  } else {
    constexpr MatrixForm form{OfSide, UnitStride::neither, Form.side_window};
    return coded<Kind, Block>(values, view_of<form, Row, dim::K>(side, side_window));
  }
}

/// A value for each row if `Name` is M, and for each column if it is N.
template <TermForm Form, class Name>
HEDDLE_DEVICE auto vector_of(const StridedMatrix& term) {
  constexpr bool rows = Same<Name, dim::M>;
  constexpr bool unit = Form.unit == (rows ? UnitStride::row : UnitStride::column);
  return view(
      static_cast<const TypeOf<Form.number>*>(term.data),
      strided(at<dim::Batch, Name>(AnyLength{}, AnyLength{}),
              at<dim::Batch, Name>(pick<Form.batched>(term.batch_strides[0], 0_c),
                                   pick<unit>(1_c, rows ? term.row_stride : term.column_stride))));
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

template <EpilogueForm Form, class Functor, class C, class W = int>
HEDDLE_DEVICE auto epilogue_of(const EpilogueArguments& arguments, const C& c,
                               const W& residual_window = {}) {
  using dim::M, dim::N;
  constexpr Chain<> nothing{};
  auto column_scale = vector_of<Form.column_scale, N>(arguments.column_scale);
  auto row_scale = vector_of<Form.row_scale, M>(arguments.row_scale);
  auto column_bias = vector_of<Form.column_bias, N>(arguments.column_bias);
  auto row_bias = vector_of<Form.row_bias, M>(arguments.row_bias);
  auto residual =
      view_of<MatrixForm{Form.residual.number, Form.residual.unit, Form.residual.window}, M, N>(
          arguments.residual, residual_window);
  using Output = Choose<Form.staged && !Form.residual.present, Staged<C>, C>;
  using Residual = Choose<Form.staged, Staged<decltype(residual)>, decltype(residual)>;
  return chain(
      pick<Form.scaled>(Scale{arguments.scales.alpha}, nothing),
      pick<Form.column_scale.present>(ScaleBy<decltype(column_scale)>{column_scale}, nothing),
      pick<Form.row_scale.present>(ScaleBy<decltype(row_scale)>{row_scale}, nothing),
      pick<Form.adds_output>(AddScaled<Output, false>{Output{c}, arguments.scales.beta}, nothing),
      pick<Form.column_bias.present>(Add<decltype(column_bias)>{column_bias}, nothing),
      pick<Form.row_bias.present>(Add<decltype(row_bias)>{row_bias}, nothing),
      Activate<Form.activation>{},
      pick<Form.residual.present>(Add<Residual>{Residual{residual}}, nothing),
      pick<!Same<Functor, void>>(InUsersTerms<Functor, Form.exchanged>{&arguments}, nothing));
}

}  // namespace heddle
