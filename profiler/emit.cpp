#include "emit.hpp"

#include <fnmatch.h>

#include <filesystem>

#include "heddle/compiler.hpp"
#include "json.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

namespace fs = std::filesystem;

void remove_kernel(const fs::path& folder) {
  if (!fs::exists(folder / "kernel.json")) return;
  for (const char* extension : {".cpp", ".cubin", ".hsaco", ".s", ".json"})
    fs::remove((folder / "kernel").concat(extension));
}

}  // namespace

void remove_emitted(const std::string& root) {
  if (!fs::is_directory(root)) return;
  remove_kernel(root);
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    const fs::path& folder = entry.path();
    if (fnmatch("[0-9]*-heddle_*", folder.filename().c_str(), 0) != 0) continue;
    remove_kernel(folder);
    if (fs::is_directory(folder) && fs::is_empty(folder)) fs::remove(folder);
  }
}

void emit(const LaunchRecord& launch, const TargetName& target, const std::string& folder) {
  const KernelReport report = inspect(launch.source, target);
  const std::string stem = fs::path(folder) / "kernel";
  write_file(stem + ".cpp", report.source);
  write_file(stem + report.code_extension,
             {reinterpret_cast<const char*>(report.code.data()), report.code.size()});
  write_file(stem + ".s", report.assembly);
  write_file(stem + ".json", to_json(launch, report, target) + '\n');
}

}  // namespace heddle::profiler
