// Compiles kernels for any target. None of this needs a GPU, and threads may call it at once.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/target_name.hpp"

namespace heddle {

struct CompiledKernel {
  std::string source;           ///< the full text, with the entry point
  std::vector<std::byte> code;  ///< a cubin, an AMD code object or the emulator's shared object
};

/// Compiles the kernel, or finds it in the disk cache. If the source is wrong, the Error holds the
/// compiler's message.
CompiledKernel compile(const KernelSource& source, const TargetName& target);

/// A kernel for a GPU, and what the compiler made of it.
struct KernelReport {
  std::string source;
  std::vector<std::byte> code;
  std::string code_extension;  ///< ".cubin" or ".hsaco"
  std::string assembly;
  std::string assembly_extension;  ///< ".sass" or ".s"; ".ptx" if the toolkit has no disassembler
  int registers = 0;               ///< of one thread; on AMD, vector and accumulator registers
  int spill_bytes = 0;             ///< of one thread, in spills and other scratch memory
};

/// Raises for an emulated target, which has no registers to report.
KernelReport inspect(const KernelSource& source, const TargetName& target);

std::string_view version();
/// HEDDLE_CACHE_DIR, else heddle/ in the user's cache folder. Empty if there is no home.
std::filesystem::path cache_directory();

}  // namespace heddle
