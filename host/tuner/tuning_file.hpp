// The tuner's winners on disk.
#pragma once

#include <optional>
#include <string>

#include "heddle/gemm.hpp"

namespace heddle {

/// The choice that was saved for this problem, device and version of the library. It may name no
/// candidate. A file that is missing or cannot be read holds none.
std::optional<std::string> tuned_choice(const GemmProblem& problem, const DeviceInfo& device);

/// Adds or replaces one entry, and keeps all others, those of other processes too. Raises, and
/// leaves the file as it is, if it cannot be read.
void save_tuned_choice(const GemmProblem& problem, const DeviceInfo& device,
                       const std::string& choice);

}  // namespace heddle
