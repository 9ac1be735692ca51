#include "reference/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heddle::reference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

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

Verdict check_output(const Scratch& c, Format format, std::span<const Expected> samples) {
  const auto [unwritten, nans, strays] = c.census();
  if (strays > 0) return {fmt::format("{} elements outside c were written", strays), infinity};
  if (unwritten > 0) {
    return {fmt::format("{} of c's {} elements were not written", unwritten, c.size()), infinity};
  }
  if (nans > 0) return {fmt::format("{} of c's {} elements are NaN", nans, c.size()), infinity};

  std::vector<std::int64_t> offsets(samples.size());
  std::ranges::transform(samples, offsets.begin(), &Expected::offset);
  return compare(samples, c.gather(offsets), format);
}

Verdict with_guarded_workspace(const Plan& plan, Device& device,
                               const std::function<Verdict(const std::function<void()>&)>& verify) {
  if (plan.workspace_bytes() == 0) return verify([&] { plan.run(); });
  constexpr int promised_alignment = 16;
  const auto halves = static_cast<std::int64_t>(plan.workspace_bytes() + 1) / 2;
  const Scratch workspace(device,
                          Tensor(placeholder(0, promised_alignment), DataType::f16, {halves}));
  Verdict verdict = verify([&] { plan.run({}, workspace.data()); });
  if (const std::int64_t strays = workspace.census().strays; strays > 0) {
    return {fmt::format("{} bytes outside the workspace were written", 2 * strays), infinity};
  }
  return verdict;
}

}  // namespace heddle::reference
