// How the direct kernel's threads and blocks share a piece, and how long that should take.
#pragma once

#include <string>

#include "conv/pieces.hpp"
#include "heddle/kernel/direct_arguments.hpp"

namespace heddle::planner {

/// A piece whose windows have three axes.
struct DirectPiece {
  PlacedConv conv;
  Piece piece;
  Target target;
  int processors;

  DirectPiece(const PlacedConv& placed, const Piece& given, const DeviceInfo& device);
  const Window& source() const { return piece.patches.window; }
  const Window& pixels() const { return piece.pixels.window; }
  Number number() const { return conv.placed(Role::patches).type; }
  /// The longest vector of channels, or of groups that have one each.
  int vector_length(Role role, bool of_groups) const;
};

struct DirectLayout {
  const DirectPiece* direct;
  DirectForm form;
  int lanes = 1;
  int waves = 1;  ///< of blocks

  bool of_weights() const { return direct->conv.of_weights(); }
  int filter_units() const { return ceil_div(direct->pixels().channels, form.filters); }
  int units() const { return direct->source().groups / form.groups * filter_units(); }
  int patches_along(int axis) const;
  int patches() const {
    return direct->source().images.value() * patches_along(0) * patches_along(1) * patches_along(2);
  }
  int slots() const { return DirectForm::threads / lanes; }
  i64 shared_bytes() const;
  int resident_blocks() const;
  /// The blocks that take the same run of patches.
  int sets() const { return ceil_div(units(), lanes) * (of_weights() ? form.steps() : 1); }
  int patches_per_block() const;
  int runs() const { return ceil_div(patches(), patches_per_block()); }
};

struct DirectEstimate {
  double total_us = 0;
  double processor_us = 0;
  double memory_us = 0;
  double latency_us = 0;
};
DirectEstimate estimate(const DirectLayout& layout);

}  // namespace heddle::planner
