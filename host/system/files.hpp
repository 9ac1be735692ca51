// Files and programs. Each function raises Error on failure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

/// Raises "cannot ACTION: " and what the system's error code means.
[[noreturn]] void fail_to(const std::string& action, int code);

std::string read_file(const std::string& path);
/// Makes the folders on the way too.
void write_file(const std::string& path, std::string_view content);

/// The path that the build found if this machine has it too, else its last part, for the system to
/// search.
std::string locate(const std::string& configured_path);

/// A private folder in the system's place for temporary files, removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  /// Removes the user's folders that killed processes left more than a day ago.
  static void remove_abandoned();

  std::string path_of(std::string_view name) const;
  /// `name` may have folders in it.
  void write(std::string_view name, std::string_view content) const;
  /// Runs a program in this folder, with no shell, and returns what it printed. If it fails, the
  /// Error holds that text.
  std::string run(std::vector<std::string> command) const;

 private:
  std::string path_;
};

}  // namespace heddle
