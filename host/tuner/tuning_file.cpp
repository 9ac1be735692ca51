#include "tuner/tuning_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <tuple>

#include "heddle/compiler.hpp"
#include "heddle/tuner.hpp"
#include "system/environment.hpp"
#include "system/file_lock.hpp"
#include "system/files.hpp"
#include "types/slots.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int format_version = 1;

/// All that a plan may depend on: type, extents, strides and alignment.
std::string key_of(std::string_view role, const Tensor& tensor) {
  if (!tensor.present()) return "";
  std::string key = fmt::format("{} {} strides", role, to_string(tensor));
  for (int d = 0; d < tensor.rank; ++d) key += fmt::format(" {}", tensor.strides[d]);
  const int alignment = 1 << std::countr_zero(std::bit_cast<std::uintptr_t>(tensor.data) | 16U);
  return key + fmt::format(" aligned {}; ", alignment);
}

std::string key_of(const GemmProblem& problem) {
  const GemmOptions& options = problem.options;
  std::string tensors;
  for (const Slot slot : all_slots) {
    if (slot != Slot::group_sizes) tensors += key_of(slot_keys[slot], *tensors_of(problem)[slot]);
  }
  return tensors + (options.tf32 ? "tf32; " : "") +
         (options.fast_fp8_sums ? "fast_fp8_sums; " : "") +
         fmt::format("reads c {}; activation {}; grouping {}; f16_sums {}; flush_subnormals {}",
                     options.beta != 0, static_cast<int>(options.activation),
                     static_cast<int>(options.grouping), options.f16_sums,
                     options.flush_subnormals);
}

std::string key_of(const DeviceInfo& device) {
  return fmt::format("{}, {}, {} processors", to_string(device.target), device.name,
                     device.processors);
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void require(bool succeeded, std::string_view action, const fs::path& path) {
  const int code = errno;
  if (!succeeded) fail_to(fmt::format("{} {}", action, path.string()), code);
}

[[noreturn]] void refuse(const fs::path& path) {
  throw Error(fmt::format("{} is not a tuning file of version {}, and is left as it is",
                          path.string(), format_version));
}

json read_document(const fs::path& path) {
  const std::string text = fs::exists(path) ? read_file(path) : "";
  if (text.empty()) return {{"version", format_version}, {"entries", json::array()}};
  json document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  // The parser takes a null character for the end, and what follows it would be lost.
  if (text.find('\0') != std::string::npos || !document.is_object() ||
      document["version"] != format_version || !document["entries"].is_array()) {
    refuse(path);
  }
  return document;
}

/// Readers take no lock, so they must see the old file or the new one.
void replace(const fs::path& path, const std::string& text) {
  const fs::path draft = path.string() + ".new";
  fs::remove(draft);  // of a process that was killed
  try {
    const File file(std::fopen(draft.c_str(), "wxe"), std::fclose);
    require(file != nullptr, "write", draft);
    if (fs::exists(path)) fs::permissions(draft, fs::status(path).permissions());
    require(std::fputs(text.c_str(), file.get()) >= 0 && std::fflush(file.get()) == 0 &&
                fsync(fileno(file.get())) == 0,
            "write", draft);
    fs::rename(draft, path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

std::string text_at(const json& entry, const char* name) {
  const auto found = entry.find(name);
  return found != entry.end() && found->is_string() ? found->get<std::string>() : "";
}

/// The library's version, the device and the problem.
using Key = std::tuple<std::string, std::string, std::string>;

Key key_of(const GemmProblem& problem, const DeviceInfo& device) {
  return {std::string(version()), key_of(device), key_of(problem)};
}

Key key_of_entry(const json& entry) {
  return {text_at(entry, "library"), text_at(entry, "device"), text_at(entry, "problem")};
}

std::map<Key, std::string> read_choices(const fs::path& path) {
  std::map<Key, std::string> choices;
  try {
    const json document = read_document(path);
    for (const json& entry : document["entries"]) {
      const std::string choice = text_at(entry, "choice");
      if (!choice.empty()) choices[key_of_entry(entry)] = choice;
    }
  } catch (const std::runtime_error&) {
    return {};  // planning works without the file; the next save reports it
  }
  return choices;
}

void merge(const fs::path& path, const Key& key, const std::string& choice) {
  // A rename would replace a read-only file too, or a link to a disk that is not mounted.
  if (const fs::file_status status = fs::symlink_status(path); fs::exists(status)) {
    if (!fs::is_regular_file(status)) refuse(path);
    require(faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0, "write", path);
  }
  fs::create_directories(path.parent_path());
  const FileLock lock(path.string() + ".lock");
  if (!lock.take(std::chrono::minutes(1)))
    throw Error(fmt::format("another process has held {}.lock for a minute", path.string()));

  json document = read_document(path);
  json entries = json::array();
  for (const json& entry : document["entries"]) {
    if (key_of_entry(entry) != key) entries.push_back(entry);
  }
  const auto& [library, device, problem] = key;
  entries.push_back(
      {{"library", library}, {"device", device}, {"problem", problem}, {"choice", choice}});
  document["entries"] = entries;
  replace(path, document.dump(2) + "\n");
}

}  // namespace

fs::path tuning_file() {
  if (fs::path named = environment("HEDDLE_TUNING_FILE"); !named.empty()) return named;
  const std::string name = fmt::format("heddle/tuning-v{}.json", format_version);
  if (const fs::path data = environment("XDG_DATA_HOME"); data.is_absolute()) return data / name;
  const fs::path home = environment("HOME");
  return home.is_absolute() ? home / ".local/share" / name : fs::path();
}

std::optional<std::string> tuned_choice(const GemmProblem& problem, const DeviceInfo& device) {
  const fs::path path = tuning_file();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;

  // The file is parsed again only when it has changed.
  const auto stamp = std::tuple(path, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                                status.st_ctim.tv_nsec);
  static std::mutex mutex;
  static std::remove_const_t<decltype(stamp)> parsed_stamp;
  static std::map<Key, std::string> choices;
  const std::scoped_lock lock(mutex);
  if (stamp != parsed_stamp) {
    choices = read_choices(path);
    parsed_stamp = stamp;
  }
  const auto found = choices.find(key_of(problem, device));
  return found == choices.end() ? std::nullopt : std::optional(found->second);
}

void save_tuned_choice(const GemmProblem& problem, const DeviceInfo& device,
                       const std::string& choice) {
  const fs::path path = tuning_file();
  if (path.empty())
    throw Error("there is no home folder for the tuning file: set HEDDLE_TUNING_FILE");
  try {
    merge(fs::weakly_canonical(fs::absolute(path)), key_of(problem, device), choice);
  } catch (const fs::filesystem_error& error) {
    throw Error(error.what());
  }
}

}  // namespace heddle
