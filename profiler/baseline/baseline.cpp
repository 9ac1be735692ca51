#include "baseline/baseline.hpp"

#include <algorithm>
#include <map>

#include "baseline/blas.hpp"
#include "types/extents.hpp"

namespace heddle::profiler {
namespace {

using reference::Product;
using reference::Trial;
using tuner::Contender;
using tuner::Stopwatch;

std::unique_ptr<Blas> open_blas(Device& device) {
  const bool nvidia = describe(device.info().target.target).vendor == Vendor::nvidia;
#ifdef HEDDLE_WITH_CUBLAS
  if (nvidia) return open_cublas(device);
#endif
#ifdef HEDDLE_WITH_HIPBLAS
  if (!nvidia) return open_hipblas(device);
#endif
  throw Error(std::string("the profiler was built without ") + (nvidia ? "cuBLASLt" : "hipBLASLt"));
}

bool has_scales(const GemmOptions& options) {
  return options.scale.present() || options.row_scale.present() || options.a_block_scales.present();
}

bool has_epilogue(const GemmOptions& options) {
  return has_scales(options) || options.bias.present() || options.row_bias.present() ||
         options.residual.present() || options.activation != Activation::none;
}

bool can_fuse(const GemmOptions& options) {
  return options.grouping == Grouping::none && !has_scales(options) &&
         !options.row_bias.present() && !options.residual.present() &&
         options.activation != Activation::relu6 && options.activation != Activation::silu;
}

void run_once(const BlasRun& run, const Trial& trial) {
  const auto& [a, b, c, options] = trial.problem();
  run({a.data, b.data, c.data, options.bias.data}, nullptr);
  trial.device().synchronize(nullptr);
}

/// The vendors may keep partial sums in the output's type and approximate activations, so this
/// allows more than heddle is allowed. It still shows a wrong set-up, and TF32.
void verify(const Baseline& baseline, Trial& trial) {
  trial.prepare(reference::Data::random);
  run_once(baseline.contender.run, trial);
  const reference::Verdict verdict = trial.check();
  const DataType input = trial.problem().a.type;
  const double allowed = is_integer(input)                                         ? 0
                         : input == DataType::f64                                  ? 0x1p-40
                         : input == DataType::f32 && !trial.problem().options.tf32 ? 0x1p-15
                                                                                   : 0x1p-5;
  if (!verdict.correct() && verdict.error > allowed) {
    throw Error(baseline.name + " is wrong: " + verdict.fault);
  }
}

std::size_t index_of_fastest(std::span<const Contender> contenders, const Stopwatch& stopwatch,
                             double budget_us) {
  if (contenders.size() == 1) return 0;
  const std::vector<double> times_us = stopwatch.median_us(contenders, budget_us);
  return std::ranges::min_element(times_us) - times_us.begin();
}

constexpr double choosing_budget_us = 80'000;

/// The first of the batches, which stands for all, or the groups that have an output.
std::vector<Product> calls_of(const reference::Products& products) {
  const bool grouped = products.problem().options.grouping != Grouping::none;
  std::vector<Product> calls;
  for (std::int64_t index = 0; index < products.size() && (grouped || index == 0); ++index) {
    if (products[index].m > 0 && products[index].n > 0) calls.push_back(products[index]);
  }
  return calls;
}

/// Runs the library's fastest algorithm on each of some products of the same extents.
BlasRun fastest_algorithm(const Blas& blas, const std::vector<Product>& alike, const Trial& trial,
                          const Stopwatch& stopwatch, double budget_us) {
  std::vector<Contender> working;
  std::string why_none = "it offers no algorithm";
  for (const BlasRun& algorithm : blas.algorithms(blas_call(trial.products(), alike))) {
    const BlasRun run = [=, problem = trial.problem()](const GemmPointers& all, Stream stream) {
      for (const Product& product : alike) algorithm(shifted(all, problem, product), stream);
    };
    try {
      run_once(run, trial);
      working.push_back({run});
    } catch (const Error& error) {
      why_none = error.what();
    }
  }
  if (working.empty()) throw Error(blas.name() + " cannot run this problem: " + why_none);
  return working[index_of_fastest(working, stopwatch, budget_us)].run;
}

/// One call for a plain or batched problem, and one for each group of a grouped one.
Baseline loop_of_calls(const Blas& blas, const Trial& trial, const Stopwatch& stopwatch) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Product>> by_extents;
  for (const Product& product : calls_of(trial.products())) {
    by_extents[{product.m, product.k}].push_back(product);
  }
  const double budget_us = choosing_budget_us / static_cast<double>(by_extents.size());
  std::vector<BlasRun> runs;
  runs.reserve(by_extents.size());
  for (const auto& [extents, alike] : by_extents) {
    runs.push_back(fastest_algorithm(blas, alike, trial, stopwatch, budget_us));
  }
  const bool grouped = trial.problem().options.grouping != Grouping::none;
  return {grouped ? "a loop of " + blas.name() : blas.name(),
          {[runs](const GemmPointers& pointers, Stream stream) {
            for (const BlasRun& run : runs) run(pointers, stream);
          }}};
}

Baseline fastest_verified(const Blas& blas, Trial& trial, const Stopwatch& stopwatch) {
  std::vector<std::function<Baseline()>> ways{
      [&] { return loop_of_calls(blas, trial, stopwatch); }};
  const auto& [a, b, c, options] = trial.problem();
  const bool has_grouped_call = bits_in(a.type) == 16 || (a.type == DataType::f32 && !options.tf32);
  if (options.grouping != Grouping::none && has_grouped_call) {
    ways.emplace_back([&] {
      const BlasRun run = blas.grouped(trial.products(), calls_of(trial.products()));
      return Baseline{"the grouped call, outside a graph", {run, /*capturable=*/false}};
    });
  }
  std::vector<std::string> names;
  std::vector<Contender> contenders;
  std::string failures;
  for (const auto& way : ways) {
    try {
      const Baseline baseline = way();
      verify(baseline, trial);
      names.push_back(baseline.name);
      contenders.push_back(baseline.contender);
    } catch (const Error& error) {
      failures += (failures.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  if (contenders.empty()) throw Error(failures);
  const std::size_t best = index_of_fastest(contenders, stopwatch, choosing_budget_us / 2);
  return {names[best] + (failures.empty() ? "" : " (" + failures + ")"), contenders[best]};
}

/// The same product on operands that the libraries take: i8 for u4, and dense 16-bit floats for
/// packed ones.
std::optional<GemmProblem> unpacked(GemmProblem problem) {
  auto& [a, b, c, options] = problem;
  const auto packed_like = [](Tensor like, DataType type, std::int64_t k, int place) {
    like.extents.at(like.rank - place) = k;
    const bool transposed = like.strides.at(like.rank - 1) != 1;
    if (transposed) like = like.transposed();
    const Tensor packed(nullptr, type, extents_of(like));
    return transposed ? packed.transposed() : packed;
  };
  if (options.a_metadata.present()) {
    a = packed_like(a, a.type, from_end(b, 2), 1);
  } else if (b.type == DataType::u4) {
    if (a.type == DataType::u4) a = packed_like(a, DataType::i8, from_end(a, 1), 1);
    b = packed_like(b, a.type, from_end(a, 1), 2);
  } else {
    return std::nullopt;
  }
  options.a_metadata = options.b_group_scales = options.b_order = options.a_zero_points =
      options.b_zero_points = {};
  return problem;
}

/// A baseline that rotates through operands of its own, whatever it is given.
Baseline on_other_operands(const GemmProblem& problem, std::span<const int> group_sizes,
                           Device& device) {
  Trial trial(device, problem, group_sizes);
  const auto stopwatch = std::make_shared<Stopwatch>(trial);
  Baseline baseline = fastest_baseline(trial, group_sizes, *stopwatch);
  baseline.name += " on dense " + std::string(name_of(problem.b.type));
  baseline.contender.run = [stopwatch, run = baseline.contender.run,
                            turn = std::make_shared<std::size_t>()](const GemmPointers&,
                                                                    Stream stream) {
    run(stopwatch->copies()[(*turn)++ % stopwatch->copies().size()], stream);
  };
  return baseline;
}

}  // namespace

/// Never closed, since a driver may shut down before static destructors run.
const Blas& blas_of(Device& device) {
  static auto& opened = *new std::map<Device*, std::unique_ptr<Blas>>;
  std::unique_ptr<Blas>& blas = opened[&device];
  if (!blas) blas = open_blas(device);
  return *blas;
}

Baseline fastest_baseline(Trial& trial, std::span<const int> group_sizes,
                          const Stopwatch& stopwatch) {
  const Blas& blas = blas_of(trial.device());
  if (const auto dense = unpacked(trial.problem()))
    return on_other_operands(*dense, group_sizes, trial.device());
  GemmProblem problem = trial.problem();
  GemmOptions& options = problem.options;
  if (is_byte(problem.a.type) &&
      (problem.a.type != DataType::i8 || problem.c.type != DataType::i32))
    throw Error("of bytes, the baseline takes only i8 to i32");
  if (!has_epilogue(options)) return fastest_verified(blas, trial, stopwatch);

  std::string why_plain;
  if (can_fuse(options)) {
    // The libraries' one gelu is the tanh form.
    if (options.activation == Activation::gelu) options.activation = Activation::gelu_tanh;
    Trial fused(trial.device(), problem, group_sizes);
    try {
      return fastest_verified(blas, fused, stopwatch);
    } catch (const Error& error) {
      why_plain = std::string(" (with it, ") + error.what() + ")";
    }
  }
  options.scale = options.row_scale = options.bias = options.row_bias = options.residual = {};
  options.a_block_scales = options.b_block_scales = {};
  options.activation = Activation::none;
  Trial plain(trial.device(), problem, group_sizes);
  Baseline baseline = fastest_verified(blas, plain, stopwatch);
  baseline.name += ", without the epilogue" + why_plain;
  return baseline;
}

}  // namespace heddle::profiler
