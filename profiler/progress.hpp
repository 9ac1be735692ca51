// What the profiler says on the standard error stream while it works.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace heddle::profiler {

/// A terminal has one line, which is rewritten. A pipe or a file gets a line twice a minute at
/// most.
class Progress {
 public:
  explicit Progress(std::string step) : step_(std::move(step)) {}

  /// The time left is reckoned from now on.
  void restart() { start_ = Clock::now(); }
  void show(std::size_t done, std::size_t total);

 private:
  using Clock = std::chrono::steady_clock;
  std::string step_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point logged_ = start_;
};

/// As in "ran 3/40, about 2 min left".
std::string progress_line(std::string_view step, std::size_t done, std::size_t total,
                          double seconds_spent);

/// Makes room for other output on the terminal.
void clear_progress();
/// A line of its own, in place of the progress.
void tell(std::string_view line);
/// The same for a fault, after the program's name.
void complain(std::string_view fault);

}  // namespace heddle::profiler
