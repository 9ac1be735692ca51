#include "interruption.hpp"

#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace heddle::profiler {
namespace {

using Clock = std::chrono::steady_clock;

sem_t woken;
std::atomic<int> received = 0;
std::atomic<Clock::time_point> first_time;

void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  // `timeout` signals the process and then its group, which is one request.
  constexpr std::chrono::milliseconds echo(100);
  const Clock::time_point now = Clock::now();
  if (Clock::time_point first{}; first_time.compare_exchange_strong(first, now)) {
    received = signal;
    sem_post(&woken);
  } else if (now - first > echo) {
    end_by(signal);
  }
}

/// A shell has its background jobs ignore Ctrl-C, and they go on doing so.
void handle_with(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

Interruption::Interruption(std::function<void()> last_words) {
  sem_init(&woken, 0, 0);
  // Forked compilers end with this process.
  pthread_atfork(nullptr, nullptr, [] {
    handle_with(SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  });
  handle_with(on_signal);
  watcher_ = std::thread([this, last_words = std::move(last_words)] {
    while (sem_wait(&woken) != 0) {
    }
    if (received == 0) return;
    const std::scoped_lock lock(mutex_);
    last_words();
    end_by(received);
    // The first process of a container outlives its own signals.
    _exit(128 + received);
  });
}

Interruption::~Interruption() {
  handle_with(SIG_DFL);
  sem_post(&woken);
  watcher_.join();
}

std::unique_lock<std::mutex> Interruption::postpone() {
  while (received != 0) pause();
  return std::unique_lock(mutex_);
}

}  // namespace heddle::profiler
