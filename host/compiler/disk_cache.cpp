// An entry is a checksum of the rest, then the key, the log and the code. It holds the whole key,
// so two keys with one hash cannot be confused.
#include "compiler/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>

#include "system/file_lock.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".kernel";

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

std::string hash_of(std::string_view text) {
  return std::to_string(std::hash<std::string_view>{}(text));
}

std::string serialize(std::string_view key, const Binary& binary) {
  std::string body(key);
  body.append(1, '\0')
      .append(binary.log, 0, binary.log.find('\0'))
      .append(1, '\0')
      .append(binary.code);
  return hash_of(body) + '\0' + body;
}

/// Removes the text up to the next null from `rest`.
std::string_view take_field(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

std::optional<Binary> deserialize(std::string_view key, std::string_view rest) {
  const std::string_view checksum = take_field(rest);
  if (checksum != hash_of(rest) || take_field(rest) != key) return std::nullopt;
  const std::string_view log = take_field(rest);
  return Binary{std::string(rest), std::string(log)};
}

/// An entry is code that this process will run, so no other user may have written it.
bool is_trusted(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / hash_of(key).append(extension);
}

std::optional<Binary> DiskCache::find(std::string_view key) const {
  const File file(std::fopen(path_of(key).c_str(), "rbe"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0 || !is_trusted(status) ||
      std::cmp_greater(status.st_size, max_bytes_)) {
    return std::nullopt;
  }
  std::string entry(status.st_size, '\0');
  entry.resize(std::fread(entry.data(), 1, entry.size(), file.get()));
  futimens(fileno(file.get()), nullptr);  // marks it as used
  return deserialize(key, entry);
}

void DiskCache::make_folder() const {
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
}

void DiskCache::store(std::string_view key, const Binary& binary) const {
  make_folder();
  // A draft has the entries' extension, so that one left by a killed process is trimmed in time.
  std::string draft = (folder_ / "draft-XXXXXX").concat(extension);
  const int file = mkostemps(draft.data(), extension.size(), O_CLOEXEC);
  if (file < 0) return;
  const std::string entry = serialize(key, binary);
  const bool written = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !written || std::rename(draft.c_str(), path_of(key).c_str()) != 0) {
    unlink(draft.c_str());
  }
  trim();
}

Binary DiskCache::find_or_make(std::string_view key, const std::function<Binary()>& make) const {
  if (std::optional<Binary> found = find(key)) return *std::move(found);
  make_folder();
  std::optional<FileLock> lock;
  try {
    lock.emplace(folder_ / "locks", std::hash<std::string_view>{}(key));
    // If the wait brings no entry, the source is wrong or the disk is full: all go on side by side.
    if (!lock->take({}) && lock->take(std::chrono::minutes(1))) lock->release();
  } catch (const Error&) {
    lock.reset();  // it only saves time
  }
  if (std::optional<Binary> found = find(key)) return *std::move(found);
  Binary binary = make();
  store(key, binary);
  return binary;
}

void DiskCache::trim() const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  std::error_code error;
  for (fs::directory_iterator at(folder_, error); at != fs::directory_iterator();
       at.increment(error)) {
    if (at->path().extension() == extension)
      newest_first.emplace(at->last_write_time(error), at->path());
  }
  std::uintmax_t total = 0;
  for (const auto& [time, path] : newest_first) {
    const std::uintmax_t bytes = fs::file_size(path, error);
    if (error) continue;  // another process removed it
    total += bytes;
    if (total > max_bytes_) fs::remove(path, error);
  }
}

}  // namespace heddle
