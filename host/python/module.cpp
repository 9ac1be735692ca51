// The extension heddle._core.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include "heddle/compiler.hpp"
#include "heddle/tuner.hpp"
#include "planner/planner.hpp"
#include "planner/recent_plans.hpp"
#include "python/conv.hpp"
#include "python/einsum.hpp"
#include "python/packing.hpp"
#include "python/product.hpp"
#include "tuner/tuning_file.hpp"

namespace heddle::python {
namespace {

using namespace nb::literals;
using Text = std::optional<std::string_view>;

constexpr const char* matmul_doc = R"(The product of a and b, by the rules of numpy.matmul.

Computes, on the arrays' device and their library's current stream,
    functor(activation(alpha * scale * row_scale * (a @ b) + beta * out + bias + row_bias) + residual)
Arrays in host memory run on the emulator. Both operands may be U4, a may be a SparseMatrix, and b
may be QuantisedWeights.

out: where the result goes; without it, the result is a new array of a's kind.
scale, bias: a value for each column. A scale may also be a single value.
row_scale, row_bias: a value for each row.
activation: "relu", "relu6", "gelu", "gelu_tanh" or "silu".
residual: broadcasts to the result, and may be out itself.
a_block_scales, b_block_scales: for float8, a float32 for each 1 or 128 rows of a or columns of b,
    and each 128 of k.
out_dtype: by default the inputs' type, bfloat16 for float8, and for integers int32, which is exact
    and takes no epilogue.
functor: C++ source that defines `struct Functor` with
    `HEDDLE_DEVICE float operator()(float value, heddle::Position at) const`.
f16_sums, flush_subnormals, tf32, fast_fp8_sums: allow less precise arithmetic.)";

constexpr const char* grouped_doc = R"(One product for each group, with the keywords of matmul.

group_sizes is an int32 vector on the arrays' device, and the host never reads it.
With b [groups, k, n], the sizes divide the rows of a [m, k], and the result is [m, n].
With b [k, n], they divide k, and the result is [groups, m, n].)";

/// Defines a function of some leading arrays, named by `names`, and the Keywords.
template <class... Sizes, class... Names>
void define_product(nb::module_& module, const char* name, const char* doc, Names... names) {
  const auto function = [](nb::handle a, nb::handle b, Sizes... sizes, nb::handle out, double alpha,
                           double beta, nb::handle bias, Text activation, nb::handle row_bias,
                           nb::handle residual, nb::handle scale, nb::handle row_scale,
                           nb::handle out_dtype, Text functor, bool f16_sums, bool flush_subnormals,
                           bool tf32, bool fast_fp8_sums, nb::handle a_block_scales,
                           nb::handle b_block_scales) {
    return multiply(
        a, b, nb::handle{sizes...},
        {out, alpha, beta, bias, activation, row_bias, residual, scale, row_scale, out_dtype,
         functor, f16_sums, flush_subnormals, tf32, fast_fp8_sums, a_block_scales, b_block_scales});
  };
  module.def(name, function, names..., nb::kw_only(), "out"_a = nb::none(), "alpha"_a = 1.0,
             "beta"_a = 0.0, "bias"_a = nb::none(), "activation"_a = nb::none(),
             "row_bias"_a = nb::none(), "residual"_a = nb::none(), "scale"_a = nb::none(),
             "row_scale"_a = nb::none(), "out_dtype"_a = nb::none(), "functor"_a = nb::none(),
             "f16_sums"_a = false, "flush_subnormals"_a = false, "tf32"_a = false,
             "fast_fp8_sums"_a = false, "a_block_scales"_a = nb::none(),
             "b_block_scales"_a = nb::none(), doc);
}

std::tuple<std::string, std::string, std::size_t> record_of(const ObservedCall& call) {
  const auto& [a, b, c, options] = call.problem;
  const Plan& plan = planner::recent_plan(a, b, c, options, *call.device);
  return {to_string(call.device->info().target), plan.choice(), plan.workspace_bytes()};
}

bool is_tuned(const ObservedCall& call) {
  const DeviceInfo& device = call.device->info();
  const std::optional<std::string> saved = tuned_choice(call.problem, device);
  if (!saved) return false;
  // The planner ignores an entry that names no candidate.
  return *saved == planner::decide(call.problem, {}, device).choice;
}

nb::tuple tune_call(const ObservedCall& call, std::size_t limit, nb::handle progress) {
  // The tuner reports from its own threads, where no exception may escape.
  std::exception_ptr failure;
  const auto report = [&](const TuneProgress& at) {
    const nb::gil_scoped_acquire locked;
    try {
      if (progress.is_none() || failure) return;
      progress(at.stage == TuneProgress::Stage::compiling ? "compiling" : "trying", at.done,
               at.total);
    } catch (const nb::python_error&) {
      failure = std::current_exception();
    }
  };
  TuneResult result;
  {
    const nb::gil_scoped_release unlocked;
    call.device->synchronize(call.stream);  // the tuner reads the group sizes
    result = tune(call.problem, {.limit = limit, .progress = report}, *call.device);
  }
  if (failure) std::rethrow_exception(failure);
  if (!result.save_error.empty()) throw Error("the tuned plan is not saved: " + result.save_error);
  nb::list tried;
  for (const TriedCandidate& each : result.candidates)
    tried.append(nb::make_tuple(each.choice, each.estimate_us, each.time_us, each.fault));
  return nb::make_tuple(result.winner, tried);
}

}  // namespace
}  // namespace heddle::python

NB_MODULE(_core, module) {
  using namespace heddle::python;
  // The table of array types lives until the process ends, and may keep this module alive.
  nb::set_leak_warnings(false);

  // NumPy's users catch a ValueError for shapes that disagree, and PyTorch's a RuntimeError.
  const nb::exception<heddle::Error> error(
      module, "Error",
      nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError)));
  error.attr("__module__") = "heddle";
  module.attr("version") = heddle::version();
  module.attr("observer") = observer_variable();

  define_packing(module);
  define_convolutions(module);
  define_einsum_and_permutes(module);
  define_product(module, "matmul", matmul_doc, "a"_a, "b"_a);
  define_product<nb::handle>(module, "grouped_matmul", grouped_doc, "a"_a, "b"_a, "group_sizes"_a);

  nb::class_<ObservedCall>(module, "ObservedCall")
      .def("record", record_of, nb::call_guard<nb::gil_scoped_release>())
      .def("is_tuned", is_tuned)
      .def("tune", tune_call, "limit"_a, "progress"_a.none());
}
