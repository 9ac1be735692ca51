// A panel with its scales written around it, which is what both SVG and text show.
#pragma once

#include <array>

#include "heddle/picture.hpp"

namespace heddle {

struct PanelTable {
  explicit PanelTable(const Picture::Panel& panel);

  std::vector<std::vector<Picture::Cell>> rows;
  std::size_t across;       ///< the first rows, which hold the scales that go across
  std::size_t top;          ///< those, and a row with the names that go down
  std::size_t left;         ///< the columns beside them; the last holds the names that go across
  std::vector<int> widths;  ///< of each column, in characters
};

/// The red, green and blue of a hue, each from 0 to 1.
std::array<double, 3> colour_of(double hue);

}  // namespace heddle
