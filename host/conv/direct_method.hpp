// The direct convolution as a method.
#pragma once

#include "conv/pieces.hpp"
#include "planner/method.hpp"

namespace heddle::planner {

/// Each method serves this piece alone, and is lowered with `conv.gemm_of(piece)`.
void offer_direct(const PlacedConv& conv, const Piece& piece, const DeviceInfo& device,
                  Offers& offers);

}  // namespace heddle::planner
