// What is done to a GEMM's operands before the tiled kernel runs.
#pragma once

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

/// a and b are the kernel's, so after the exchange. To repack u4 is to unpack it.
struct Preparation {
  bool exchanged = false;
  bool repacks_a = false;
  bool repacks_b = false;
  Target target = Target::sm_90a;
  AtomKind atom = AtomKind::dlops;
};

/// The piece with the kernel's sides, before any pre-pass.
NormalGemm oriented(const NormalGemm& piece, const Preparation& how);
/// Whether the pre-passes can run on that, and can help.
bool is_useful(const NormalGemm& g, const Preparation& how);
/// Adds them, and leaves the GEMM that the kernel sees.
void prepare(NormalGemm& g, const Preparation& how, int processors, WorkspaceCursor& workspace,
             LaunchList& list);

/// A group may start anywhere, so vectors along the grouped dimension are not aligned.
bool cut_by_groups(const Matrix& matrix, Grouping grouping, bool is_a);

}  // namespace heddle::planner
