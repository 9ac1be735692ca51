#include "picture/table.hpp"

#include <algorithm>
#include <cmath>

namespace heddle {
namespace {

/// A value is left out where neither it nor a slower one has changed.
std::string label(const std::vector<Picture::Scale>& scales, std::size_t which, std::size_t at) {
  const auto changes = [at](const Picture::Scale& scale) {
    return at == 0 || scale.values.at(at) != scale.values.at(at - 1);
  };
  const bool shown = std::ranges::any_of(std::span(scales).first(which + 1), changes);
  return shown ? std::to_string(scales[which].values.at(at)) : "";
}

}  // namespace

PanelTable::PanelTable(const Picture::Panel& panel)
    : across(panel.across.size()),
      top(across + std::size_t{!panel.down.empty()}),
      left(std::max<std::size_t>(panel.down.size(), 1)) {
  if (panel.rows.empty()) return;
  const std::size_t columns = std::ranges::max_element(panel.rows, {}, std::ranges::size)->size();
  rows.assign(top + panel.rows.size(), std::vector<Picture::Cell>(left + columns));
  for (std::size_t d = 0; d < panel.across.size(); ++d) {
    rows[d][left - 1].text = panel.across[d].name;
    for (std::size_t x = 0; x < columns; ++x) rows[d][left + x].text = label(panel.across, d, x);
  }
  for (std::size_t d = 0; d < panel.down.size(); ++d) {
    rows[top - 1][d].text = panel.down[d].name;
    for (std::size_t y = 0; y < panel.rows.size(); ++y)
      rows[top + y][d].text = label(panel.down, d, y);
  }
  for (std::size_t y = 0; y < panel.rows.size(); ++y)
    std::ranges::copy(panel.rows[y], rows[top + y].data() + left);

  widths.resize(left + columns);
  for (const auto& row : rows) {
    for (std::size_t x = 0; x < row.size(); ++x)
      widths[x] = std::max(widths[x], static_cast<int>(row[x].text.size()));
  }
  const std::span of_cells = std::span(widths).subspan(left);
  if (columns > 0) std::ranges::fill(of_cells, std::ranges::max(of_cells));
}

std::array<double, 3> colour_of(double hue) {
  const auto part = [hue](double peak) {
    return std::clamp(2 - 6 * std::abs(std::remainder(hue - peak, 1.0)), 0.0, 1.0);
  };
  return {part(0), part(1.0 / 3), part(2.0 / 3)};
}

}  // namespace heddle
