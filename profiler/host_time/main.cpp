// heddle-host-time: what a GEMM costs the host. It takes the profiler's `gemm` and `suite`
// commands, and prints one JSON object for each problem. See docs/python.md.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <set>

#include "baseline/blas.hpp"
#include "command_line.hpp"
#include "tuner/stopwatch.hpp"
#include "types/slots.hpp"

namespace heddle::profiler {
namespace {

using Json = nlohmann::ordered_json;

double elapsed_us(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count();
}

/// The distinct kernels that the request needs for every M from 1 to 4096. No GPU is involved.
std::size_t count_kernels(GemmRequest request, TargetName target) {
  constexpr int most_rows = 4096;
  target.emulated = false;
  const DeviceInfo device = typical_device(target);
  std::set<std::string> sources;
  for (int m = 1; m <= most_rows; ++m) {
    request.m = m;
    for (const LaunchRecord& launch : launches(shape_of(request), request.plan, device))
      sources.insert(launch.source.text);
  }
  return sources.size();
}

/// The median host time of each way to queue the problem. They take turns, in bursts that are too
/// short to fill the driver's queue, so that none waits for the GPU.
void time_queueing(const Plan& planned, const reference::Trial& trial, Json& result) {
  constexpr int rounds = 101;
  constexpr int burst = 100;
  Device& device = trial.device();
  const GemmProblem& problem = trial.problem();
  const reference::Product product = trial.products()[0];
  const std::vector<BlasRun> algorithms =
      blas_of(device).algorithms(blas_call(trial.products(), {&product, 1}));
  if (algorithms.empty()) throw Error("the baseline offers no algorithm");
  const auto one_call = [&](const GemmPointers&, Stream stream) {
    gemm(problem.a, problem.b, problem.c, problem.options, stream, device);
  };
  struct Way {
    const char* key;
    BlasRun run;
    std::vector<double> times_us{};
  };
  std::array ways{Way{"run_us", tuner::contender_for(planned, device).run},
                  Way{"gemm_us", one_call}, Way{"baseline_us", algorithms.front()}};

  const GemmPointers pointers = pointers_of(problem.a, problem.b, problem.c, problem.options);
  const std::shared_ptr<void> stream(device.create_stream(),
                                     [&](Stream old) { device.destroy_stream(old); });
  for (int round = 0; round < rounds; ++round) {
    for (Way& way : ways) {
      way.times_us.push_back(elapsed_us([&] {
        for (int call = 0; call < burst; ++call) way.run(pointers, stream.get());
      }));
      device.synchronize(stream.get());
    }
  }
  for (Way& way : ways) {
    std::ranges::sort(way.times_us);
    result[way.key] = way.times_us[rounds / 2] / burst;
  }
}

Json measure(const Job& job) {
  if (job.einsum) throw Error("only gemm is timed here");
  const GemmRequest& request = job.gemm;
  if (!request.group_sizes().empty()) throw Error("grouped problems are not measured");
  Device& device = job.settings.target.empty() ? default_device() : device_for(job.settings.target);
  const TargetName& target = device.info().target;
  const GemmProblem shape = shape_of(request);

  // Planning comes first, since making the trial starts the compiler for a kernel of its own.
  std::unique_ptr<Plan> planned;
  const double planning_us =
      elapsed_us([&] { planned = std::make_unique<Plan>(plan(shape, request.plan, device)); });
  const reference::Trial trial(device, shape);
  const GemmProblem& problem = trial.problem();
  const double first_run_us = elapsed_us([&] {
    planned->run(pointers_of(problem.a, problem.b, problem.c, problem.options));
    device.synchronize(nullptr);
  });

  Json result{{"problem", to_string(request)},
              {"target", to_string(target)},
              {"kernel", planned->choice()},
              {"first_call_ms", (planning_us + first_run_us) / 1000},
              {"kernels_for_all_m", count_kernels(request, target)}};
  if (!target.emulated) time_queueing(*planned, trial, result);
  return result;
}

}  // namespace
}  // namespace heddle::profiler

int main(int argc, char** argv) {
  namespace profiler = heddle::profiler;
  try {
    const profiler::Command command = profiler::parse_command({argv + 1, argv + argc});
    if (command.jobs.empty())
      throw heddle::Error("give a gemm or suite command of heddle-profiler");
    for (const profiler::Job& job : command.jobs) fmt::print("{}\n", profiler::measure(job).dump());
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "heddle-host-time: {}\n", error.what());
    return 2;
  }
}
