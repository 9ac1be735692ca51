// Pictures as SVG.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "picture/markup.hpp"
#include "picture/table.hpp"
#include "system/files.hpp"

namespace heddle {
namespace {

// In pixels.
constexpr int margin = 16, row_height = 20, font_size = 12;

/// Monospaced fonts are about 0.6 as wide as they are high.
int width_of(std::size_t characters, int size = font_size) {
  return static_cast<int>(characters) * size * 61 / 100;
}

std::string fill_of(std::optional<double> hue) {
  if (!hue) return "#eee";
  std::string fill = "#";
  for (const double part : colour_of(*hue))
    fill += fmt::format("{:02x}", std::lround(178 + 68 * part));
  return fill;
}

/// Grows downwards as things are added.
class Sheet {
 public:
  void add_line(const std::string& text, int size, std::string_view style) {
    if (text.empty()) return;
    bottom_ += size * 3 / 2;
    body_ += fmt::format("<text x='{}' y='{}' font-size='{}' {}>{}</text>\n", margin,
                         bottom_ - size / 3, size, style, escaped(text));
    right_ = std::max(right_, margin + width_of(text.size(), size));
  }

  void add_gap(int height) { bottom_ += height; }

  void add_table(const PanelTable& table) {
    body_ += "<g text-anchor='middle'>\n";
    for (std::size_t y = 0; y < table.rows.size(); ++y, bottom_ += row_height) {
      int left = margin;
      for (std::size_t x = 0; x < table.widths.size(); ++x) {
        const Picture::Cell& cell = table.rows[y][x];
        const bool above = y < table.top, beside = x < table.left;
        const int width = std::max(width_of(table.widths[x] + int{beside}) + 10, row_height + 4);
        if (!above && !beside)
          body_ += fmt::format("<rect x='{}' y='{}' width='{}' height='{}' fill='{}'/>", left,
                               bottom_, width - 1, row_height - 1, fill_of(cell.hue));
        const char* style = above && beside   ? " font-weight='bold'"
                            : above || beside ? " fill='#666'"
                                              : "";
        const char* arrow = !above || !beside ? "" : y < table.across ? "&#8594;" : "&#8595;";
        if (!cell.text.empty())
          body_ += fmt::format("<text x='{}' y='{}'{}>{}{}</text>", left + width / 2, bottom_ + 14,
                               style, escaped(cell.text), arrow);
        left += width;
      }
      body_ += '\n';
      right_ = std::max(right_, left);
    }
    body_ += "</g>\n";
  }

  std::string svg() const {
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='monospace' font-size='{2}' fill='#111'>\n"
        "<rect width='{0}' height='{1}' fill='#fff'/>\n{3}</svg>\n",
        right_ + margin, bottom_ + margin, font_size, body_);
  }

 private:
  std::string body_;
  int right_ = margin;
  int bottom_ = margin / 2;
};

}  // namespace

std::string Picture::svg() const {
  constexpr std::string_view bold = "font-weight='bold'";
  Sheet sheet;
  sheet.add_line(title, font_size + 4, bold);
  for (const Panel& panel : panels) {
    sheet.add_gap(&panel == panels.data() ? margin / 2 : margin);
    sheet.add_line(panel.title, font_size + 1, bold);
    sheet.add_table(PanelTable(panel));
    sheet.add_gap(margin / 4);
    for (const std::string& note : panel.notes) sheet.add_line(note, font_size, "fill='#666'");
  }
  return sheet.svg();
}

void Picture::save(const std::string& path) const { write_file(path, svg()); }

}  // namespace heddle
