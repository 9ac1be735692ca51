// Which lane of a wave holds each element of an atom's operands and sums.
#include <fmt/format.h>

#include "heddle/block/atom_shape.hpp"
#include "show/probe.hpp"
#include "show/scales.hpp"
#include "show/show.hpp"

namespace heddle::profiler {
namespace {

/// For A, B and C: the rows, the columns and a lane's values, then where each value lies.
constexpr std::string_view statements = R"(
    using dim::M, dim::N, dim::K;
    const auto put_lanes = [&]<class Row, class Column, class Lanes>(Dims<Row, Column>, int rows, int columns, Lanes) {{
      put(rows), put(columns), put(values_of<Lanes>);
      for (int lane = 0; lane < wave_size; ++lane) {{
        for (int value = 0; value < values_of<Lanes>; ++value)
          put(place_of<Row, Lanes>(lane, value)), put(place_of<Column, Lanes>(lane, value));
      }}
    }};
    [&]<class Atom>(Atom) {{
      put_lanes(Dims<M, K>{{}}, Atom::m, SparseAtom<Atom> ? Atom::k / 2 : Atom::k, operand_lanes<Atom, M>());
      if constexpr (Atom::kind != AtomKind::wgmma)
        put_lanes(Dims<N, K>{{}}, Atom::n, Atom::k, operand_lanes<Atom, N>());
      put_lanes(Dims<M, N>{{}}, Atom::m, Atom::n, sum_lanes<Atom>());
    }}(AtomFor<{}, AtomRequest{{.kind = AtomKind::{}, .side = {}, .sparse = {}}}>{{}});)";

Picture::Panel read_panel(Probe& probe, const char* operand, const char* down, const char* across,
                          int lanes) {
  const int rows = probe.next(), columns = probe.next(), values = probe.next();
  Picture::Panel panel{
      fmt::format("{}, {} x {}: {} values in each lane", operand, rows, columns, values),
      counting(down, rows), counting(across, columns),
      std::vector(rows, std::vector<Picture::Cell>(columns))};
  std::vector<int> holders_of_first;
  for (int lane = 0; lane < lanes; ++lane) {
    for (int value = 0; value < values; ++value) {
      const int row = probe.next(), column = probe.next();
      Picture::Cell& cell = panel.rows.at(row).at(column);
      // On AMD, neighbours are often 16 or 32 lanes apart.
      if (!cell.hue) cell = {fmt::format("{}:{}", lane, value), hue_of(lane + lane / 16 * 2)};
      if (row == 0 && column == 0) holders_of_first.push_back(lane);
    }
  }
  if (holders_of_first.size() > 1)
    panel.notes.push_back(fmt::format("A cell names the first of its lanes; 0:0 is in lanes {}.",
                                      fmt::join(holders_of_first, ", ")));
  return panel;
}

AtomKind checked_kind(const ShownAtom& request, Target target) {
  const DataType type = request.dtype;
  const AtomKind kind =
      request.kind == AtomKind::automatic ? best_atom(target, type) : request.kind;
  const bool of_halves = bits_in(type) == 16;
  if (type == DataType::i32 || !has_atom(target, type, kind) ||
      (request.sparse && !(of_halves && has_sparse_atom(target, kind))))
    throw Error(fmt::format(
        "{} has no {}{}atom for {}", describe(target).name, request.sparse ? "2:4 " : "",
        kind == request.kind ? fmt::format("{} ", name_of(kind)) : "", name_of(type)));
  const bool may_be_wide =
      kind == AtomKind::mfma && (of_halves || type == DataType::i8) && !request.sparse;
  if (request.side != 16 && !(request.side == 32 && may_be_wide))
    throw Error("--side is 16, or 32 for a dense mfma of f16, bf16 or i8");
  return kind;
}

}  // namespace

Picture draw(const ShownAtom& request, Target target) {
  const AtomKind kind = checked_kind(request, target);
  const TargetInfo chip = describe(target);
  Probe probe(
      target, "heddle/block/atom_choice.hpp",
      fmt::format(statements, name_of(request.dtype), name_of(kind), request.side, request.sparse));
  Picture drawn{fmt::format("The {}{} atom of {} on {}, as lane:value",
                            request.sparse ? "2:4 " : "", name_of(kind), name_of(request.dtype),
                            chip.name)};
  drawn.panels.push_back(read_panel(probe, "A", "M", "K", chip.wave_size));
  if (request.sparse) drawn.panels[0].notes.emplace_back("K counts the kept values alone.");
  if (kind == AtomKind::wgmma) {
    drawn.panels.push_back(
        {.title = "B is in no lane",
         .notes = {"Four waves, one below the other, read it from shared memory."}});
  } else {
    drawn.panels.push_back(read_panel(probe, "B", "N", "K", chip.wave_size));
  }
  drawn.panels.push_back(read_panel(probe, "C", "M", "N", chip.wave_size));
  return drawn;
}

}  // namespace heddle::profiler
