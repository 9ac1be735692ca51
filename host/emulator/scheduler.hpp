// Fibers, and the seeded order in which they run.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <random>
#include <span>
#include <vector>

namespace heddle::emulator {

/// A bare context, since boost::context::fiber ends an unfinished fiber by throwing through its
/// frames. After a fault these are just dropped, so no waiting frame may own a resource.
struct Fiber {
  boost::context::detail::fcontext_t context = nullptr;
  std::span<const char> stack;
  int team = 0;
  const char* waits_for = nullptr;
};

using WaitList = std::vector<Fiber*>;

/// The fiber that this host thread is in, or was in last.
inline thread_local constinit Fiber* running = nullptr;

/// Runs one team of fibers (a wave) for as long as any of them can go on, and then another, picked
/// at random. Waves so drift as far apart as the kernel's barriers let them.
class Scheduler {
 public:
  /// Every fiber runs `body`, which ends in `finish` or `stop`.
  Scheduler(int teams, std::mt19937_64& random, void (*body)());

  /// Gives the fibers their stacks and makes them ready.
  void start(WaitList fibers);
  /// Runs fibers until none is ready, or one calls `stop`.
  void run();
  /// Makes the fibers of the list ready, and empties it.
  void wake(WaitList& list);

  // For the running fiber.
  void wait(WaitList& list, const char* reason);
  /// Lets another team run, if one can, though this one could go on.
  void give_way();
  [[noreturn]] void finish();
  [[noreturn]] void stop();

 private:
  static void enter(boost::context::detail::transfer_t from);
  Fiber* next();
  void jump(Fiber& from, Fiber* to);

  std::mt19937_64& random_;
  void (*body_)();
  std::vector<WaitList> ready_;
  std::vector<int> ready_teams_;  // but the current one
  int current_team_ = 0;
  Fiber host_;
  Fiber* suspended_ = nullptr;  // by the latest jump
};

}  // namespace heddle::emulator
