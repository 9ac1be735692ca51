// Draws descriptors, as SVG or in the terminal. See docs/profiler.md.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "heddle/descriptor/view.hpp"

namespace heddle {

struct Picture {
  struct Cell {
    std::string text{};
    std::optional<double> hue{};  ///< from 0 to 1 around the colour wheel; none is grey
  };
  /// A dimension's value at each row, or at each column.
  struct Scale {
    std::string name;
    std::vector<i64> values{};
  };
  struct Panel {
    std::string title{};
    std::vector<Scale> down{}, across{};  ///< the slowest first
    std::vector<std::vector<Cell>> rows{};
    std::vector<std::string> notes{};
  };

  std::string title{};
  std::vector<Panel> panels{};

  std::string svg() const;
  /// Columns beyond `width` characters go into further blocks; zero is no limit.
  std::string text(bool coloured = false, int width = 0) const;
  /// On the standard output. A terminal gets its own width, and colour unless NO_COLOR is set.
  void print() const;
  /// As SVG. Raises an Error if the file cannot be written.
  void save(const std::string& path) const;
};

/// How many of the first rows and columns are drawn.
struct PictureSize {
  i64 rows = 64;
  i64 columns = 64;
};

namespace detail {
struct DrawnDimension {
  const std::type_info* pointer_to_name;  ///< the name itself may be an incomplete type
  i64 length;
};
using OffsetAt = std::function<std::optional<i64>(std::span<const i64> index)>;
Picture draw_offsets(const std::vector<DrawnDimension>& dimensions, const OffsetAt& offset_at,
                     PictureSize size);

template <class D, class... Names>
Picture picture_along(const D& descriptor, Dims<Names...>, PictureSize size) {
  const auto offset_at = [&]([[maybe_unused]] std::span<const i64> values) -> std::optional<i64> {
    const auto index = at<Names...>(values[Dims<Names...>::template position<Names>()]...);
    if (!descriptor.contains(index)) return std::nullopt;
    return descriptor.offset(index);
  };
  return draw_offsets({{&typeid(Names*), descriptor.template length<Names>()}...}, offset_at, size);
}
}  // namespace detail

/// The offset of each element. The last dimension goes across and the others down, in the given
/// `Order` or else the descriptor's own: `picture<M, K>(patches).print()`.
template <class... Order, class Inner, class Map>
Picture picture(const Descriptor<Inner, Map>& descriptor, PictureSize size = {}) {
  using Own = typename Descriptor<Inner, Map>::Names;
  return detail::picture_along(descriptor, Choose<sizeof...(Order) == 0, Own, Dims<Order...>>{},
                               size);
}

/// That of its descriptor. No element is read.
template <class... Order, class T, class Space, class D>
Picture picture(const View<T, Space, D>& view, PictureSize size = {}) {
  return picture<Order...>(view.descriptor(), size);
}

}  // namespace heddle
