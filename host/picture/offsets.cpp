// The picture of any descriptor.
#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "heddle/arch/error.hpp"
#include "heddle/picture.hpp"

namespace heddle::detail {
namespace {

using Dimensions = std::span<const DrawnDimension>;

/// Without the scopes around it.
std::string name_of(const DrawnDimension& dimension) {
  const char* mangled = dimension.pointer_to_name->name();
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  if (!demangled) return mangled;
  std::string_view name = demangled.get();
  name.remove_suffix(1);
  std::size_t start = name.size();
  for (int depth = 0; start > 0 && (depth > 0 || name[start - 1] != ':'); --start)
    depth += int{name[start - 1] == '>'} - int{name[start - 1] == '<'};
  return std::string(name.substr(start));
}

/// The rows, or the columns, that run through some dimensions.
struct Side {
  Side(Dimensions dimensions, i64 limit) {
    for (const DrawnDimension& dimension : dimensions) {
      scales.push_back({name_of(dimension)});
      all *= static_cast<double>(std::max<i64>(dimension.length, 0));
    }
    shown = static_cast<int>(std::min(all, static_cast<double>(limit)));
    for (int position = 0; position < shown; ++position) {
      i64 rest = position;
      for (std::size_t d = dimensions.size(); d-- > 0; rest /= dimensions[d].length)
        scales[d].values.push_back(rest % dimensions[d].length);
    }
  }

  std::vector<Picture::Scale> scales;
  double all = 1;
  int shown = 0;
};

/// Hues follow the offsets' ranks, so that a long stride does not leave a row all of one colour.
std::vector<std::vector<Picture::Cell>> cells_of(const std::vector<std::optional<i64>>& offsets,
                                                 int columns) {
  std::vector<std::optional<i64>> sorted = offsets;
  std::erase(sorted, std::nullopt);
  std::ranges::sort(sorted);
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  constexpr double red_to_violet = 0.8;
  const double step = red_to_violet / std::max(static_cast<double>(sorted.size()) - 1, 1.0);
  std::vector<std::vector<Picture::Cell>> rows;
  for (const std::optional<i64>& offset : offsets) {
    if (rows.empty() || std::ssize(rows.back()) == columns) rows.emplace_back();
    const auto rank = std::ranges::lower_bound(sorted, offset) - sorted.begin();
    rows.back().push_back(
        offset ? Picture::Cell{std::to_string(*offset), static_cast<double>(rank) * step}
               : Picture::Cell{"."});
  }
  return rows;
}

}  // namespace

Picture draw_offsets(const std::vector<DrawnDimension>& dimensions, const OffsetAt& offset_at,
                     PictureSize size) {
  constexpr int most = 1024;
  if (std::min(size.rows, size.columns) < 1 || std::max(size.rows, size.columns) > most)
    throw Error(fmt::format("a picture has 1 to {} rows and columns, not {} x {}", most, size.rows,
                            size.columns));
  const std::size_t slow = std::max<std::size_t>(dimensions.size(), 1) - 1;
  const Side down(Dimensions(dimensions).first(slow), size.rows),
      across(Dimensions(dimensions).subspan(slow), size.columns);

  std::vector<std::optional<i64>> offsets;
  for (int row = 0; row < down.shown; ++row) {
    for (int column = 0; column < across.shown; ++column) {
      std::vector<i64> index;
      index.reserve(dimensions.size());
      for (const Picture::Scale& scale : down.scales) index.push_back(scale.values[row]);
      for (const Picture::Scale& scale : across.scales) index.push_back(scale.values[column]);
      offsets.push_back(offset_at(index));
    }
  }

  std::vector<std::string> lengths;
  lengths.reserve(dimensions.size());
  for (const DrawnDimension& dimension : dimensions)
    lengths.push_back(fmt::format("{} = {}", name_of(dimension), dimension.length));
  Picture::Panel panel{fmt::format("Offsets of [{}]", fmt::join(lengths, ", ")), down.scales,
                       across.scales, cells_of(offsets, across.shown)};
  if (offsets.empty()) {
    panel.notes.emplace_back("There are no elements.");
  } else if (down.shown < down.all || across.shown < across.all) {
    panel.notes.push_back(fmt::format("These are the first {} x {} of {:.0f} x {:.0f}.", down.shown,
                                      across.shown, down.all, across.all));
  }
  if (std::ranges::count(offsets, std::optional<i64>()) > 0)
    panel.notes.emplace_back("A dot lies outside the tensor, and reads as zero.");
  return {.panels = {panel}};
}

}  // namespace heddle::detail
