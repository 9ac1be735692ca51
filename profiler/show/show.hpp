// The pictures of `heddle-profiler show`. Each function raises an Error for a bad request.
#pragma once

#include <optional>

#include "heddle/picture.hpp"
#include "request.hpp"

namespace heddle::profiler {

struct ShownAtom {
  DataType dtype = DataType::f16;
  AtomKind kind = AtomKind::automatic;
  std::int64_t side = 16;
  bool sparse = false;
};

struct ShownTile {
  DataType dtype = DataType::f16;
  std::int64_t rows = 16;
  std::optional<std::int64_t> columns{};  ///< by default, one line of the banks
  bool k_down = false;
};

struct ShownConv {
  ConvRequest conv{};
  std::int64_t rows = 32, columns = 36;
};

struct ShowRequest {
  enum class Subject { atom, tile, conv };
  Subject subject = Subject::atom;
  ShownAtom atom{};
  ShownTile tile{};
  ShownConv conv{};
  std::string svg{};  ///< empty for the terminal
};

Picture draw(const ShownAtom& request, Target target);
Picture draw(const ShownTile& request, Target target);
Picture draw(const ShownConv& request);

}  // namespace heddle::profiler
