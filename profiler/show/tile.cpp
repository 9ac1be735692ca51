// Where a swizzled tile's chunks lie in shared memory, and in which banks.
#include <fmt/core.h>

#include "show/probe.hpp"
#include "show/scales.hpp"
#include "show/show.hpp"

namespace heddle::profiler {
namespace {

constexpr int chunk_bytes = 16, bank_bytes = 4, banks_of_chunk = chunk_bytes / bank_bytes;

/// The offset of each chunk's first element, row by row.
constexpr std::string_view statements = R"(
    using T = {};
    using X = dim::{};
    using Y = dim::{};
    using Shown = SwizzledTile<T, X, Y, {}, {}>;
    for (int y = 0; y < Shown::height; ++y) {{
      for (int x = 0; x < Shown::width; x += elements_in<T>(16))
        put(Shown::Layout{{}}.offset(at<X, Y>(x, y)));
    }})";

}  // namespace

Picture draw(const ShownTile& request, Target target) {
  constexpr int most_rows = 256, most_chunks = 64;
  const TargetInfo chip = describe(target);
  const int chunk = per_16_bytes(request.dtype), line = chip.shared_banks / banks_of_chunk;
  const i64 columns = request.columns.value_or(line * chunk);
  if (request.rows < 1 || request.rows > most_rows)
    throw Error(fmt::format("--rows is from 1 to {}, not {}", most_rows, request.rows));
  if (columns < 1 || columns > most_chunks * chunk || columns % chunk != 0)
    throw Error(fmt::format("--columns of {} is a multiple of {} up to {}, not {}",
                            name_of(request.dtype), chunk, most_chunks * chunk, columns));
  const int rows = static_cast<int>(request.rows), chunks = static_cast<int>(columns) / chunk;
  const char *across = request.k_down ? "M" : "K", *down = request.k_down ? "K" : "M";
  Probe probe(target, "heddle/block/swizzled_tile.hpp",
              fmt::format(statements, name_of(request.dtype), across, down, columns, rows));

  const int lines = ceil_div(rows * chunks, line);
  Picture::Panel matrix{"The matrix: the first bank of each 16 bytes", counting(down, rows),
                        counting(across, chunks, chunk)};
  matrix.notes = {fmt::format("16 bytes take {} of the {} banks. The colour follows the bank.",
                              banks_of_chunk, chip.shared_banks)};
  Picture::Panel memory{fmt::format("Shared memory: the {},{} of each 16 bytes", down, across),
                        counting("byte", lines, line * chunk_bytes),
                        counting("bank", line, banks_of_chunk),
                        std::vector(lines, std::vector<Picture::Cell>(line)),
                        {fmt::format("The colour follows {}.", across)}};
  for (int y = 0; y < rows; ++y) {
    matrix.rows.emplace_back();
    for (int x = 0; x < chunks; ++x) {
      const int place = probe.next() / chunk, slot = place % line;
      matrix.rows[y].push_back({std::to_string(slot * banks_of_chunk), hue_of(slot, line)});
      memory.rows.at(place / line)[slot] = {fmt::format("{},{}", y, x * chunk), hue_of(x, line)};
    }
  }
  return {
      fmt::format("A tile of {} x {} {} on {}", rows, columns, name_of(request.dtype), chip.name),
      {matrix, memory}};
}

}  // namespace heddle::profiler
