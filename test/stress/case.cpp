#include "stress/case.hpp"

#include "conv/random_conv.hpp"
#include "einsum/plans.hpp"
#include "einsum/random_einsum.hpp"
#include "emulator/emulator.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/conv_trial.hpp"
#include "reference/einsum_trial.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

/// A plan's name without what its kernels take as arguments: the width, the cluster, the splits,
/// and a direct kernel's lanes and waves.
std::string kind_of(std::string_view choice) {
  std::string kind;
  for (std::size_t begin = 0, end = 0; end < choice.size(); begin = end + 1) {
    end = std::min(choice.find('-', begin), choice.size());
    const std::string_view part = choice.substr(begin, end - begin);
    if (part.find_first_of("cnlr") == 0 && part.find_first_of("123456789") == 1) continue;
    kind += part.starts_with("split") ? std::string("split") + part.back() : std::string(part);
    kind += '-';
  }
  return kind;
}

}  // namespace

std::vector<Candidate> Case::candidates(const DeviceInfo& device) const {
  if (const auto* gemm = std::get_if<Shape>(&problem))
    return offered(gemm->problem, options, device);
  const auto* conv = std::get_if<ConvProblem>(&problem);
  return conv != nullptr ? conv_candidates(*conv, options, device) : std::vector<Candidate>{};
}

std::vector<std::string> Case::variants_of(const std::string& choice,
                                           const DeviceInfo& device) const {
  std::vector<std::string> names;
  if (const auto* gemm = std::get_if<Shape>(&problem)) {
    const auto pieces = planner::normalise(gemm->problem);
    for (const auto& method :
         planner::methods_for(pieces.at(0), options, device, planner::Breadth::all, choice))
      names.push_back(method->name());
  } else {
    names = planner::choices_near(std::get<ConvProblem>(problem), {.choice = choice}, device);
  }
  const std::string kind = kind_of(choice);
  std::erase_if(names, [&](const std::string& name) { return kind_of(name) != kind; });
  std::ranges::sort(names);  // so that the cost model has no say
  return names;
}

std::vector<KernelSource> Case::kernels(const DeviceInfo& device) const {
  const auto* gemm = std::get_if<Shape>(&problem);
  const auto* conv = std::get_if<ConvProblem>(&problem);
  planner::Decision decision = gemm != nullptr ? planner::decide(gemm->problem, options, device)
                               : conv != nullptr
                                   ? planner::decide(*conv, options, device)
                                   : planner::decide(std::get<EinsumProblem>(problem), device);
  std::vector<KernelSource> sources;
  for (planner::Launch& launch : decision.list.launches) {
    if (std::ranges::count(sources, launch.source.text, &KernelSource::text) == 0)
      sources.push_back(std::move(launch.source));
  }
  return sources;
}

std::string Case::fault(Device& device) const {
  // The host's reference would otherwise take most of the time.
  constexpr int thinning = 32;
  emulator::settings().seed = seed;
  try {
    if (const auto* gemm = std::get_if<Shape>(&problem)) {
      reference::Trial trial(device, gemm->problem, gemm->group_sizes, seed, thinning);
      return trial.verify(plan(trial.problem(), options, device)).fault;
    }
    if (const auto* conv = std::get_if<ConvProblem>(&problem)) {
      reference::ConvTrial trial(device, *conv, thinning);
      return trial.verify(plan_conv(trial.problem(), options, device)).fault;
    }
    reference::EinsumTrial trial(device, std::get<EinsumProblem>(problem), thinning);
    return trial.verify(plan_einsum(trial.problem(), device)).fault;
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::string to_string(const Case& subject) {
  std::string text;
  if (const auto* gemm = std::get_if<Shape>(&subject.problem)) {
    const GemmOptions& options = gemm->problem.options;
    text = fmt::format("gemm, {}{}{}{}{}", epilogue_of(options), options.tf32 ? ", tf32" : "",
                       options.f16_sums ? ", f16 sums" : "",
                       options.fast_fp8_sums ? ", fast fp8 sums" : "",
                       options.flush_subnormals ? ", flushing subnormals" : "");
    if (!gemm->group_sizes.empty())
      text += options.grouping == Grouping::m ? "; along m" : "; along k";
    for (const int size : gemm->group_sizes) text += fmt::format(" {}", size);
    text += to_string(gemm->problem);
  } else if (const auto* conv = std::get_if<ConvProblem>(&subject.problem)) {
    text = "convolution, " + describe(*conv);
  } else {
    text = "einsum " + describe(std::get<EinsumProblem>(subject.problem));
  }
  return subject.options.choice.empty() ? text : text + "\n  by " + subject.options.choice;
}

}  // namespace heddle::test
