#include "einsum/expression.hpp"
#include "einsum/plans.hpp"
#include "profile.hpp"
#include "reference/einsum_trial.hpp"
#include "types/extents.hpp"

namespace heddle::profiler {
namespace {

double bytes_in(const Tensor& tensor) { return elements_in(tensor) * size_of(tensor.type); }

class EinsumProfile final : public Profile {
 public:
  EinsumProfile(const Job& job, const EinsumRequest& request, KernelSets& kernel_sets)
      : Profile(job),
        text_(to_string(request)),
        permutes_(!request.order.empty()),
        shape_(shape_of(request)),
        bytes_(bytes_in(shape_.out)) {
    if (job.settings.tune || job.settings.sweep > 0 || job.settings.explain)
      throw Error("--tune, --sweep and --explain do not serve einsum and permute");
    for (const Tensor& operand : shape_.operands) bytes_ += bytes_in(operand);
    planner::Decision decision = planner::decide(shape_, device_info());
    choice_ = decision.choice;
    adopt(planner::records_of(std::move(decision.list)), bytes_, kernel_sets);
  }

  Result run() const override {
    Device& device = device_of(job().settings);
    Result result = planned_result();
    reference::EinsumTrial trial(device, shape_);
    const Plan plan = plan_einsum(trial.problem(), device);
    const bool correct = result.verdict.emplace(trial.verify(plan)).correct();
    if (device_info().target.emulated) {
      if (job().settings.baseline) result.baseline = "none: the emulator is not timed";
    } else if (correct && !launches().empty()) {
      time_plan(plan, trial.problem(), device, result);
    }
    return result;
  }

 private:
  Result planned_result() const override { return {text_, device_info().target, choice_}; }

  /// Those of more than two operands depend on the order of the steps, and are not counted.
  double flops() const {
    double count = shape_.operands.size() == 2 ? 2 : 0;
    for (const auto& [label, extent] :
         planner::parse_expression(shape_.expression, shape_.operands).extents)
      count *= static_cast<double>(extent);
    return count;
  }

  void time_plan(const Plan& plan, const EinsumProblem& problem, Device& device,
                 Result& result) const {
    const DataType input = problem.operands[0].type;
    const tuner::Limits limits = tuner::h100_limits(input);
    const tuner::Stopwatch stopwatch(device, planner::slots_of(problem), bytes_,
                                     limits.floor_us(flops(), bytes_), tuner::random_pattern);
    std::vector<tuner::Contender> contenders{tuner::contender_for(plan, device)};
    if (job().settings.baseline && permutes_ && problem.out.type == input) {
      result.baseline = "a copy of the same bytes";
      contenders.push_back({[&](const GemmPointers& pointers, Stream stream) {
        device.copy_on(pointers.c, pointers.a, static_cast<std::size_t>(bytes_ / 2), stream);
      }});
    } else if (job().settings.baseline) {
      result.baseline = "none: scripts/benchmark_einsum.py times PyTorch";
    }
    result.timing =
        time(contenders, stopwatch, {std::string(name_of(input)), flops(), bytes_}, limits);
  }

  std::string text_;
  bool permutes_;
  EinsumProblem shape_;
  double bytes_;
  std::string choice_;
};

}  // namespace

std::unique_ptr<Profile> profile_einsum(const Job& job, const EinsumRequest& request,
                                        KernelSets& kernel_sets) {
  return std::make_unique<EinsumProfile>(job, request, kernel_sets);
}

}  // namespace heddle::profiler
