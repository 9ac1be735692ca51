#include "heddle/compiler.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <mutex>
#include <shared_mutex>
#include <span>

#include "build_config.hpp"
#include "compiler/disk_cache.hpp"
#include "compiler/toolchain.hpp"
#include "system/environment.hpp"
#include "system/once_map.hpp"

namespace heddle {
namespace {

Toolchain toolchain_for(const TargetName& target) {
  if (target.emulated) return emulator_toolchain();
  const bool nvidia = describe(target.target).vendor == Vendor::nvidia;
#if HEDDLE_WITH_CUDA
  if (nvidia) return cuda_toolchain(target);
#endif
#if HEDDLE_WITH_HIP
  if (!nvidia) return hip_toolchain(target);
#endif
  throw Error(std::string("heddle was built without ") +
              (nvidia ? "the CUDA toolkit" : "ROCm or the toolchain of scripts/amd-toolchain"));
}

bool is_identifier(const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, allowed);
}

std::string full_text(const KernelSource& source, const TargetName& target) {
  if (!is_identifier(source.name)) {
    throw Error("a kernel's name must be an identifier, not '" + source.name + "'");
  }
  if (source.text.find('\0') != std::string::npos) {
    throw Error("the source of the kernel " + source.name + " holds a null character");
  }
  return std::string("#define HEDDLE_BUILD_TARGET ") + describe(target.target).name + "\n" +
         source.text + "\n\n#include \"heddle/arch/entry.hpp\"\n\nHEDDLE_ENTRY(" + source.name +
         ", Kernel)\n";
}

/// Held by every compilation in this process, so that none holds the compiler's own locks at a
/// fork.
std::shared_mutex& fork_guard() {
  static auto& guard = *new std::shared_mutex;
  return guard;
}

std::optional<DiskCache> disk_cache() {
  const std::filesystem::path folder = cache_directory();
  return folder.empty() ? std::nullopt : std::optional<DiskCache>(folder / "kernels");
}

Binary find_or_compile(const Toolchain& toolchain, const std::string& text,
                       const std::string& key) {
  const auto compile = [&] {
    const std::shared_lock lock(fork_guard());
    return toolchain.compile(text, toolchain.options);
  };
  const std::optional<DiskCache> cache = disk_cache();
  return cache ? cache->find_or_make(key, compile) : compile();
}

std::vector<std::byte> bytes_of(const std::string& code) {
  const auto bytes = std::as_bytes(std::span(code));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

const Binary& binary_of(const KernelSource& source, const TargetName& target) {
  static auto& binaries = *new OnceMap<Binary>;  // never destroyed: loaded modules may refer to it
  const std::string text = full_text(source, target);
  try {
    const Toolchain toolchain = toolchain_for(target);
    const std::string key = cache_key(toolchain, text);
    return binaries.get(key, [&] { return find_or_compile(toolchain, text, key); });
  } catch (const Error& error) {
    throw Error("cannot compile " + source.name + " for " + to_string(target) + ": " +
                error.what());
  }
}

void compile_in_child(const KernelSource& source, const TargetName& target) {
  const std::optional<DiskCache> cache = disk_cache();
  if (target.emulated || !cache) return;
  const std::string text = full_text(source, target);
  const Toolchain toolchain = toolchain_for(target);
  const std::string key = cache_key(toolchain, text);
  if (cache->find(key)) return;
  std::unique_lock lock(fork_guard());
  const pid_t child = fork();
  if (child == 0) {
    constexpr unsigned patience_s = 180;
    alarm(patience_s);
    try {
      cache->find_or_make(key, [&] { return toolchain.compile(text, toolchain.options); });
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  lock.unlock();
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

CompiledKernel compile(const KernelSource& source, const TargetName& target) {
  return {full_text(source, target), bytes_of(binary_of(source, target).code)};
}

KernelReport inspect(const KernelSource& source, const TargetName& target) {
  if (target.emulated) {
    throw Error(to_string(target) + " has no GPU code to inspect; name " + target.architecture);
  }
  const Binary& binary = binary_of(source, target);
  KernelReport report;
  report.source = full_text(source, target);
  report.code = bytes_of(binary.code);
  const Toolchain toolchain = toolchain_for(target);
  toolchain.describe(report, binary, toolchain.options);
  return report;
}

std::string_view version() { return build_config::version; }

std::filesystem::path cache_directory() {
  using std::filesystem::path;
  if (const path named = environment("HEDDLE_CACHE_DIR"); !named.empty()) return named;
  if (const path xdg = environment("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "heddle";
  if (const path home = environment("HOME"); home.is_absolute()) return home / ".cache/heddle";
  return {};
}

}  // namespace heddle
