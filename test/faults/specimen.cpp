#include "faults/specimen.hpp"

#include "command_line.hpp"
#include "conv/plans.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/conv_trial.hpp"
#include "reference/einsum_trial.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

profiler::Job job_of(const Specimen& specimen) {
  std::istringstream line(specimen.command);
  return profiler::parse_command({std::istream_iterator<std::string>(line), {}}).jobs.at(0);
}

}  // namespace

std::optional<std::string> Specimen::choice(const DeviceInfo& device) const {
  const auto job = job_of(*this);
  if (plan.empty()) return "";
  const auto all =
      choices_like(plan, job.conv ? conv_candidates(shape_of(*job.conv), {}, device)
                                  : offered(shape_of(job.gemm), job.gemm.plan, device));
  return all.empty() ? std::nullopt : std::optional(all.front());
}

Verified verified(const Specimen& specimen, int thinning) {
  Device& device = default_device();
  auto job = job_of(specimen);
  job.gemm.plan.choice = specimen.choice(device.info()).value_or("none");
  const auto finish = [](const auto& trial, const Plan& plan, const Tensor& output) {
    return Verified{trial, plan, output, trial->verify(plan).fault};
  };
  if (job.einsum) {
    const auto trial =
        std::make_shared<reference::EinsumTrial>(device, shape_of(*job.einsum), thinning);
    return finish(trial, plan_einsum(trial->problem()), trial->problem().out);
  }
  if (job.conv) {
    const auto trial =
        std::make_shared<reference::ConvTrial>(device, shape_of(*job.conv), thinning);
    return finish(trial, plan_conv(trial->problem(), job.gemm.plan),
                  *planner::slots_of(trial->problem())[Slot::c]);
  }
  const auto trial = std::make_shared<reference::Trial>(device, shape_of(job.gemm),
                                                        job.gemm.group_sizes(), 1, thinning);
  return finish(trial, plan(trial->problem(), job.gemm.plan), trial->problem().c);
}

}  // namespace heddle::test
