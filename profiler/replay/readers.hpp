// One reader for each grammar. Each raises an Error that says why a line cannot be served.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "replay/reading.hpp"

namespace heddle::profiler::replay {

struct Invocation {
  std::string_view prefix;  ///< what the line has before the program's name
  std::span<const std::string> words;
};

void read_ck_profiler(const Invocation& call, Reading& reading);
void read_cutlass_profiler(const Invocation& call, Reading& reading);
void read_hipblaslt_bench(const Invocation& call, Reading& reading);
void read_rocblas_bench(const Invocation& call, Reading& reading);
void read_miopen_driver(const Invocation& call, Reading& reading);

bool is_lt_trace(std::string_view line);

// These pass over lines that are not theirs.
void read_lt_log(std::string_view line, Reading& reading);
void read_tunable_op(std::string_view line, Reading& reading);

}  // namespace heddle::profiler::replay
