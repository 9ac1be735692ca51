#include "planner/planner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/problem_check.hpp"
#include "planner/thin_method.hpp"
#include "planner/tiled_offers.hpp"
#include "planner/tiny_method.hpp"
#include "tuner/tuning_file.hpp"

namespace heddle {
namespace planner {
namespace {

std::vector<NormalGemm> pieces_of(const GemmProblem& problem) {
  check_shapes(problem);
  return normalise(problem);
}

/// Null if there is none of that name.
std::unique_ptr<Method> method_named(const std::string& name, const NormalGemm& piece,
                                     const PlanOptions& options, const DeviceInfo& device) {
  for (const Breadth breadth : {Breadth::staples, Breadth::all}) {
    Methods methods = methods_for(piece, options, device, breadth, name);
    const auto found = std::ranges::find(methods, name, &Method::name);
    if (found != methods.end()) return std::move(*found);
  }
  return nullptr;
}

}  // namespace

Methods methods_for(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                    Breadth breadth, std::string_view sought) {
  constexpr int longest_side = 1024;
  if (const auto tile = options.tile;
      tile && (std::min({tile->m, tile->n, tile->k}) < 1 ||
               std::max({tile->m, tile->n, tile->k}) > longest_side)) {
    throw Error(fmt::format("each side of a tile is from 1 to {}", longest_side));
  }
  Offers offers{.breadth = breadth, .sought = sought};
  offer_tiled(piece, options, device, offers);
  if (offers.wants("tiny")) offer_tiny(piece, options, device, offers);
  if (offers.wants("thin")) offer_thin(piece, options, device, offers);
  if (offers.methods.empty() && sought.empty()) {
    const std::string tile = options.tile ? fmt::format(" and tile {}x{}x{}", options.tile->m,
                                                        options.tile->n, options.tile->k)
                                          : "";
    const char* advice = !options.tile ? ""
                         : bits_in(piece.b.number) <= 8
                             ? "; 64x64x128 suits this type on every target, if aligned"
                             : "; 64x64x32 and 128x128x32 suit every target";
    throw Error(fmt::format("no kernel with atom {}{} serves this GEMM on {}: {}{}",
                            name_of(options.atom), tile, to_string(device.target), offers.refusal,
                            advice));
  }
  std::ranges::stable_sort(offers.methods, {}, &Method::estimate_us);
  return std::move(offers.methods);
}

Decision decide(const GemmProblem& problem, const PlanOptions& options, const DeviceInfo& device) {
  const std::vector<NormalGemm> pieces = pieces_of(problem);
  if (pieces.empty()) return {empty_choice, {}};
  const std::string wanted =
      options.choice.empty() ? tuned_choice(problem, device).value_or("") : options.choice;
  auto chosen = wanted.empty() ? nullptr : method_named(wanted, pieces.front(), options, device);
  if (!chosen) {
    if (!options.choice.empty())
      throw Error(fmt::format("\"{}\" is not among this GEMM's candidates on {}{}", options.choice,
                              to_string(device.target),
                              options.tile || options.atom != AtomKind::automatic
                                  ? ", given the forced tile or atom"
                                  : ""));
    chosen = std::move(methods_for(pieces.front(), options, device, Breadth::staples).front());
  }
  Decision decision{chosen->name(), {}};
  for (const NormalGemm& piece : pieces) chosen->lower(piece, decision.list);
  return decision;
}

double estimate_us(const GemmProblem& problem, const DeviceInfo& device) {
  const std::vector<NormalGemm> pieces = pieces_of(problem);
  if (pieces.empty()) return 0;
  return methods_for(pieces.front(), {}, device, Breadth::staples).front()->estimate_us() *
         static_cast<double>(pieces.size());
}

std::vector<LaunchRecord> records_of(LaunchList list) {
  std::vector<LaunchRecord> records;
  for (Launch& launch : list.launches) {
    LaunchRecord& record = records.emplace_back(
        LaunchRecord{std::move(launch.source), launch.shape, std::move(launch.arguments), {}});
    for (const PointerHole& hole : launch.pointers) record.pointer_offsets.push_back(hole.offset);
  }
  return records;
}

}  // namespace planner

std::vector<Candidate> candidates(const GemmProblem& problem, const PlanOptions& options,
                                  const DeviceInfo& device) {
  const auto pieces = planner::pieces_of(problem);
  if (pieces.empty()) return {{planner::empty_choice, 0, "the output is empty"}};
  std::vector<Candidate> result;
  const std::string preferred =
      planner::methods_for(pieces.front(), options, device, planner::Breadth::staples)
          .front()
          ->name();
  for (const auto& method :
       planner::methods_for(pieces.front(), options, device, planner::Breadth::all)) {
    result.push_back({method->name(), method->estimate_us() * static_cast<double>(pieces.size()),
                      method->reason()});
  }
  std::ranges::stable_partition(result, [&](const Candidate& c) { return c.choice == preferred; });
  return result;
}

std::vector<LaunchRecord> launches(const GemmProblem& problem, const PlanOptions& options,
                                   const DeviceInfo& device) {
  return planner::records_of(planner::decide(problem, options, device).list);
}

}  // namespace heddle
