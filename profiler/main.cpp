// heddle-profiler: checks and times heddle's kernels. See docs/profiler.md.
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "command_line.hpp"
#include "emit.hpp"
#include "profile.hpp"
#include "report.hpp"

namespace heddle::profiler {
namespace {

using Profiles = std::vector<std::unique_ptr<Profile>>;

enum Status { correct = 0, wrong_result = 1, bad_request = 2 };

constexpr const char* nothing_to_replay = "no line holds a problem that replay can serve";

/// A lone kernel goes into the folder itself, and several into numbered folders within it.
class EmitFolders {
 public:
  explicit EmitFolders(const Profiles& profiles) {
    for (const auto& profile : profiles) {
      counts_[profile->job().settings.emit].all += profile->launches().size();
    }
  }

  std::vector<std::string> take(const Profile& profile) {
    const std::filesystem::path root = profile.job().settings.emit;
    Count& count = counts_[root];
    if (count.taken == 0) remove_emitted(root);
    std::vector<std::string> folders;
    for (const LaunchRecord& launch : profile.launches()) {
      const std::string name = fmt::format("{:03}-{}", ++count.taken, launch.source.name);
      folders.push_back(count.all == 1 ? root : root / name);
    }
    return folders;
  }

 private:
  struct Count {
    std::size_t all = 0;
    std::size_t taken = 0;
  };
  std::map<std::string, Count> counts_;
};

void complain(std::string_view origin, const std::exception& error) {
  fmt::print(stderr, "heddle-profiler: {}{}\n", origin, error.what());
}

/// A replay goes on without the problems that cannot be planned, so they leave the command.
Profiles plan_all(Command& command, KernelSets& kernel_sets) {
  Profiles profiles;
  for (const CountedJob& job : std::exchange(command.jobs, {})) {
    try {
      profiles.push_back(job.einsum ? profile_einsum(job, *job.einsum, kernel_sets)
                         : job.conv ? profile_conv(job, *job.conv, kernel_sets)
                                    : profile_gemm(job, kernel_sets));
      command.jobs.push_back(job);
    } catch (const Error& error) {
      if (command.kind != Command::Kind::replay) throw Error(job.origin + error.what());
      complain(job.origin + "not served: ", error);
      command.lines_not_served += job.count;
    }
  }
  if (profiles.empty()) throw Error(nothing_to_replay);
  return profiles;
}

Status run_jobs(Command& command) {
  KernelSets kernel_sets;
  const Profiles profiles = plan_all(command, kernel_sets);
  Report report(command.jobs);
  for (auto& [target, kernels] : kernel_sets) {
    kernels.compile([](std::size_t done, std::size_t total) {
      constexpr std::size_t many = 8;
      if (total >= many) show_progress("compiled", done, total);
    });
  }

  // A problem that cannot run does not keep the others from it, unless the device is gone.
  Status status = correct;
  EmitFolders folders(profiles);
  for (std::size_t index = 0; index < profiles.size(); ++index) {
    const Profile& profile = *profiles[index];
    const CountedJob& job = command.jobs[index];
    try {
      Result result =
          job.settings.emit.empty() ? profile.run() : profile.emit(folders.take(profile));
      result.count = job.count;
      report.add(result, job.settings);
    } catch (const tuner::DeviceLost& error) {
      complain(job.origin, error);
      status = wrong_result;
      break;
    } catch (const Error& error) {
      complain(job.origin, error);
      status = bad_request;
    }
  }
  if (command.kind != Command::Kind::single) report.print_summary(command.lines_not_served);
  return report.all_correct() ? status : wrong_result;
}

Status run(Command command) {
  for (const std::string& remark : command.remarks) fmt::print(stderr, "{}\n", remark);
  switch (command.kind) {
    case Command::Kind::help:
    case Command::Kind::list:
      if (command.text.empty()) throw Error(nothing_to_replay);
      fmt::print("{}", command.text);
      if (std::fflush(stdout) != 0) throw Error("cannot write to the standard output");
      return correct;
    case Command::Kind::targets: print_targets(command.settings.json); return correct;
    default: return run_jobs(command);
  }
}

}  // namespace
}  // namespace heddle::profiler

int main(int argc, char** argv) {
  namespace profiler = heddle::profiler;
  try {
    return profiler::run(profiler::parse_command({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    profiler::complain("", error);
    return profiler::bad_request;
  }
}
