// The plans that one-call operations keep.
#pragma once

#include <functional>
#include <string_view>

#include "heddle/kernel/strided_arguments.hpp"
#include "types/slots.hpp"

namespace heddle::planner {

/// The plan of an earlier call with the same shapes, or a new one. The reference holds until the
/// thread's next call. Run it with `run_call`, since it remembers the first call's pointers and
/// scales.
const Plan& recent_plan(const Tensor& a, const Tensor& b, const Tensor& c,
                        const GemmOptions& options, Device& device);

/// The same for another operation. `what` holds all that its plan depends on besides the tensors,
/// of which some may be null.
const Plan& recent_plan(std::string_view what, const BySlot<const Tensor*>& tensors, Device& device,
                        const std::function<Plan()>& make);

/// Numbers as their bytes, for `what`. To format them would double a call's time.
inline std::string key_of(auto... values) {
  const std::array numbers = {static_cast<int>(values)...};
  return {reinterpret_cast<const char*>(numbers.data()), sizeof(numbers)};
}

/// Runs a call's recent plan on that call's tensors, with its alpha and beta.
void run_call(const Plan& plan, const BySlot<const Tensor*>& tensors, Scales scales,
              void* workspace, Stream stream);

/// Makes later calls plan anew, as they must once a tuned choice has been saved.
void forget_recent_plans();

}  // namespace heddle::planner
