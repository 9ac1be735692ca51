#include "emit.hpp"

#include <filesystem>

#include "heddle/compiler.hpp"
#include "json.hpp"
#include "system/files.hpp"

namespace heddle::profiler {

void emit(const LaunchRecord& launch, const TargetName& target, const std::string& folder) {
  const KernelReport report = inspect(launch.source, target);
  const std::string stem = std::filesystem::path(folder) / "kernel";
  write_file(stem + ".cpp", report.source);
  write_file(stem + report.code_extension,
             {reinterpret_cast<const char*>(report.code.data()), report.code.size()});
  write_file(stem + ".s", report.assembly);
  write_file(stem + ".json", to_json(launch, report, target) + '\n');
}

}  // namespace heddle::profiler
