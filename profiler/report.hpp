// Prints results as they come, and sums them up.
#pragma once

#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "summary.hpp"

namespace heddle::profiler {

/// An earlier file is replaced only when there is a result for it. A write that fails is
/// complained of, and keeps no other from being tried.
class Report {
 public:
  explicit Report(const Command& command);

  void add(const Result& result, const Settings& settings);
  void add_failure(const std::string& reason, const Settings& settings);
  /// Writes the pages and the summary, once. That goes to the standard error if JSON was printed.
  void finish();

  bool all_correct() const;
  bool is_complete() const { return wrote_all_ && all_.failures.empty(); }

 private:
  std::vector<Run*> runs_of(const Settings& settings);
  void write(const std::function<void()>& action);
  void write_csv(const std::string& path, const Result& result);

  bool sums_up_;
  Run all_;
  std::map<std::string, Run> pages_;
  std::map<std::string, std::ofstream> csv_files_;
  bool printed_json_ = false;
  bool wrote_all_ = true;
  bool finished_ = false;
};

/// Raises if what was printed cannot be written.
void flush_output();

void print_targets(bool json);

}  // namespace heddle::profiler
