// The plans that one-call GEMMs keep.
#pragma once

#include "heddle/gemm.hpp"

namespace heddle::planner {

/// The plan of an earlier call with the same shapes, or a new one. The reference holds until the
/// thread's next call. Run it with `run_call`, since it remembers the first call's pointers and
/// scales.
const Plan& recent_plan(const Tensor& a, const Tensor& b, const Tensor& c,
                        const GemmOptions& options, Device& device);

/// Runs a call's recent plan on that call's tensors, with its alpha and beta.
void run_call(const Plan& plan, const Tensor& a, const Tensor& b, const Tensor& c,
              const GemmOptions& options, void* workspace, Stream stream);

/// Makes later calls plan anew, as they must once a tuned choice has been saved.
void forget_recent_plans();

}  // namespace heddle::planner
