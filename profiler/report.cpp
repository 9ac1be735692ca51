#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <iomanip>
#include <sstream>
#include <system_error>

#include "json.hpp"

namespace heddle::profiler {
namespace {

bool is_wrong(const Result& result) { return result.verdict && !result.verdict->correct(); }

void print_timing(const Timing& timing) {
  fmt::print("  {:.2f} us", timing.time_us);
  if (timing.flops > 0) fmt::print(", {:.4g} TFLOP/s", timing.flops / timing.time_us / 1e6);
  if (timing.floor_us) fmt::print(", floor {:.2f} us", *timing.floor_us);
  fmt::print("{}\n", timing.cache_is_cold ? "" : " (operands may stay in the L2 cache)");
}

void print_text(const Result& result) {
  fmt::print("{}{}\n  {}{}, {}", result.problem,
             result.count == 1 ? "" : fmt::format(" --count {}", result.count),
             to_string(result.target), result.target.emulated ? " (emulated on the CPU)" : "",
             result.kernel);
  if (const auto& verdict = result.verdict; verdict && verdict->correct()) {
    fmt::print(": correct, error {:.1e}", verdict->error);
  } else if (verdict) {
    fmt::print(": WRONG: {}", verdict->fault);
  }
  fmt::print("\n");
  if (result.timing) print_timing(*result.timing);
  if (result.timing && result.timing->baseline_us) {
    fmt::print("  {:.2f} us with {}: speedup {:.3f}x\n", *result.timing->baseline_us,
               result.baseline, result.timing->speedup().value_or(0));
  } else if (!result.baseline.empty()) {
    fmt::print("  baseline: {}\n", result.baseline);
  }
  for (const Candidate& candidate : result.explanation) {
    fmt::print("  candidate {}, estimated {:.2f} us: {}\n", candidate.choice, candidate.estimate_us,
               candidate.reason);
  }
  for (const TriedCandidate& tried : result.sweep) {
    const std::string outcome = !tried.correct() ? "FAILED: " + tried.fault
                                : tried.time_us  ? fmt::format("{:.2f} us", *tried.time_us)
                                                 : "correct";
    fmt::print("  tried {}, estimated {:.2f} us: {}\n", tried.choice, tried.estimate_us, outcome);
  }
  for (const std::string& folder : result.emitted) fmt::print("  wrote {}\n", folder);
}

constexpr const char* csv_header =
    "problem,target,kernel,correct,error,time_us,floor_us,baseline_us,speedup,baseline,count";

std::string csv_row(const Result& result) {
  std::ostringstream row;
  const auto text = [&row](const std::string& cell) { row << std::quoted(cell, '"', '"') << ','; };
  const auto number = [&row](std::optional<double> cell) {
    if (cell) row << *cell;
    row << ',';
  };
  const auto& verdict = result.verdict;
  const auto& timing = result.timing;
  text(result.problem);
  text(to_string(result.target));
  text(result.kernel);
  row << (!verdict ? "" : verdict->correct() ? "true" : "false") << ',';
  number(verdict ? std::optional(verdict->error) : std::nullopt);
  number(timing ? std::optional(timing->time_us) : std::nullopt);
  number(timing ? timing->floor_us : std::nullopt);
  number(timing ? timing->baseline_us : std::nullopt);
  number(timing ? timing->speedup() : std::nullopt);
  text(result.baseline);
  row << result.count;
  return row.str();
}

/// A line with the weighted geometric mean of a ratio of speeds, and the problem where it is least.
template <class Ratio>
std::string summarize(std::string_view name, const std::vector<Result>& results, Ratio ratio_of) {
  std::multimap<double, std::string> problems;
  double logs = 0, calls = 0;
  for (const Result& result : results) {
    const std::optional<double> ratio = result.timing ? ratio_of(*result.timing) : std::nullopt;
    if (!ratio) continue;
    problems.emplace(*ratio, result.problem);
    logs += static_cast<double>(result.count) * std::log(*ratio);
    calls += static_cast<double>(result.count);
  }
  if (problems.empty()) return "";
  const bool weighted = calls > static_cast<double>(problems.size());
  return fmt::format("{}: geometric mean {:.3f}x over {} problems{}, worst {:.3f}x ({})\n", name,
                     std::exp(logs / calls), problems.size(),
                     weighted ? fmt::format(" weighted by their {:.0f} calls", calls) : "",
                     problems.begin()->first, problems.begin()->second);
}

/// A line with the time of all calls, if a problem has several. Where some have a baseline, it is
/// of those alone.
std::string total_time(const std::vector<Result>& results) {
  const auto has_baseline = [](const Result& each) {
    return each.timing && each.timing->baseline_us;
  };
  const bool compared = std::ranges::any_of(results, has_baseline);
  double calls = 0, time_us = 0, baseline_us = 0;
  for (const Result& result : results) {
    if (!result.timing || has_baseline(result) != compared) continue;
    const auto count = static_cast<double>(result.count);
    calls += count;
    time_us += count * result.timing->time_us;
    baseline_us += count * result.timing->baseline_us.value_or(0);
  }
  if (calls == 0 || std::ranges::max(results, {}, &Result::count).count == 1) return "";
  return fmt::format("{:.0f} calls take {:.1f} us{}\n", calls, time_us,
                     compared ? fmt::format(", and {:.1f} us with the baseline: speedup {:.3f}x",
                                            baseline_us, baseline_us / time_us)
                              : "");
}

}  // namespace

Report::Report(const std::vector<CountedJob>& jobs) {
  for (const Job& job : jobs) {
    if (!job.settings.csv.empty()) write_csv(job.settings.csv, "");
  }
}

void Report::write_csv(const std::string& path, const std::string& row) {
  const auto [entry, is_new] =
      csv_files_.try_emplace(std::filesystem::absolute(path).lexically_normal(), path);
  std::ofstream& file = entry->second;
  if (is_new) file << csv_header << '\n';
  if (!(file << row << std::flush)) {
    throw Error(fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)));
  }
}

