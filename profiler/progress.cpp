#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdio>

#include "system/environment.hpp"

namespace heddle::profiler {
namespace {

constexpr const char* erase_line = "\r\033[K";
std::atomic<bool> line_is_shown = false;

}  // namespace

std::string progress_line(std::string_view step, std::size_t done, std::size_t total,
                          double seconds_spent) {
  std::string count = fmt::format("{} {}/{}", step, done, total);
  if (done == 0 || done >= total || seconds_spent < 1) return count;
  const double left = seconds_spent * static_cast<double>(total - done) / static_cast<double>(done);
  return count + (left < 90     ? fmt::format(", about {} s left", std::ceil(left))
                  : left < 5400 ? fmt::format(", about {:.0f} min left", left / 60)
                                : fmt::format(", about {:.1f} h left", left / 3600));
}

void Progress::show(std::size_t done, std::size_t total) {
  const Clock::time_point now = Clock::now();
  const std::string line =
      progress_line(step_, done, total, std::chrono::duration<double>(now - start_).count());
  if (done >= total) {
    clear_progress();
  } else if (isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {
    std::fputs((erase_line + line + '\r').c_str(), stderr);
    line_is_shown = true;
  } else if (now - logged_ >= std::chrono::seconds(30)) {
    tell(line);
    logged_ = now;
  }
}

void clear_progress() {
  if (line_is_shown.exchange(false)) std::fputs(erase_line, stderr);
}

void tell(std::string_view line) {
  clear_progress();
  std::fputs(fmt::format("{}\n", line).c_str(), stderr);
}

void complain(std::string_view fault) { tell(fmt::format("heddle-profiler: {}", fault)); }

}  // namespace heddle::profiler
