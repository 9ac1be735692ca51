#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace heddle {

/// One of a file's numbered locks, which excludes threads and processes alike. It ends with this
/// object or with its process, however that ends.
class FileLock {
 public:
  /// Makes the file if need be, and takes no lock yet. Raises an Error if it cannot be opened.
  explicit FileLock(std::string path, std::uint32_t number = 0);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  /// False if another still holds it after that time, as a stopped process would for ever. Raises
  /// where the file system has no locks.
  bool take(std::chrono::milliseconds patience) const;
  void release() const;

 private:
  bool set(short type) const;

  std::string path_;
  std::uint32_t number_;
  int file_;
};

}  // namespace heddle
