#include "outputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "heddle/tuner.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

/// It is made later, with the folders on its way.
void require_writable_folder(const std::string& path) {
  fs::path present = fs::absolute(path);
  while (!is_there(present)) present = present.parent_path();
  if (access((present / ".").c_str(), W_OK) != 0) fail_to("write in " + path, errno);
}

bool same_file(const std::string& one, const std::string& other) {
  std::error_code absent;
  return true_name(one) == true_name(other) || fs::equivalent(one, other, absent);
}

}  // namespace

std::string true_name(const std::string& path) {
  std::error_code unreachable;
  const fs::path name = fs::weakly_canonical(fs::absolute(path), unreachable);
  if (unreachable) return path;
  // Writing through a link to nothing makes what it names.
  if (fs::is_symlink(name, unreachable) && !is_there(name))
    return true_name(name.parent_path() / fs::read_symlink(name));
  return name.string();
}

void require_writable_file(const std::string& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) fail_to("write " + path, EISDIR);
  if (is_there(path)) {
    if (access(path.c_str(), W_OK) != 0) fail_to("write " + path, errno);
    return;
  }
  const int file = open(path.c_str(), O_WRONLY | O_CREAT, 0600);
  if (file < 0) fail_to("write " + path, errno);
  close(file);
  fs::remove(fs::canonical(path));
}

void check_outputs(const Command& command) {
  std::set<std::string> tables, pages, folders;
  for (const Job& job : command.jobs) {
    tables.insert(job.settings.csv);
    pages.insert(job.settings.report);
    folders.insert(job.settings.emit);
  }
  for (auto* paths : {&tables, &pages, &folders}) paths->erase("");
  std::vector<std::string> inputs = command.inputs;
  if (const std::string tuning = tuning_file(); !tuning.empty()) inputs.push_back(tuning);

  const auto check = [&](const char* option, const std::string& path) {
    require_writable_file(path);
    for (const std::string& input : inputs) {
      if (same_file(path, input))
        throw Error(fmt::format("{} would replace {}, which the profiler reads", option, input));
    }
  };
  for (const std::string& table : tables) check("--csv", table);
  for (const std::string& page : pages) {
    check("--report", page);
    for (const std::string& table : tables) {
      if (same_file(page, table)) throw Error("--report and --csv both name " + page);
    }
  }
  for (const std::string& folder : folders) require_writable_folder(folder);
}

}  // namespace heddle::profiler
