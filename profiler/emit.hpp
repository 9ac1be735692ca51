#pragma once

#include <string>

#include "heddle/gemm.hpp"

namespace heddle::profiler {

/// Writes kernel.cpp, the code object, kernel.s and kernel.json into a folder, which it makes.
void emit(const LaunchRecord& launch, const TargetName& target, const std::string& folder);

/// Removes what an earlier `--emit` wrote there, and nothing else.
void remove_emitted(const std::string& root);

}  // namespace heddle::profiler