void Report::add(const Result& result, const Settings& settings) {
  results_.push_back(result);
  if (settings.json) {
    fmt::print("{}\n", to_json(result));
    printed_json_ = true;
  } else {
    print_text(result);
  }
  if (std::fflush(stdout) != 0) throw Error("cannot write to the standard output");
  if (!settings.csv.empty()) write_csv(settings.csv, csv_row(result) + '\n');
}

void Report::print_summary(std::int64_t lines_not_served) const {
  const auto checked = std::ranges::count_if(
      results_, [](const Result& result) { return result.verdict.has_value(); });
  if (checked == 0) return;
  std::ptrdiff_t failed = 0;
  for (const Result& result : results_) {
    failed += std::ranges::count(result.sweep, false, &TriedCandidate::correct);
  }
  const auto share_of_floor = [](const Timing& timing) {
    return timing.floor_us ? std::optional(*timing.floor_us / timing.time_us) : std::nullopt;
  };
  fmt::print(printed_json_ ? stderr : stdout, "\n{} of {} problems correct{}{}\n{}{}{}",
             checked - std::ranges::count_if(results_, is_wrong), checked,
             failed > 0 ? fmt::format(", but {} swept candidates failed", failed) : "",
             lines_not_served > 0 ? fmt::format("; lines not served: {}", lines_not_served) : "",
             summarize("speed against the floor", results_, share_of_floor),
             summarize("speedup over the baseline", results_, std::mem_fn(&Timing::speedup)),
             total_time(results_));
}

bool Report::all_correct() const {
  return std::ranges::none_of(results_, [](const Result& result) {
    return is_wrong(result) || !std::ranges::all_of(result.sweep, &TriedCandidate::correct);
  });
}

void print_targets(bool json) {
  constexpr std::string_view row = "{:<9}{:<8}{:<7}{:<6}{:<12}{}\n";
  if (!json) fmt::print(row, "target", "vendor", "atom", "wave", "shared KiB", "also runs on");
  for (int index = 0; index < target_count; ++index) {
    const TargetInfo target = describe(static_cast<Target>(index));
    if (json) {
      fmt::print("{}\n", to_json(target));
    } else {
      fmt::print(row, target.name, target.vendor == Vendor::nvidia ? "NVIDIA" : "AMD",
                 name_of(target.matrix_atom), target.wave_size, target.shared_kib, target.family);
    }
  }
  if (json) return;
  fmt::print("\nemu:TARGET emulates a target on the CPU.\n");
  if (gpu_count() == 0) fmt::print("This machine has no GPU device ({}).\n", why_no_gpu());
  for (int ordinal = 0; ordinal < gpu_count(); ++ordinal) {
    try {
      const DeviceInfo& info = gpu(ordinal).info();
      fmt::print("GPU {}: {}, {}\n", ordinal, info.name, to_string(info.target));
    } catch (const Error& error) {
      fmt::print("GPU {}: {}\n", ordinal, error.what());
    }
  }
}

}  // namespace heddle::profiler
