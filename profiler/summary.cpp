#include "summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace heddle::profiler {

Mean::Mean(std::span<const Result> results, Ratio ratio) {
  double logs = 0;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::optional<double> each = ratio_of(results[index], ratio);
    if (!each) continue;
    if (problems++ == 0 || *each < worst) worst = *each, worst_index = index;
    const auto count = static_cast<double>(results[index].count);
    logs += count * std::log(*each);
    calls += count;
  }
  if (problems > 0) value = std::exp(logs / calls);
}

std::string coverage_of(const Mean& mean) {
  const bool weighted = mean.calls > static_cast<double>(mean.problems);
  return fmt::format("over {} problem{}{}", mean.problems, mean.problems == 1 ? "" : "s",
                     weighted ? fmt::format(" weighted by their {:.0f} calls", mean.calls) : "");
}

std::string verdict_of(const Run& run) {
  std::ptrdiff_t checked = 0, failed = 0;
  for (const Result& result : run.results) {
    checked += int{result.verdict.has_value()};
    failed += std::ranges::count(result.sweep, false, &TriedCandidate::correct);
  }
  if (checked == 0) return "";
  std::string text =
      fmt::format("{} of {} problems correct",
                  checked - std::ranges::count_if(run.results, &Result::is_wrong), checked);
  if (failed > 0) text += fmt::format(", but {} swept candidates failed", failed);
  if (!run.failures.empty()) text += fmt::format("; {} could not run", run.failures.size());
  if (run.left_out() > 0) text += fmt::format("; stopped with {} left", run.left_out());
  if (run.lines_not_served > 0) text += fmt::format("; lines not served: {}", run.lines_not_served);
  return text;
}

std::string total_time(std::span<const Result> results) {
  const bool compared = Mean(results, &Timing::speedup).problems > 0;
  double calls = 0, time_us = 0, baseline_us = 0;
  for (const Result& result : results) {
    if (!result.timing || result.timing->baseline_us.has_value() != compared) continue;
    const auto count = static_cast<double>(result.count);
    calls += count;
    time_us += count * result.timing->time_us;
    baseline_us += count * result.timing->baseline_us.value_or(0);
  }
  if (calls == 0 || std::ranges::max(results, {}, &Result::count).count == 1) return "";
  return fmt::format("{:.0f} calls take {:.1f} us{}", calls, time_us,
                     compared ? fmt::format(", and {:.1f} us with the baseline: speedup {:.3f}x",
                                            baseline_us, baseline_us / time_us)
                              : "");
}

std::string summary_of(const Run& run) {
  const auto speed = [&](std::string_view name, Ratio ratio) -> std::string {
    const Mean mean(run.results, ratio);
    if (mean.problems == 0) return "";
    return fmt::format("{}: geometric mean {:.3f}x {}, worst {:.3f}x ({})", name, mean.value,
                       coverage_of(mean), mean.worst, run.results[mean.worst_index].problem);
  };
  std::string text;
  for (const std::string& line :
       {verdict_of(run), speed("speed against the floor", &Timing::share_of_floor),
        speed("speedup over the baseline", &Timing::speedup), total_time(run.results)}) {
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

}  // namespace heddle::profiler
