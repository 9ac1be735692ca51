#include "planner/partial_sums.hpp"

#include <fmt/core.h>

#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_text.hpp"

namespace heddle::planner {

Matrix matrix_of(const Partials& partials, const Address& address) {
  const GemmExtents& e = partials.extents;
  const i64 matrix = partials.matrix_stride();
  return {.present = true,
          .address = address,
          .number = partials.sum,
          .rows = e.m,
          .columns = e.n,
          .row_stride = partials.row_major ? partials.line_stride() : 1,
          .column_stride = partials.row_major ? 1 : partials.line_stride(),
          .batch_strides = {matrix, e.batch[0] * matrix, e.batch[1] * e.batch[0] * matrix}};
}

MatrixForm form_of(const Partials& partials) {
  return {partials.sum, partials.row_major ? UnitStride::column : UnitStride::row};
}

Launch reduction(const NormalGemm& g, const Partials& partials, const Address& address) {
  LaunchDraft<WithWindows<StridedReductionArguments>> draft;
  draft.arguments.launch = partials.launch(nullptr, store_length(g) > 1);
  draft.bind(draft.arguments.launch.partials, address);
  set_output(draft, g);
  return finish(draft, g, has_windows({}, {}, g.c.form(), epilogue_form(g)),
                instantiate("heddle_gemm_reduction", "strided_reduction", "StridedReduction",
                            fmt::format("{}, {},\n    {}", text_of(partials.sum),
                                        text_of(g.c.form()), text_of(epilogue_form(g))),
                            g.options->functor),
                shape_of(draft.arguments.launch));
}

double reduction_us(const Partials& partials, int processors) {
  return 0.93 + 0.007 * partials.splits +
         static_cast<double>(partials.bytes()) / (3.3e6 * processors / 132);
}

}  // namespace heddle::planner
