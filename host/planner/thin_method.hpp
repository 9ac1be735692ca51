// The thin GEMM as a method, for problems that would leave most of a tile empty.
#pragma once

#include "planner/method.hpp"

namespace heddle::planner {

void offer_thin(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                Offers& offers);

}  // namespace heddle::planner
