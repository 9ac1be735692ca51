// Ctrl-C, and the SIGTERM of `timeout` or a job scheduler.
#pragma once

#include <functional>
#include <mutex>
#include <thread>

namespace heddle::profiler {

/// A problem may take minutes, so another thread calls `last_words` at once and then ends the
/// process by the signal. A second signal does not wait for that. There is one such object at most.
class Interruption {
 public:
  explicit Interruption(std::function<void()> last_words);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  /// Keeps `last_words` waiting while the lock lives. After a signal it never returns, so that the
  /// errors of interrupted compilers are not taken for results.
  [[nodiscard]] std::unique_lock<std::mutex> postpone();

 private:
  std::mutex mutex_;
  std::thread watcher_;
};

}  // namespace heddle::profiler
