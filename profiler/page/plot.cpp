#include "page/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "picture/markup.hpp"

namespace heddle::profiler {
namespace {

constexpr double width = 620, height = 400, left = 58, right = width - 40, top = 10,
                 bottom = height - 44;

}  // namespace

double Plot::Scale::pixel(double value) const {
  const double share = logarithmic ? std::log(value / least) / std::log(most / least)
                                   : (value - least) / (most - least);
  return std::lerp(first_pixel, last_pixel, share);
}

/// Round values, as many as have room.
std::vector<double> Plot::Scale::ticks() const {
  std::vector<double> values;
  if (!logarithmic) {
    const double unit = std::pow(10, std::floor(std::log10(std::max(most / 2, 1.0))));
    const double step = most / unit > 10 ? 2 * unit : unit;
    for (int index = 1; index * step <= most; ++index) values.push_back(index * step);
    return values;
  }
  const double decades = std::log10(most / least);
  const std::vector<double> digits =
      decades > 3.5 ? std::vector{1.0}
      : decades > 1 ? std::vector{1.0, 2.0, 5.0}
                    : std::vector{1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0};
  for (int power = static_cast<int>(std::floor(std::log10(least))); std::pow(10, power) <= most;
       ++power) {
    for (const double digit : digits) {
      const double value = digit * std::pow(10, power);
      if (value >= least && value <= most) values.push_back(value);
    }
  }
  return values;
}

Plot::Plot(const Axis& across, const Axis& up, const std::vector<Point>& points)
    : radius_(points.size() > 100 ? 3 : 4.5) {
  const auto scale = [&](const Axis& axis, double Point::* which, double first, double last) {
    const auto [low, high] = std::ranges::minmax(points, {}, which);
    const double least = low.*which, most = high.*which,
                 room = std::max(std::pow(most / least, 0.07), 1.2);
    return axis.logarithmic ? Scale{true, least / room, most * room, first, last}
                            : Scale{false, least - 0.5, most + 0.5, first, last};
  };
  x_ = scale(across, &Point::x, left, right);
  y_ = scale(up, &Point::y, bottom, top);
  for (const double x : x_.ticks()) {
    add_line({x, y_.least}, {x, y_.most}, "grid");
    body_ += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{:g}</text>\n", x_.pixel(x),
                         bottom + 16, x);
  }
  for (const double y : y_.ticks()) {
    add_line({x_.least, y}, {x_.most, y}, "grid");
    body_ += fmt::format("<text x='{}' y='{:.1f}' text-anchor='end'>{:g}</text>\n", left - 6,
                         y_.pixel(y) + 4, y);
  }
  body_ += fmt::format(
      "<rect class='frame' x='{}' y='{}' width='{}' height='{}'/>\n"
      "<text x='{}' y='{}' text-anchor='middle'>{}</text>\n"
      "<text transform='translate(13 {}) rotate(-90)' text-anchor='middle'>{}</text>\n",
      left, top, right - left, bottom - top, (left + right) / 2, height - 8, escaped(across.title),
      (top + bottom) / 2, escaped(up.title));
}

void Plot::add_line(Point from, Point to, std::string_view style) {
  body_ += fmt::format("<path class='{}' d='M{:.1f} {:.1f}L{:.1f} {:.1f}'/>\n", style,
                       x_.pixel(from.x), y_.pixel(from.y), x_.pixel(to.x), y_.pixel(to.y));
}

void Plot::add_dot(Point at, std::string_view style, std::size_t number, std::string_view hint) {
  body_ += fmt::format(
      "<a href='#case{}'><circle class='{}' cx='{:.1f}' cy='{:.1f}' r='{}'><title>{}</title>"
      "</circle></a>\n",
      number, style, x_.pixel(at.x), y_.pixel(at.y), radius_, escaped(hint));
}

void Plot::add_level(Point from) {
  add_line(from, {x_.most, from.y}, "roof");
  body_ += fmt::format("<text class='level' x='{}' y='{:.1f}'>{:g}</text>\n", right + 5,
                       y_.pixel(from.y) + 4, from.y);
}

std::string Plot::svg() const {
  return fmt::format("<svg role='img' viewBox='0 0 {} {}'>\n{}</svg>\n", width, height, body_);
}

}  // namespace heddle::profiler
