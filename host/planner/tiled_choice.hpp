// A way to run the tiled GEMM: a config, and what is done to the operands before.
#pragma once

#include "planner/normal_form.hpp"

namespace heddle::planner {

struct TiledChoice {
  GemmSetup setup;  ///< after the exchange
  bool exchanged = false;
  bool repacks_a = false;  ///< of the kernel, so after the exchange too
  bool repacks_b = false;
};

/// What the cost model needs to know besides.
struct TiledTraffic {
  double a_bytes = 0;  ///< distinct ones
  double b_bytes = 0;
  double c_bytes = 0;
  bool a_on_lines = false;  ///< its rows are whole cache lines apart
  bool b_on_lines = false;
  bool output_aligned = false;
  bool output_row_major = true;
};

}  // namespace heddle::planner
