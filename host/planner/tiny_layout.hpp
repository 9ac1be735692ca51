// How the kernel for tiny matrices shares a batch among its blocks, and lays it out in each.
#pragma once

#include "heddle/kernel/tiny_arguments.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

struct TinyLayout {
  TinyConfig config;
  StackShape a, b, c;
  int shared_bytes = 0;

  /// The patches of one product, for an atom of this size.
  int patches(Grid atom) const {
    return ceil_div(config.extents.m, atom.m) * ceil_div(config.extents.n, atom.n);
  }
};

/// A tall product, cut into a batch that shares b. This also undoes the normal form's folding of a
/// batch into rows. Any other product is returned as it is.
NormalGemm unfolded(const NormalGemm& piece);

/// `config` gives the atom, the patch, the threads and the products of a block.
TinyLayout tiny_layout(const NormalGemm& g, TinyConfig config);

}  // namespace heddle::planner
