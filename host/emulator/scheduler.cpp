#include "emulator/scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdlib>
#include <deque>
#include <utility>

namespace heddle::emulator {
namespace {

namespace context = boost::context;

/// Boost's own traits lie in an object file that cannot be linked into a Python module.
struct StackTraits {
  static bool is_unbounded() { return true; }
  static std::size_t page_size() { return sysconf(_SC_PAGESIZE); }
  static std::size_t minimum_size() { return 0; }
  static std::size_t maximum_size() { return 0; }
};

class Stack {
 public:
  Stack() = default;
  Stack(const Stack&) = delete;
  Stack& operator=(const Stack&) = delete;
  ~Stack() { allocator_.deallocate(memory_); }

  char* top() const { return static_cast<char*>(memory_.sp); }
  static constexpr std::size_t bytes = std::size_t{512} * 1024;

 private:
  context::basic_protected_fixedsize_stack<StackTraits> allocator_{bytes};
  context::stack_context memory_ = allocator_.allocate();
};

}  // namespace

Scheduler::Scheduler(int teams, std::mt19937_64& random, void (*body)())
    : random_(random),
      body_(body),
      ready_(teams),
      current_team_(static_cast<int>(random() % teams)) {}

void Scheduler::start(WaitList fibers) {
  thread_local std::deque<Stack> stacks;
  while (stacks.size() < fibers.size()) stacks.emplace_back();
  for (std::size_t i = 0; i < fibers.size(); ++i) {
    // Stacks that all began at a page boundary would compete for the same cache sets.
    const std::size_t stagger = i * 320 % 4096;
    fibers[i]->stack = {stacks[i].top() - Stack::bytes, Stack::bytes};
    fibers[i]->context =
        context::detail::make_fcontext(stacks[i].top() - stagger, Stack::bytes - stagger, enter);
  }
  std::ranges::shuffle(fibers, random_);
  wake(fibers);
}

void Scheduler::run() {
  if (Fiber* first = next()) jump(host_, first);
}

void Scheduler::wake(WaitList& list) {
  for (Fiber* fiber : list) {
    WaitList& team = ready_[fiber->team];
    if (team.empty() && fiber->team != current_team_) ready_teams_.push_back(fiber->team);
    team.push_back(fiber);
  }
  list.clear();
}

void Scheduler::wait(WaitList& list, const char* reason) {
  Fiber& self = *running;
  self.waits_for = reason;
  list.push_back(&self);
  jump(self, next());
}

void Scheduler::give_way() {
  if (ready_teams_.empty()) return;
  Fiber& self = *running;
  ready_[current_team_].push_back(&self);
  std::swap(ready_teams_[random_() % ready_teams_.size()], current_team_);
  jump(self, next());
}

void Scheduler::finish() {
  running->waits_for = nullptr;
  jump(*running, next());
  std::abort();
}

void Scheduler::stop() {
  jump(*running, nullptr);
  std::abort();
}

void Scheduler::enter(context::detail::transfer_t from) {
  auto& self = *static_cast<Scheduler*>(from.data);
  self.suspended_->context = from.fctx;
  self.body_();
}

// The last to wait is the first to go on, so the order of lanes reverses at every meeting.
Fiber* Scheduler::next() {
  if (ready_[current_team_].empty()) {
    if (ready_teams_.empty()) return nullptr;
    std::swap(ready_teams_[random_() % ready_teams_.size()], ready_teams_.back());
    current_team_ = ready_teams_.back();
    ready_teams_.pop_back();
  }
  Fiber* fiber = ready_[current_team_].back();
  ready_[current_team_].pop_back();
  return fiber;
}

// A null `to` is the host thread's own stack.
void Scheduler::jump(Fiber& from, Fiber* to) {
  if (to != nullptr) running = to;
  suspended_ = &from;
  const auto resumed = context::detail::jump_fcontext((to != nullptr ? *to : host_).context, this);
  suspended_->context = resumed.fctx;
}

}  // namespace heddle::emulator
