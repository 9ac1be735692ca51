// Finds the fastest plan for a problem by trying candidates, and remembers it for the planner.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "heddle/gemm.hpp"

namespace heddle {

struct TuneProgress {
  enum class Stage { compiling, trying };
  Stage stage;
  std::size_t done;
  std::size_t total;
};

struct TuneOptions {
  /// How many candidates to try, the cheapest estimates first.
  std::size_t limit = 64;
  /// The winner among a narrowed field is returned, but not saved.
  PlanOptions plan{};
  bool save = true;
  /// Called from any thread, but from one at a time.
  std::function<void(const TuneProgress&)> progress{};
};

struct TriedCandidate {
  std::string choice;
  double estimate_us = 0;
  std::optional<double> time_us{};  ///< none on the emulator, or after a fault
  std::string fault{};              ///< why it did not compile, or what was wrong with its result

  bool correct() const { return fault.empty(); }
};

struct TuneResult {
  std::vector<TriedCandidate> candidates;
  std::string winner{};      ///< a name for PlanOptions::choice
  std::string save_error{};  ///< why the tuning file could not be updated
};

/// Checks and times candidates on scratch memory; of the problem's tensors it reads only the group
/// sizes. The emulator ranks the correct ones by their estimates. Raises if none is correct.
TuneResult tune(const GemmProblem& problem, const TuneOptions& options = {},
                Device& device = default_device());

/// HEDDLE_TUNING_FILE, else a file under heddle/ in the user's data folder. Empty without a home.
std::filesystem::path tuning_file();

}  // namespace heddle
