#include "page/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "heddle/compiler.hpp"
#include "page/charts.hpp"
#include "page/style.hpp"
#include "picture/markup.hpp"
#include "replay/fields.hpp"

namespace heddle::profiler {
namespace {

using Results = std::span<const Result>;
using Describe = std::function<std::string(const Result&)>;

std::set<std::string> distinct(Results results, const Describe& describe) {
  std::set<std::string> texts;
  for (const Result& result : results) texts.insert(describe(result));
  texts.erase("");
  return texts;
}

std::string link_to(std::size_t index) {
  return fmt::format("<a href='#case{0}'>case {0}</a>", index + 1);
}

std::string heading(const Run& run) {
  std::string devices;
  for (const std::string& device : distinct(run.results, [](const Result& result) {
         return fmt::format("{} ({})", to_string(result.target), result.device);
       }))
    devices += (devices.empty() ? " on " : ", ") + device;
  std::string text = fmt::format("<h1>heddle {}{}</h1>\n", version(), escaped(devices));
  for (const std::string& line : {verdict_of(run), total_time(run.results)}) {
    if (!line.empty()) text += fmt::format("<p>{}.</p>\n", line);
  }
  if (std::ranges::any_of(run.results, [](const Result& each) { return each.target.emulated; }))
    text += "<p class='faint'>The emulator checks results on the CPU, and is never timed.</p>\n";
  return text;
}

std::string cards(Results results) {
  std::string text;
  const auto add = [&](const std::string& figure, std::string_view name,
                       const std::string& remark) {
    text += fmt::format("<div><b>{}</b>{}<small>{}</small></div>\n", figure, name, remark);
  };
  const auto add_mean = [&](Ratio ratio, std::string_view name, auto show) {
    const Mean mean(results, ratio);
    if (mean.problems == 1) add(show(mean.value), name, link_to(mean.worst_index));
    if (mean.problems <= 1) return;
    add(show(mean.value), name, "geometric mean " + coverage_of(mean));
    add(show(mean.worst), "at worst", link_to(mean.worst_index));
  };
  add_mean(&Timing::speedup, "the baseline's speed",
           [](double x) { return fmt::format("{:.2f}x", x); });
  add_mean(&Timing::share_of_floor, "of the floor's speed",
           [](double x) { return fmt::format("{:.0f}%", 100 * x); });
  return text.empty() ? "" : "<div class='cards'>\n" + text + "</div>\n";
}

std::string faults(const Run& run) {
  std::string items;
  for (std::size_t index = 0; index < run.results.size(); ++index) {
    const Result& result = run.results[index];
    const auto add = [&](const std::string& fault) {
      items += fmt::format("<li>{}, <code>{}</code>: {}</li>\n", link_to(index),
                           escaped(result.problem), escaped(fault));
    };
    if (result.verdict && result.is_wrong()) add(result.verdict->fault);
    for (const TriedCandidate& tried : result.sweep) {
      if (!tried.correct()) add(fmt::format("the candidate {}: {}", tried.choice, tried.fault));
    }
  }
  for (const std::string& failure : run.failures) items += "<li>" + escaped(failure) + "</li>\n";
  return items.empty() ? "" : "<h2 class='bad'>What went wrong</h2>\n<ul>\n" + items + "</ul>\n";
}

/// A bar from 1x, on a logarithmic scale that all rows share.
Describe speedup_bar(Results results) {
  double low = std::log(0.8), high = std::log(1.25);
  for (const Result& result : results) {
    const double each = std::log(ratio_of(result, &Timing::speedup).value_or(1));
    low = std::min(low, each), high = std::max(high, each);
  }
  return [=](const Result& result) -> std::string {
    const std::optional<double> speedup = ratio_of(result, &Timing::speedup);
    if (!speedup) return "";
    const auto percent = [&](double x) { return 100 * (std::log(x) - low) / (high - low); };
    const double even = percent(1), end = percent(*speedup);
    return fmt::format(
        "<div class='bar'><i class='{}' style='left:{:.1f}%;width:{:.1f}%'></i>"
        "<u style='left:{:.1f}%'></u></div>",
        end < even ? "bad" : "", std::min(even, end), std::abs(end - even), even);
  };
}

std::string problem_cell(const Result& result, bool with_target, bool with_baseline) {
  std::string remark = (with_target ? to_string(result.target) + ", " : "") + result.kernel;
  if (with_baseline && !result.baseline.empty()) remark += "; baseline: " + result.baseline;
  if (result.timing && !result.timing->cache_is_cold) remark += "; may stay in the L2 cache";
  std::string words;  // each in a box, or a browser would break a line between an option's hyphens
  for (const std::string_view word : replay::split(result.problem, ' '))
    words += fmt::format("<span>{}</span> ", escaped(word));
  return fmt::format("<code>{}</code><small>{}</small>", words, escaped(remark));
}

std::string verdict_cell(const Result& result) {
  if (!result.verdict) return "not run";
  return result.is_wrong() ? "<b class='bad'>WRONG</b>" : "correct";
}

/// A column that no case has a value for is left out.
std::string table(Results results) {
  if (results.empty()) return "";
  const auto timed = [](fmt::format_string<double> format, auto value_of) -> Describe {
    return [=](const Result& result) -> std::string {
      const std::optional<double> value =
          result.timing ? value_of(*result.timing) : std::optional<double>();
      return value > 0 ? fmt::format(format, value.value_or(0)) : "";
    };
  };
  const std::set<std::string> baselines = distinct(results, &Result::baseline);
  const bool targets_differ =
      distinct(results, [](const Result& each) { return to_string(each.target); }).size() > 1;
  const bool counted = std::ranges::any_of(results, [](const Result& r) { return r.count != 1; });
  std::vector<std::pair<const char*, Describe>> columns{
      {"problem and kernel",
       [&](const Result& r) { return problem_cell(r, targets_differ, baselines.size() > 1); }},
      {"calls", [&](const Result& r) { return counted ? std::to_string(r.count) : ""; }},
      {"result", verdict_cell},
      {"error",
       [](const Result& r) {
         return r.verdict && std::isfinite(r.verdict->error)
                    ? fmt::format("{:.1e}", r.verdict->error)
                    : "";
       }},
      {"&micro;s", timed("{:.2f}", [](const Timing& t) { return t.time_us; })},
      {"TFLOP/s", timed("{:.1f}", [](const Timing& t) { return t.work.flops / t.time_us / 1e6; })},
      {"TB/s", timed("{:.2f}", [](const Timing& t) { return t.work.bytes / t.time_us / 1e6; })},
      {"of floor",
       timed("{:.0f}%", [](const Timing& t) { return 100 * t.share_of_floor().value_or(0); })},
      {"baseline &micro;s", timed("{:.2f}", [](const Timing& t) { return t.baseline_us; })},
      {"speed-up", timed("<b>{:.2f}x</b>", [](const Timing& t) { return t.speedup(); })},
      {"", speedup_bar(results)}};
  std::erase_if(columns,
                [&](const auto& column) { return distinct(results, column.second).empty(); });

  std::string text = "<h2>Cases</h2>\n";
  if (baselines.size() == 1)
    text += fmt::format("<p class='faint'>Baseline: {}</p>\n", escaped(*baselines.begin()));
  text += "<table>\n<tr><th></th>";
  for (const auto& column : columns) text += fmt::format("<th>{}</th>", column.first);
  for (std::size_t index = 0; index < results.size(); ++index) {
    text += fmt::format("</tr>\n<tr id='case{0}'><td class='faint'>{0}</td>", index + 1);
    for (const auto& column : columns) text += "<td>" + column.second(results[index]) + "</td>";
  }
  return text + "</tr>\n</table>\n";
}

}  // namespace

std::string page_of(const Run& run) {
  const bool has_floor = Mean(run.results, &Timing::share_of_floor).problems > 0;
  return fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'/>\n"
      "<meta name='viewport' content='width=device-width'/>\n<title>heddle-profiler</title>\n"
      "<style>{}</style>\n</head>\n<body>\n{}{}{}<div class='charts'>\n{}</div>\n{}"
      "<footer>{}</footer>\n</body>\n</html>\n",
      style_sheet, heading(run), cards(run.results), faults(run), charts_of(run.results),
      table(run.results),
      has_floor
          ? "The floor is the least time that an H100's arithmetic and memory allow, plus one "
            "launch. Bytes count each tensor once."
          : "");
}

}  // namespace heddle::profiler
