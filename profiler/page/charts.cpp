#include "page/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "page/plot.hpp"
#include "picture/markup.hpp"

namespace heddle::profiler {
namespace {

struct Case {
  std::size_t number;
  std::string hint;
  std::string style;
  Timing timing;
};
using Cases = std::vector<Case>;

Cases only(Cases cases, const std::function<bool(const Timing&)>& wanted) {
  std::erase_if(cases, [&](const Case& each) { return !wanted(each.timing); });
  return cases;
}

std::string figure(std::string_view title, const Plot& plot, const Cases& cases,
                   std::string_view remark) {
  std::map<std::string, std::string> styles;
  for (const Case& each : cases) styles[each.timing.work.type] = each.style;
  std::string legend;
  for (const auto& [type, style] : styles)
    legend += fmt::format("<span class='key {}'>{}</span> ", style, escaped(type));
  return fmt::format("<figure><h2>{}</h2>\n{}<figcaption>{}<br>{}</figcaption></figure>\n", title,
                     plot.svg(), legend, remark);
}

/// The limits of a chip, if they are known.
struct Roofs {
  std::vector<Point> corners{};  ///< which the plot must reach
  std::function<void(Plot&)> draw{};
  std::string figures{};
};

/// Each case at the rate of some work, with its baseline.
std::string rate_figure(std::string_view title, const Plot::Axis& across, const Plot::Axis& up,
                        const Cases& cases, const std::function<Point(const Work&, double)>& place,
                        const Roofs& roofs) {
  std::vector<Point> points = roofs.corners;
  for (const Case& each : cases) {
    const Timing& timing = each.timing;
    points.push_back(place(timing.work, timing.time_us));
    points.push_back(place(timing.work, timing.baseline_us.value_or(timing.time_us)));
  }
  Plot plot(across, up, points);
  if (!roofs.corners.empty()) roofs.draw(plot);
  bool compared = false;
  for (const auto& [number, hint, style, timing] : cases) {
    if (!timing.baseline_us) continue;
    const Point theirs = place(timing.work, *timing.baseline_us);
    plot.add_line(theirs, place(timing.work, timing.time_us), "tie");
    plot.add_dot(theirs, "baseline", number, hint);
    compared = true;
  }
  for (const auto& [number, hint, style, timing] : cases)
    plot.add_dot(place(timing.work, timing.time_us), style, number, hint);
  return figure(title, plot, cases,
                (compared ? "A ring is the baseline. " : "") +
                    (roofs.corners.empty() ? "The limits of this chip are not known."
                                           : "An H100 sustains " + escaped(roofs.figures) + "."));
}

std::string roofline(const Cases& cases) {
  if (cases.empty()) return "";
  std::map<double, std::set<std::string>> types_by_peak;
  double slope = 0;
  for (const Case& each : cases) {
    if (const auto& limits = each.timing.limits) {
      types_by_peak[limits->tflop_s].insert(each.timing.work.type);
      slope = limits->tb_s;
    }
  }
  Roofs roofs{.figures = fmt::format("{:.1f} TB/s", slope)};
  for (const auto& [peak, types] : types_by_peak) {
    roofs.corners.push_back({peak / slope, peak});
    roofs.figures += fmt::format("; {:.0f} TFLOP/s in {}", peak, fmt::join(types, ", "));
  }
  roofs.draw = [&](Plot& plot) {
    for (const Point corner : roofs.corners) plot.add_level(corner);
    const double x = std::max(plot.least().x, plot.least().y / slope);
    plot.add_line({x, x * slope}, roofs.corners.back(), "roof");
  };
  const auto place = [](const Work& work, double time_us) {
    return Point{work.flops / work.bytes, work.flops / time_us / 1e6};
  };
  return rate_figure("Roofline", {"FLOP for each byte"}, {"TFLOP/s"}, cases, place, roofs);
}

/// For what has no arithmetic, and so no place on the roofline.
std::string bandwidth(const Cases& cases) {
  if (cases.empty()) return "";
  Roofs roofs;
  for (const Case& each : cases) {
    if (const auto& limits = each.timing.limits) {
      roofs = {{{each.timing.work.bytes / 1e6, limits->tb_s}},
               [y = limits->tb_s](Plot& plot) { plot.add_level({plot.least().x, y}); },
               fmt::format("{:.1f} TB/s", limits->tb_s)};
    }
  }
  const auto place = [](const Work& work, double time_us) {
    return Point{work.bytes / 1e6, work.bytes / time_us / 1e6};
  };
  return rate_figure("Bandwidth, where no arithmetic is counted", {"MB read and written"}, {"TB/s"},
                     cases, place, roofs);
}

std::string speedups(Cases cases) {
  if (cases.size() < 2) return "";
  const auto speedup = [](const Case& each) { return each.timing.speedup().value_or(1); };
  std::ranges::stable_sort(cases, {}, speedup);
  std::vector<Point> points{{1, 1}};
  for (const Case& each : cases)
    points.push_back({static_cast<double>(points.size()), speedup(each)});
  Plot plot({"cases, from the worst to the best", false}, {"speed-up"}, points);
  plot.add_level({plot.least().x, 1});
  for (std::size_t index = 0; index < cases.size(); ++index)
    plot.add_dot(points[index + 1], cases[index].style, cases[index].number, cases[index].hint);
  const auto slower = std::ranges::count_if(points, [](Point point) { return point.y < 1; });
  return figure(
      "Speed-up over the baseline", plot, cases,
      fmt::format("Below the line the baseline is faster: {} of {}.", slower, cases.size()));
}

}  // namespace

std::string charts_of(std::span<const Result> results) {
  constexpr std::size_t colours = 10;  // of the style sheet
  std::map<std::string, std::size_t> colour_of;
  Cases cases;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::optional<Timing>& timing = results[index].timing;
    if (!timing || timing->work.bytes <= 0) continue;
    const std::size_t colour =
        colour_of.try_emplace(timing->work.type, colour_of.size() % colours).first->second;
    cases.push_back(
        {index + 1,
         fmt::format("{}. {}\n{:.2f} us", index + 1, results[index].problem, timing->time_us),
         fmt::format("c{}", colour), *timing});
  }
  return roofline(only(cases, [](const Timing& timing) { return timing.work.flops > 0; })) +
         speedups(only(cases, [](const Timing& timing) { return timing.speedup().has_value(); })) +
         bandwidth(only(cases, [](const Timing& timing) { return timing.work.flops <= 0; }));
}

}  // namespace heddle::profiler
