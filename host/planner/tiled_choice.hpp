// A way to run the tiled GEMM: a config, and what is done to the operands before.
#pragma once

#include "planner/preparation.hpp"

namespace heddle::planner {

struct TiledChoice {
  GemmSetup setup;  ///< after the exchange
  Preparation preparation;
};

/// What the cost model needs to know besides.
struct TiledTraffic {
  double a_bytes = 0;  ///< distinct ones
  double b_bytes = 0;
  double c_bytes = 0;
  int pre_passes = 0;
  double pre_pass_bytes = 0;  ///< read and written
  i64 a_row_bytes = 0;        ///< from one row to the next, or zero in a copy
  i64 b_row_bytes = 0;
  int store_length = 1;
  bool output_row_major = true;
  bool a_windowed = false;
  bool b_windowed = false;
  bool c_windowed = false;
  bool a_scattered = false;  ///< the predicated copy's neighbouring threads read far apart
  bool b_scattered = false;
  bool c_scattered = false;  ///< no two elements under its window are neighbours
  double a_padding = 0;      ///< the share of each tap that is past its channels
  double b_padding = 0;
  EpilogueForm epilogue{};  ///< `staged` if the kernel has the registers
};

}  // namespace heddle::planner
