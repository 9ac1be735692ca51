#include "json.hpp"

#include <nlohmann/json.hpp>

namespace heddle::profiler {
namespace {

using Json = nlohmann::ordered_json;

/// Paths and compilers' messages need not be UTF-8.
std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void put(Json& object, const char* name, std::optional<double> value) {
  if (value) object[name] = *value;
}

void put_text(Json& object, const char* name, const std::string& text) {
  if (!text.empty()) object[name] = text;
}

Json json_of(const TriedCandidate& tried) {
  Json object{{"choice", tried.choice}, {"estimate_us", tried.estimate_us}};
  put(object, "time_us", tried.time_us);
  object["correct"] = tried.correct();
  put_text(object, "fault", tried.fault);
  return object;
}

}  // namespace

std::string to_json(const Result& result) {
  Json object{
      {"problem", result.problem}, {"target", to_string(result.target)}, {"kernel", result.kernel}};
  if (result.count != 1) object["count"] = result.count;
  if (const auto& verdict = result.verdict) {
    object["correct"] = verdict->correct();
    object["error"] = verdict->error;
    put_text(object, "fault", verdict->fault);
  }
  if (const auto& timing = result.timing) {
    object["time_us"] = timing->time_us;
    put(object, "floor_us", timing->floor_us);
    put(object, "baseline_us", timing->baseline_us);
    put(object, "speedup", timing->speedup());
    object["cold_cache"] = timing->cache_is_cold;
  }
  put_text(object, "baseline", result.baseline);
  for (const Candidate& candidate : result.explanation) {
    object["candidates"].push_back({{"choice", candidate.choice},
                                    {"estimate_us", candidate.estimate_us},
                                    {"reason", candidate.reason}});
  }
  for (const TriedCandidate& tried : result.sweep) object["sweep"].push_back(json_of(tried));
  for (const std::string& folder : result.emitted) object["emitted"].push_back(folder);
  return dump(object);
}

std::string to_json(const TargetInfo& target) {
  return dump({{"target", target.name},
               {"vendor", target.vendor == Vendor::nvidia ? "NVIDIA" : "AMD"},
               {"atom", std::string(name_of(target.matrix_atom))},
               {"wave_size", target.wave_size},
               {"shared_bytes", target.shared_bytes()},
               {"family", target.family}});
}

std::string to_json(const LaunchRecord& launch, const KernelReport& report,
                    const TargetName& target) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string arguments;
  for (const std::byte byte : launch.arguments) {
    arguments += {digits[std::to_integer<int>(byte) / 16], digits[std::to_integer<int>(byte) % 16]};
  }
  return dump({{"name", launch.source.name},
               {"target", to_string(target)},
               {"registers", report.registers},
               {"spill_bytes", report.spill_bytes},
               {"shared_bytes", launch.shape.shared_bytes},
               {"grid", {launch.shape.blocks, 1, 1}},
               {"block", {launch.shape.threads, 1, 1}},
               {"cluster", launch.shape.cluster},
               {"arguments", arguments},
               {"pointer_offsets", launch.pointer_offsets}},
              2);
}

}  // namespace heddle::profiler
