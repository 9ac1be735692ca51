#include <algorithm>

#include "conv/plans.hpp"
#include "planner/pointer_check.hpp"
#include "profile.hpp"
#include "reference/conv_trial.hpp"
#include "types/extents.hpp"

namespace heddle::profiler {
namespace {

class ConvProfile final : public Profile {
 public:
  ConvProfile(const Job& job, const ConvRequest& request, KernelSets& kernel_sets)
      : Profile(job), request_(request), shape_(shape_of(request)) {
    if (job.settings.tune)
      throw Error("--tune serves only gemm; --sweep times a convolution's candidates");
    planner::Decision decision = planner::decide(shape_, request.plan, device_info());
    choice_ = decision.choice;
    tuner::KernelSet& kernels =
        adopt(planner::records_of(std::move(decision.list)), bytes(), kernel_sets);
    if (job.settings.sweep == 0) return;
    sweep_.emplace(
        conv_candidates(shape_, request.plan, device_info()), request.plan, job.settings.sweep,
        [&](const PlanOptions& exactly) {
          return planner::records_of(planner::decide(shape_, exactly, device_info()).list);
        },
        kernels);
  }

  Result run() const override {
    Device& device = device_of(job().settings);
    Result result = planned_result();
    reference::ConvTrial trial(device, shape_);
    const auto plan_for = [&](const PlanOptions& options) {
      return plan_conv(trial.problem(), options, device);
    };
    const Plan plan = plan_for(request_.plan);
    const bool correct = result.verdict.emplace(trial.verify(plan)).correct();
    if (job().settings.baseline) result.baseline = "none: scripts/benchmark_conv.py times PyTorch";
    std::optional<tuner::Stopwatch> stopwatch;
    if (!device_info().target.emulated && !launches().empty()) {
      const auto tensors = planner::slots_of(trial.problem());
      const DataType input = shape_.options.tf32 ? DataType::tf32 : tensors[Slot::a]->type;
      const tuner::Limits limits = tuner::h100_limits(input);
      stopwatch.emplace(device, tensors, bytes(), limits.floor_us(flops(), bytes()),
                        tuner::random_pattern);
      if (correct)
        result.timing = time({tuner::contender_for(plan, device)}, *stopwatch,
                             {std::string(name_of(input)), flops(), bytes()}, limits);
    }
    for (std::size_t index = 0; sweep_ && index < sweep_->size(); ++index) {
      result.sweep.push_back(sweep_->attempt(
          index, device, plan_for, [&](const Plan& each) { return trial.verify(each); },
          stopwatch ? &*stopwatch : nullptr));
    }
    return result;
  }

 private:
  Result planned_result() const override {
    Result result{to_string(request_), device_info().target, choice_};
    if (job().settings.explain)
      result.explanation =
          explained(conv_candidates(shape_, request_.plan, device_info()), choice_, request_.plan);
    return result;
  }

  double flops() const {
    return 2 * elements_in(shape_.y) * elements_in(shape_.w) /
           static_cast<double>(std::max<i64>(shape_.w.extents[0], 1));
  }
  /// A stride may leave parts of an input x unread.
  double bytes() const {
    double sum = 0;
    for (const Tensor* tensor : planner::slots_of(shape_)) {
      if (tensor == nullptr) continue;
      double elements = elements_in(*tensor);
      const bool reads_x = tensor == &shape_.x && shape_.pass != ConvPass::backward_data;
      for (std::size_t d = 2; reads_x && d < 2 + shape_.options.axes.size(); ++d)
        elements *=
            std::min(1.0, static_cast<double>(shape_.y.extents.at(d) * shape_.w.extents.at(d)) /
                              static_cast<double>(std::max<i64>(tensor->extents.at(d), 1)));
      sum += elements * size_of(tensor->type);
    }
    return sum;
  }

  ConvRequest request_;
  ConvProblem shape_;
  std::string choice_;
  std::optional<tuner::Sweep> sweep_;
};

}  // namespace

std::unique_ptr<Profile> profile_conv(const Job& job, const ConvRequest& request,
                                      KernelSets& kernel_sets) {
  return std::make_unique<ConvProfile>(job, request, kernel_sets);
}

}  // namespace heddle::profiler
