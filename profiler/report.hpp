// Prints results as they come, and sums them up.
#pragma once

#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "result.hpp"

namespace heddle::profiler {

class Report {
 public:
  /// Starts the jobs' CSV files, so that a bad path is known before anything runs.
  explicit Report(const std::vector<CountedJob>& jobs);

  void add(const Result& result, const Settings& settings);
  /// Goes to the standard error stream if JSON was printed.
  void print_summary(std::int64_t lines_not_served) const;
  bool all_correct() const;

 private:
  void write_csv(const std::string& path, const std::string& row);

  std::map<std::string, std::ofstream> csv_files_;
  std::vector<Result> results_;
  bool printed_json_ = false;
};

void print_targets(bool json);

}  // namespace heddle::profiler
