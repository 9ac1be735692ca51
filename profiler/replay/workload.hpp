// Gathers the problems in other tools' logs and command lines. See docs/replay.md.
#pragma once

#include <cstdint>
#include <istream>
#include <string>
#include <unordered_map>
#include <vector>

#include "suite_file.hpp"

namespace heddle::profiler::replay {

class Workload {
 public:
  static constexpr std::size_t most_problems = 1'000'000;

  /// AMD's tools have one name for both families of fp8, and mean FNUZ on gfx942.
  explicit Workload(bool fp8_is_fnuz = false) : fp8_is_fnuz_(fp8_is_fnuz) {}

  void read(std::istream& stream, const std::string& name);

  /// Each problem once, in the order of first appearance, with a --count if it came again.
  std::vector<SuiteLine> suite() const;
  /// Name the lines that are not served, and those that are served with a difference.
  std::vector<std::string> remarks() const;
  std::int64_t lines_not_served() const { return lines_not_served_; }

 private:
  struct Repeated {
    std::string origin;
    std::string text;
    std::int64_t count = 0;
  };

  void add(const std::string& origin, std::string_view line);
  void remark(const std::string& origin, std::string text);

  bool fp8_is_fnuz_;
  std::vector<Repeated> problems_;
  std::unordered_map<std::string, std::size_t> problem_places_;
  std::vector<Repeated> remarks_;  ///< each counts the lines that it stands for
  /// For each text, how many remarks have it, and the place of the last.
  std::unordered_map<std::string, std::pair<int, std::size_t>> remark_places_;
  std::int64_t lines_not_served_ = 0;
};

}  // namespace heddle::profiler::replay
