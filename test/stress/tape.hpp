// The draws that made a case, from which it can be made again, varied or shrunk.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "support/random.hpp"

namespace heddle::test {

/// Each counts from the least value that was allowed, so lower draws give a plainer case.
using Draws = std::vector<std::int64_t>;

class Tape final : public Random {
 public:
  /// Plays the draws, and then zeros.
  explicit Tape(Draws draws) : played_(std::move(draws)) {}
  /// Draws one in so many anew, and all after the last.
  Tape(Draws draws, Random& fresh, int redrawn)
      : played_(std::move(draws)), fresh_(&fresh), redrawn_(redrawn) {}

  std::int64_t between(std::int64_t least, std::int64_t most) override {
    const std::size_t place = recorded_.size();
    const bool ended = place >= played_.size();
    const std::int64_t draw = fresh_ != nullptr && (ended || fresh_->one_in(redrawn_))
                                  ? fresh_->between(0, most - least)
                              : ended ? 0
                                      : played_[place] % (most - least + 1);
    return least + recorded_.emplace_back(draw);
  }
  bool one_in(int count) override { return between(1, count) == count; }

  /// Without the zeros at the end.
  Draws recorded() const {
    Draws draws = recorded_;
    while (!draws.empty() && draws.back() == 0) draws.pop_back();
    return draws;
  }

 private:
  Draws played_, recorded_;
  Random* fresh_ = nullptr;
  int redrawn_ = 0;
};

/// Lowers the draws for as long as the case that `fails` makes from the tape still fails.
inline Draws shrunk(Draws draws, const std::function<bool(Tape&)>& fails) {
  int attempts_left = 3000;
  const auto improves = [&](const Draws& attempt) {
    Tape tape(attempt);
    if (--attempts_left < 0 || !fails(tape) || tape.recorded() >= draws) return false;
    draws = tape.recorded();
    return true;
  };
  for (Draws before; before != draws;) {
    before = draws;
    for (std::size_t i = 0; i < draws.size(); ++i) {
      for (std::int64_t step = draws[i]; step > 0 && i < draws.size();) {
        Draws attempt = draws;
        attempt[i] -= step;
        if (attempt[i] < 0 || !improves(attempt)) step /= 2;
      }
    }
  }
  return draws;
}

}  // namespace heddle::test
