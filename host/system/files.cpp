#include "system/files.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "heddle/arch/error.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view scratch_prefix = "heddle-scratch.";

pid_t spawn(std::vector<std::string>& command, const std::string& folder, const char* output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int code = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_to("start " + command[0], code);
  return child;
}

}  // namespace

void fail_to(const std::string& action, int code) {
  throw Error("cannot " + action + ": " + std::generic_category().message(code));
}

std::string read_file(const std::string& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) fail_to("read " + path, error.value());
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
    fail_to("read " + path, errno);
  }
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  std::error_code reported_by_the_write;
  fs::create_directories(fs::path(path).parent_path(), reported_by_the_write);
  std::ofstream file(path, std::ios::binary);
  if (file << content) file.close();  // a network's file system may report a full disk only then
  if (!file) fail_to("write " + path, errno);
}

std::string locate(const std::string& configured_path) {
  if (access(configured_path.c_str(), F_OK) == 0) return configured_path;
  return fs::path(configured_path).filename();
}

ScratchFolder::ScratchFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) fail_to("use TMPDIR for temporary files", error.value());
  path_ = (fs::absolute(parent) / scratch_prefix).concat("XXXXXX");
  if (mkdtemp(path_.data()) == nullptr) fail_to("make a folder in " + parent.string(), errno);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void ScratchFolder::remove_abandoned() {
  constexpr std::time_t day = std::time_t{24} * 60 * 60;
  std::error_code error;
  for (fs::directory_iterator at(fs::temp_directory_path(error), error);
       at != fs::directory_iterator(); at.increment(error)) {
    struct stat status{};
    if (at->path().filename().string().starts_with(scratch_prefix) &&
        lstat(at->path().c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid() && status.st_mtime + day < std::time(nullptr)) {
      fs::remove_all(at->path(), error);
    }
  }
}

std::string ScratchFolder::path_of(std::string_view name) const { return fs::path(path_) / name; }

void ScratchFolder::write(std::string_view name, std::string_view content) const {
  write_file(path_of(name), content);
}

std::string ScratchFolder::run(std::vector<std::string> command) const {
  constexpr const char* output_name = "output.txt";
  const pid_t child = spawn(command, path_, output_name);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_to("wait for " + command[0], errno);
  }
  std::string output = read_file(path_of(output_name));
  if (WIFSIGNALED(status)) {
    throw Error(command[0] + " was ended by a signal (" + strsignal(WTERMSIG(status)) + ")\n" +
                output);
  }
  if (status != 0) throw Error(command[0] + " failed:\n" + output);
  return output;
}

}  // namespace heddle
