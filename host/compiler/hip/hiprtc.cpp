#include <hip/hiprtc.h>

#include <algorithm>

#include "build_config.hpp"
#include "compiler/rtc.hpp"
#include "heddle/compiler.hpp"

namespace heddle {
namespace {

struct Hiprtc {
  using Program = hiprtcProgram;
  static constexpr hiprtcResult success = HIPRTC_SUCCESS;

  SharedLibrary library{locate(build_config::hiprtc)};
  HEDDLE_IMPORT(create, hiprtcCreateProgram);
  HEDDLE_IMPORT(destroy, hiprtcDestroyProgram);
  HEDDLE_IMPORT(compile, hiprtcCompileProgram);
  HEDDLE_IMPORT(error_text, hiprtcGetErrorString);
  HEDDLE_IMPORT(log_size, hiprtcGetProgramLogSize);
  HEDDLE_IMPORT(log, hiprtcGetProgramLog);
  HEDDLE_IMPORT(code_size, hiprtcGetCodeSize);
  HEDDLE_IMPORT(code, hiprtcGetCode);
};

Binary compile_with_hiprtc(const std::string& source, const Options& options) {
  static const Hiprtc api;
  return RtcProgram(api, source, options).binary();
}

Binary compile_with_clang(const std::string& source, const Options& options) {
  return compile_with_program(locate(build_config::amd_clang), source, options);
}

/// Before ROCm 7, hipRTC ends the process when it is given gfx950. The file's name tells the
/// release; hiprtcVersion does not.
bool hiprtc_can_compile(Target target) {
  return target != Target::gfx950 ||
         number_in(build_config::hiprtc, "libhiprtc\\.so\\.([0-9]+)") >= 7;
}

std::string llvm_tool(const char* name) {
  return locate(std::string(build_config::llvm_bin) + "/" + name);
}

void describe_code_object(KernelReport& report, const Binary& binary, const Options&) {
  const ScratchFolder folder;
  folder.write("kernel.hsaco", binary.code);
  report.code_extension = ".hsaco";
  report.assembly_extension = ".s";
  report.assembly = folder.run(
      {llvm_tool("llvm-objdump"), "--disassemble", "--symbolize-operands", "kernel.hsaco"});

  const std::string notes = folder.run({llvm_tool("llvm-readelf"), "--notes", "kernel.hsaco"});
  report.registers = number_in(notes, "\\.vgpr_count: +([0-9]+)");
  // A spill into accumulator registers takes no scratch memory.
  report.spill_bytes = std::max(number_in(notes, "\\.private_segment_fixed_size: +([0-9]+)"),
                                4 * number_in(notes, "\\.vgpr_spill_count: +([0-9]+)"));
}

}  // namespace

Toolchain hip_toolchain(const TargetName& target) {
  Options options = {"-std=c++20", "-O3", "-fno-strict-aliasing",
                     "--offload-arch=" + target.architecture};
  if (hiprtc_can_compile(target.target)) {
    static const std::string version = version_of_library(build_config::hiprtc);
    return {version, options, compile_with_hiprtc, describe_code_object};
  }
  static const std::string version = version_of_program(locate(build_config::amd_clang));
  options.insert(options.end(), {build_config::amd_clang_option, "--offload-device-only",
                                 "--no-gpu-bundle-output", "-c", "-xhip"});
  return {version, options, compile_with_clang, describe_code_object};
}

}  // namespace heddle
