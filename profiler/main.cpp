// heddle-profiler: checks and times heddle's kernels. See docs/profiler.md.
#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <map>
#include <utility>

#include "command_line.hpp"
#include "emit.hpp"
#include "interruption.hpp"
#include "outputs.hpp"
#include "profile.hpp"
#include "progress.hpp"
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

/// A replay goes on without the problems that cannot be planned, so they leave the command.
Profiles plan_all(Command& command, KernelSets& kernel_sets) {
  Profiles profiles;
  for (const Job& job : std::exchange(command.jobs, {})) {
    try {
      profiles.push_back(job.einsum ? profile_einsum(job, *job.einsum, kernel_sets)
                         : job.conv ? profile_conv(job, *job.conv, kernel_sets)
                                    : profile_gemm(job, kernel_sets));
      command.jobs.push_back(job);
    } catch (const Error& error) {
      if (command.kind != Command::Kind::replay) throw Error(job.origin + error.what());
      complain(job.origin + "not served: " + error.what());
      command.lines_not_served += job.count;
    }
  }
  if (profiles.empty()) throw Error(nothing_to_replay);
  return profiles;
}

Status run_jobs(Command& command) {
  check_outputs(command);
  KernelSets kernel_sets;
  const Profiles profiles = plan_all(command, kernel_sets);
  Report report(command);
  Interruption interruption([&] {
    // The line of a terminal has the echo of Ctrl-C by now.
    tell("\nheddle-profiler: interrupted");
    report.finish();
  });
  for (auto& [target, kernels] : kernel_sets) {
    Progress compiled("compiled");
    kernels.compile([&](std::size_t done, std::size_t total) {
      const auto lock = interruption.postpone();
      compiled.show(done, total);
    });
  }

  // A problem that cannot run does not keep the others from it, unless the device is gone.
  bool device_is_lost = false;
  EmitFolders folders(profiles);
  Progress ran("ran");
  for (std::size_t index = 0; index < profiles.size() && !device_is_lost; ++index) {
    const Profile& profile = *profiles[index];
    const Job& job = profile.job();
    if (profiles.size() > 1) ran.show(index, profiles.size());
    try {
      if (job.settings.compile_only) {
        kernel_sets.at(to_string(profile.device_info().target)).require(profile.launches());
        continue;
      }
      Result result =
          job.settings.emit.empty() ? profile.run() : profile.emit(folders.take(profile));
      result.count = job.count;
      result.device = profile.device_info().name;
      const auto lock = interruption.postpone();
      report.add(result, job.settings);
    } catch (const std::exception& error) {
      const auto lock = interruption.postpone();
      report.add_failure(job.origin + error.what(), job.settings);
      device_is_lost = dynamic_cast<const tuner::DeviceLost*>(&error) != nullptr;
    }
  }
  const auto lock = interruption.postpone();
  report.finish();
  if (device_is_lost || !report.all_correct()) return wrong_result;
  return report.is_complete() ? correct : bad_request;
}

void show(const ShowRequest& request, const Settings& settings) {
  using enum ShowRequest::Subject;
  if (!request.svg.empty()) require_writable_file(request.svg);
  const Picture drawn = request.subject == conv   ? draw(request.conv)
                        : request.subject == atom ? draw(request.atom, target_of(settings).target)
                                                  : draw(request.tile, target_of(settings).target);
  request.svg.empty() ? drawn.print() : drawn.save(request.svg);
}

Status run(Command command) {
  for (const std::string& remark : command.remarks) fmt::print(stderr, "{}\n", remark);
  switch (command.kind) {
    case Command::Kind::help:
    case Command::Kind::list:
      if (command.text.empty()) throw Error(nothing_to_replay);
      fmt::print("{}", command.text);
      flush_output();
      return correct;
    case Command::Kind::targets: print_targets(command.settings.json); return correct;
    case Command::Kind::show: show(command.show, command.settings); return correct;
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
    profiler::complain(error.what());
    return profiler::bad_request;
  }
}
