#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iomanip>
#include <sstream>
#include <utility>

#include "json.hpp"
#include "outputs.hpp"
#include "page/page.hpp"
#include "progress.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

void print_timing(const Timing& timing) {
  fmt::print("  {:.2f} us", timing.time_us);
  if (timing.work.flops > 0)
    fmt::print(", {:.4g} TFLOP/s", timing.work.flops / timing.time_us / 1e6);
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

}  // namespace

Report::Report(const Command& command)
    : sums_up_(command.kind != Command::Kind::single),
      all_{.lines_not_served = command.lines_not_served} {
  for (const Job& job : command.jobs) {
    if (job.settings.compile_only) continue;
    for (Run* run : runs_of(job.settings)) ++run->planned;
  }
}

std::vector<Run*> Report::runs_of(const Settings& settings) {
  if (settings.report.empty()) return {&all_};
  const Run empty{.lines_not_served = all_.lines_not_served};
  return {&all_, &pages_.try_emplace(true_name(settings.report), empty).first->second};
}

void Report::write(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    complain(error.what());
    wrote_all_ = false;
  }
}

void Report::write_csv(const std::string& path, const Result& result) {
  const auto [entry, is_new] = csv_files_.try_emplace(true_name(path), path);
  std::ofstream& file = entry->second;
  if (is_new) file << csv_header << '\n';
  if (!(file << csv_row(result) << '\n' << std::flush)) fail_to("write " + path, errno);
}

void Report::add(const Result& result, const Settings& settings) {
  for (Run* run : runs_of(settings)) run->results.push_back(result);
  if (!settings.csv.empty()) write([&] { write_csv(settings.csv, result); });
  printed_json_ |= settings.json;
  clear_progress();
  write([&] {
    settings.json ? fmt::print("{}\n", to_json(result)) : print_text(result);
    flush_output();
  });
}

void Report::add_failure(const std::string& reason, const Settings& settings) {
  for (Run* run : runs_of(settings)) run->failures.push_back(reason);
  complain(reason);
}

void Report::finish() {
  if (std::exchange(finished_, true)) return;
  clear_progress();
  for (const auto& page : pages_) {
    if (!page.second.results.empty()) write([&] { write_file(page.first, page_of(page.second)); });
  }
  const std::string summary = summary_of(all_);
  if (!sums_up_ || summary.empty()) return;
  write([&] {
    fmt::print(printed_json_ ? stderr : stdout, "\n{}", summary);
    flush_output();
  });
}

bool Report::all_correct() const {
  return std::ranges::none_of(all_.results, [](const Result& result) {
    return result.is_wrong() || !std::ranges::all_of(result.sweep, &TriedCandidate::correct);
  });
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw Error("cannot write to the standard output");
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
