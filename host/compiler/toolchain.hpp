// The compilers behind heddle::compile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/binary.hpp"

namespace heddle {

struct KernelReport;
using Options = std::vector<std::string>;

/// A compiler, set up for one target. Making one is quick, as a cached kernel needs it too.
struct Toolchain {
  std::string version;  ///< differs between releases of the compiler
  Options options;
  /// Raises an Error with the compiler's message.
  Binary (*compile)(const std::string& source, const Options& options);
  /// Fills in what only the vendor's tools know. Null for the emulator.
  void (*describe)(KernelReport& report, const Binary& binary, const Options& options) = nullptr;
};

Toolchain emulator_toolchain();
Toolchain cuda_toolchain(const TargetName& target);
Toolchain hip_toolchain(const TargetName& target);

/// All that the code of a full source text depends on.
std::string cache_key(const Toolchain& toolchain, const std::string& text);

/// Tells releases of a library apart by its file. Loading it to ask would take longer than finding
/// a kernel in the cache does.
std::string version_of_library(const std::string& configured_path);
/// What a compiler with g++'s command line says of its version and machine.
std::string version_of_program(const std::string& program);
/// Compiles with such a program, and with the embedded headers.
Binary compile_with_program(const std::string& program, const std::string& source,
                            const Options& options);

/// The number that the one group of the regular expression matches in a tool's output.
int number_in(const std::string& output, const char* pattern);

}  // namespace heddle
