// Batches of tiny matrices, many to a block, as a method.
#pragma once

#include "planner/method.hpp"

namespace heddle::planner {

void offer_tiny(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                Offers& offers);

}  // namespace heddle::planner
