#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "baseline/baseline.hpp"
#include "planner/planner.hpp"
#include "planner/problem_check.hpp"
#include "profile.hpp"
#include "progress.hpp"

namespace heddle::profiler {
namespace {

class GemmProfile final : public Profile {
 public:
  GemmProfile(const Job& job, KernelSets& kernel_sets) : Profile(job), shape_(shape_of(job.gemm)) {
    const Settings& settings = job.settings;
    if (settings.tune && settings.tune_limit == 0) throw Error("--tune-limit must be 1 or more");
    // Planning a huge batch takes long, so its size is refused first.
    planner::check_shapes(shape_);
    const double bytes = reference::Products(shape_, job.gemm.group_sizes()).bytes();
    require_memory(bytes);
    planner::Decision decision = planner::decide(shape_, job.gemm.plan, device_info());
    choice_ = decision.choice;
    tuner::KernelSet& kernels =
        adopt(planner::records_of(std::move(decision.list)), bytes, kernel_sets);
    if (settings.sweep > 0)
      sweep_.emplace(shape_, job.gemm.plan, settings.sweep, device_info(), kernels);
  }

  Result run() const override {
    const Settings& settings = job().settings;
    Device& device = device_of(settings);
    reference::Trial trial(device, shape_, job().gemm.group_sizes());
    constexpr double slow_to_emulate = 1e10;
    if (device_info().target.emulated && trial.products().flops() > slow_to_emulate) {
      tell(fmt::format("emulating {} on the CPU, untimed: a problem of this size may take minutes",
                       device_info().target.architecture));
    }
    const Plan planned = plan(
        trial.problem(), settings.tune ? tuned(trial.problem(), device) : job().gemm.plan, device);
    Result result = result_of(planned.choice());
    const reference::Verdict verdict = tuner::judge(trial, planned);
    result.verdict = verdict;

    std::optional<tuner::Stopwatch> stopwatch;
    if (device_info().target.emulated) {
      if (settings.baseline) result.baseline = "none: the emulator is not timed";
    } else if (!launches().empty()) {
      stopwatch.emplace(trial);
      if (verdict.correct()) time_plan(planned, trial, *stopwatch, result);
    }
    for (std::size_t index = 0; sweep_ && index < sweep_->size(); ++index) {
      result.sweep.push_back(sweep_->attempt(index, trial, stopwatch ? &*stopwatch : nullptr));
    }
    return result;
  }

 private:
  Result planned_result() const override { return result_of(choice_); }

  Result result_of(const std::string& choice) const {
    Result result{to_string(job().gemm), device_info().target, choice};
    if (job().settings.explain)
      result.explanation =
          explained(candidates(shape_, job().gemm.plan, device_info()), choice, job().gemm.plan);
    return result;
  }

  PlanOptions tuned(const GemmProblem& problem, Device& device) const {
    Progress compiled("tuning: compiled"), tried_so_far("tuning: tried");
    const auto progress = [&](const TuneProgress& at) {
      const bool compiling = at.stage == TuneProgress::Stage::compiling;
      if (compiling) tried_so_far.restart();
      (compiling ? compiled : tried_so_far).show(at.done, at.total);
    };
    PlanOptions options = job().gemm.plan;
    const TuneResult tuning =
        tune(problem, {.limit = job().settings.tune_limit, .plan = options, .progress = progress},
             device);
    for (const TriedCandidate& tried : tuning.candidates) {
      if (!tried.correct()) tell(fmt::format("tuning: {} failed: {}", tried.choice, tried.fault));
    }
    if (!tuning.save_error.empty()) tell("tuning: not saved: " + tuning.save_error);
    options.choice = tuning.winner;
    return options;
  }

  void time_plan(const Plan& plan, reference::Trial& trial, const tuner::Stopwatch& stopwatch,
                 Result& result) const {
    std::vector<tuner::Contender> contenders{tuner::contender_for(plan, trial.device())};
    if (job().settings.baseline) {
      try {
        const Baseline baseline = fastest_baseline(trial, job().gemm.group_sizes(), stopwatch);
        contenders.push_back(baseline.contender);
        result.baseline = baseline.name;
      } catch (const Error& error) {
        tuner::require_usable(trial.device(), "the baseline");
        result.baseline = std::string("none: ") + error.what();
      }
    }
    const GemmRequest& request = job().gemm;
    const Work work{request.dtype + (request.sparse ? " 2:4" : ""), trial.products().flops(),
                    trial.products().bytes()};
    result.timing = time(contenders, stopwatch, work, tuner::h100_limits(shape_));
  }

  GemmProblem shape_;
  std::string choice_;
  std::optional<tuner::Sweep> sweep_;
};

}  // namespace

std::unique_ptr<Profile> profile_gemm(const Job& job, KernelSets& kernel_sets) {
  return std::make_unique<GemmProfile>(job, kernel_sets);
}

}  // namespace heddle::profiler
