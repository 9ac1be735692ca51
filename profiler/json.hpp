// The profiler's JSON. One file writes it all, since the library is slow to compile.
#pragma once

#include <string>

#include "heddle/compiler.hpp"
#include "heddle/gemm.hpp"
#include "result.hpp"

namespace heddle::profiler {

/// On one line.
std::string to_json(const Result& result);
std::string to_json(const TargetInfo& target);

std::string to_json(const LaunchRecord& launch, const KernelReport& report,
                    const TargetName& target);

}  // namespace heddle::profiler
