#include "reference/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heddle::reference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool residual_is_c(const GemmProblem& problem) {
  const Tensor& residual = problem.options.residual;
  return residual.present() && residual.data != nullptr && residual.data == problem.c.data;
}

/// A result that overflowed counts as the least number that does so, or the expected one above it.
double distance(double got, double expected, Format format) {
  if (!std::isinf(got)) return std::abs(got - expected);
  const double overflow = format == Format::f16   ? 65520
                          : format == Format::f64 ? infinity
                                                  : std::numeric_limits<float>::max();
  return std::max(0.0, overflow - (got > 0 ? expected : -expected));
}

Verdict compare(std::span<const Expected> samples, std::span<const std::uint64_t> bits,
                Format format) {
  Verdict verdict;
  double largest = 0;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Expected& sample = samples[i];
    const double got = decode(bits[i], format);
    const double error = distance(got, sample.value, format);
    verdict.error = std::max(verdict.error, error);
    largest = std::max(largest, std::abs(sample.value));
    if (!(error <= sample.tolerance) && wrong++ == 0) {
      verdict.fault =
          fmt::format("c[{}, {}] of product {} is {:.9g}, not {:.9g} within {:.2g}", sample.row,
                      sample.column, sample.product, got, sample.value, sample.tolerance);
    }
  }
  if (wrong > 0) verdict.fault += fmt::format(" ({} of {} samples are wrong)", wrong, bits.size());
  if (largest > 0) verdict.error /= largest;
  return verdict;
}

}  // namespace

Trial::Trial(Device& device, const GemmProblem& shape, std::span<const int> group_sizes,
             std::uint64_t seed)
    : device_(&device),
      seed_(seed),
      products_(shape, group_sizes),
      residual_is_c_(residual_is_c(shape)) {
  if (!shape.options.functor.empty()) throw Error("the reference cannot evaluate a functor");
  // What lies past the last group is left as poison, though within the tensors.
  const GemmProblem used = products_.used_part();
  GemmProblem problem = shape;
  GemmOptions& options = problem.options;
  for (const Slot slot : all_slots) {
    Tensor& tensor = *tensors_of(problem)[slot];
    if (!tensor.present() || slot == Slot::group_sizes) continue;
    if (slot == Slot::residual && residual_is_c_) {
      tensor.data = problem.c.data;
      patterns_[slot] = patterns_[Slot::c];
      continue;
    }
    const int k_dimension = slot == Slot::a   ? tensor.rank - 1
                            : slot == Slot::b ? tensor.rank - 2
                                              : -1;
    Scratch& scratch = tensors_[slot] = Scratch(device, tensor, k_dimension);
    scratch.use_only(*tensors_of(used)[slot], k_dimension);
    tensor.data = scratch.data();
    patterns_[slot] = pattern(slot, scratch);
    if (slot > Slot::c) scratch.fill(patterns_[slot]);
  }

  if (!group_sizes.empty()) {
    group_sizes_ = Buffer(device, group_sizes.size_bytes());
    device.copy(group_sizes_.data(), group_sizes.data(), group_sizes.size_bytes());
  }
  if (options.grouping != Grouping::none) {
    options.group_sizes = Tensor(group_sizes_.data(), DataType::i32, {std::ssize(group_sizes)});
  }
  products_ = Products(problem, group_sizes);
}

Pattern Trial::pattern(Slot slot, const Scratch& scratch, Data data) const {
  Pattern pattern =
      scratch.pattern(data, hash(seed_, static_cast<int>(slot)), /*negates=*/slot == Slot::b);
  if (slot == Slot::a_metadata) pattern.data = Data::metadata;
  if (slot == Slot::b_group_scales) pattern.data = Data::scales_and_zeros;
  if (slot == Slot::a_zero_points || slot == Slot::b_zero_points || slot == Slot::b_order) {
    pattern.data = Data::indices;
    // An order may also name the column after the last, which stands for zero.
    pattern.range =
        slot == Slot::b_order ? static_cast<u32>(extent_of(problem().a, columns) + 1) : 16;
  }
  return pattern;
}

void Trial::prepare(Data data) {
  for (const Slot slot : {Slot::a, Slot::b}) {
    patterns_[slot] = pattern(slot, tensors_[slot], data);
    tensors_[slot].fill(patterns_[slot]);
  }
  tensors_[Slot::c].poison();
  if (problem().options.beta != 0 || residual_is_c_) tensors_[Slot::c].fill(patterns_[Slot::c]);
}

Verdict Trial::check() {
  device_->synchronize(nullptr);
  const Scratch& c = tensors_[Slot::c];
  const auto [unwritten, nans, strays] = c.census();
  if (strays > 0) return {fmt::format("{} elements outside c were written", strays), infinity};
  if (unwritten > 0) {
    return {fmt::format("{} of c's {} elements were not written", unwritten, c.size()), infinity};
  }
  if (nans > 0) return {fmt::format("{} of c's {} elements are NaN", nans, c.size()), infinity};

  const auto [entry, is_new] = expected_.try_emplace(patterns_[Slot::a].data);
  std::vector<Expected>& samples = entry->second;
  if (is_new) samples = expected_samples(products_, patterns_);
  std::vector<std::int64_t> offsets(samples.size());
  std::ranges::transform(samples, offsets.begin(), &Expected::offset);
  return compare(samples, c.gather(offsets), patterns_[Slot::c].format);
}

Verdict Trial::verify(const std::function<void()>& run) {
  prepare(Data::signs);
  run();
  if (Verdict verdict = check(); !verdict.correct()) {
    verdict.fault += ", with inputs of +1 and -1";
    return verdict;
  }
  prepare(Data::random);
  run();
  return check();
}

Verdict Trial::verify(const Plan& plan) {
  if (plan.workspace_bytes() == 0) return verify([&] { plan.run(); });
  constexpr int promised_alignment = 16;
  const auto halves = static_cast<std::int64_t>(plan.workspace_bytes() + 1) / 2;
  const Scratch workspace(*device_,
                          Tensor(placeholder(0, promised_alignment), DataType::f16, {halves}));
  Verdict verdict = verify([&] { plan.run({}, workspace.data()); });
  if (const std::int64_t strays = workspace.census().strays; strays > 0) {
    return {fmt::format("{} bytes outside the workspace were written", 2 * strays), infinity};
  }
  return verdict;
}

}  // namespace heddle::reference
