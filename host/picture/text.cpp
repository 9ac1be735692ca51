// Pictures in the terminal.
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <numeric>

#include "heddle/arch/error.hpp"
#include "picture/table.hpp"
#include "system/environment.hpp"

namespace heddle {
namespace {

/// Black on one of the three palest levels of the 256-colour cube, which any theme leaves alone.
std::string painted(const std::string& text, double hue) {
  long cube = 0;
  for (const double part : colour_of(hue)) cube = 6 * cube + 3 + std::lround(2 * part);
  return fmt::format("\033[38;5;16;48;5;{}m{}\033[0m", 16 + cube, text);
}

/// The scales at the left, and the columns from `first` up to `end`.
std::string block_of(const PanelTable& table, std::size_t first, std::size_t end, bool coloured) {
  std::string block;
  for (const auto& row : table.rows) {
    for (std::size_t x = 0; x < end; x = x + 1 == table.left ? first : x + 1) {
      const Picture::Cell& cell = row[x];
      const std::string text =
          fmt::format(" {:>{}}{}", cell.text, table.widths[x], x + 1 == table.left ? " " : "");
      block += coloured && cell.hue ? painted(text, *cell.hue) : text;
    }
    block.erase(block.find_last_not_of(' ') + 1);
    block += '\n';
  }
  return block;
}

std::string text_of(const Picture::Panel& panel, bool coloured, int width) {
  const PanelTable table(panel);
  std::string text = panel.title + '\n';
  if (const std::size_t columns = table.widths.size(); columns > table.left) {
    const auto left = static_cast<int>(table.left);
    const int margin = std::accumulate(table.widths.begin(), table.widths.begin() + left, left + 1);
    const std::size_t fitting =
        width > 0 ? std::max((width - margin) / (table.widths.back() + 1), 1) : columns;
    for (std::size_t first = table.left; first < columns; first += fitting) {
      if (first > table.left) text += '\n';
      text += block_of(table, first, std::min(first + fitting, columns), coloured);
    }
  }
  for (const std::string& note : panel.notes) text += note + '\n';
  return text;
}

}  // namespace

std::string Picture::text(bool coloured, int width) const {
  std::string all = title.empty() ? "" : title + '\n';
  for (const Panel& panel : panels)
    all += (all.empty() ? "" : "\n") + text_of(panel, coloured, width);
  return all;
}

void Picture::print() const {
  winsize window{};
  const bool terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0;
  const bool coloured =
      terminal && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  if (std::fputs(text(coloured, window.ws_col).c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw Error("cannot write to the standard output");
}

}  // namespace heddle
