#pragma once

#include "planner/method.hpp"

namespace heddle::planner {

/// Adds every way in which the tiled GEMM can run the piece.
void offer_tiled(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                 Offers& offers);

}  // namespace heddle::planner
