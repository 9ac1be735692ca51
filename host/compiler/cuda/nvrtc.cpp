#include <cuda.h>
#include <nvrtc.h>

#include "build_config.hpp"
#include "compiler/rtc.hpp"
#include "heddle/compiler.hpp"

namespace heddle {
namespace {

struct Nvrtc {
  using Program = nvrtcProgram;
  static constexpr nvrtcResult success = NVRTC_SUCCESS;

  // NVRTC opens its builtins by name, which fails where the toolkit is off the loader's path.
  SharedLibrary builtins{locate(build_config::nvrtc_builtins)};
  SharedLibrary library{locate(build_config::nvrtc)};
  HEDDLE_IMPORT(create, nvrtcCreateProgram);
  HEDDLE_IMPORT(destroy, nvrtcDestroyProgram);
  HEDDLE_IMPORT(compile, nvrtcCompileProgram);
  HEDDLE_IMPORT(error_text, nvrtcGetErrorString);
  HEDDLE_IMPORT(log_size, nvrtcGetProgramLogSize);
  HEDDLE_IMPORT(log, nvrtcGetProgramLog);
  HEDDLE_IMPORT(code_size, nvrtcGetCUBINSize);
  HEDDLE_IMPORT(code, nvrtcGetCUBIN);
  HEDDLE_IMPORT(ptx_size, nvrtcGetPTXSize);
  HEDDLE_IMPORT(ptx, nvrtcGetPTX);
};

const Nvrtc& nvrtc() {
  static const Nvrtc api;
  return api;
}

Binary compile_cubin(const std::string& source, const Options& options) {
  Binary binary = RtcProgram(nvrtc(), source, options).binary();
  // ptxas reports as mere information that it gave up a kernel's asynchrony.
  if (binary.log.find("(C75") != std::string::npos) {
    throw Error("ptxas lowered the kernel's performance:\n" + binary.log);
  }
  return binary;
}

void describe_cubin(KernelReport& report, const Binary& binary, const Options& options) {
  report.code_extension = ".cubin";
  report.registers = number_in(binary.log, "Used ([0-9]+) registers");
  report.spill_bytes = number_in(binary.log, "([0-9]+) bytes stack frame");
  if (std::string_view(build_config::nvdisasm).empty()) {
    report.assembly_extension = ".ptx";
    report.assembly =
        RtcProgram(nvrtc(), report.source, options).read_text(nvrtc().ptx_size, nvrtc().ptx);
    return;
  }
  const ScratchFolder folder;
  folder.write("kernel.cubin", binary.code);
  report.assembly_extension = ".sass";
  report.assembly = folder.run({locate(build_config::nvdisasm), "--print-code", "kernel.cubin"});
}

}  // namespace

Toolchain cuda_toolchain(const TargetName& target) {
  static const std::string version = version_of_library(build_config::nvrtc);
  Options options = {"-std=c++20", "-default-device", "-arch=" + target.architecture,
                     "--ptxas-options=-v"};
  // A hit in NVRTC's own cache would skip ptxas, whose log is needed.
  if (CUDA_VERSION >= 12090) options.emplace_back("-no-cache");
  return {version, options, compile_cubin, describe_cubin};
}

}  // namespace heddle
