// A chart with logarithmic axes, as SVG for the page's style sheet.
#pragma once

#include <string>
#include <vector>

namespace heddle::profiler {

/// Both are positive and finite.
struct Point {
  double x, y;
};

class Plot {
 public:
  struct Axis {
    std::string title;
    bool logarithmic = true;
  };

  /// The axes reach a little beyond the points.
  Plot(const Axis& across, const Axis& up, const std::vector<Point>& points);

  Point least() const { return {x_.least, y_.least}; }

  // A style is a list of CSS classes.
  void add_line(Point from, Point to, std::string_view style);
  /// It links to the row of a case, and shows its hint under the pointer.
  void add_dot(Point at, std::string_view style, std::size_t number, std::string_view hint);
  /// A line from the point to the right edge, with its value beyond that.
  void add_level(Point from);

  std::string svg() const;

 private:
  struct Scale {
    bool logarithmic;
    double least, most;
    double first_pixel, last_pixel;

    double pixel(double value) const;
    std::vector<double> ticks() const;
  };

  Scale x_, y_;
  double radius_;
  std::string body_;
};

}  // namespace heddle::profiler
