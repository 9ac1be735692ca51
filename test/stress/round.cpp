#include "stress/round.hpp"

#include <map>

#include "gemm/pinned_kernel.hpp"

namespace heddle::test {
namespace {

bool is_usable(Device& device) {
  try {
    device.synchronize(nullptr);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Op Round::op_of(int number) {
  using enum Op;
  return Random(fmt::format("op {}", number))
      .among(std::array{gemm, gemm, gemm, gemm, gemm, gemm, conv, conv, conv, einsum, permute,
                        permute});
}

Round::Round(int number, Device& device)
    : number_(number),
      device_(&device),
      random_(fmt::format("round {} on {}", number, to_string(device.info().target))),
      form_(random_) {
  constexpr int attempts_of_a_form = 50;
  for (int attempt = 0; kernels_.empty(); ++attempt) {
    Tape tape({}, random_, 1);
    try {
      if (attempt % attempts_of_a_form == 0) {
        form_ = Random(std::to_string(random_.between(0, 1 << 30)));
        kind_.clear();
        choose_kind(draw_case(op(), form_, tape, tile_ = {64, 64, 64}, device.info().target));
      } else if (const auto first = draw(tape)) {
        kernels_ = first->kernels(device.info());
      }
      last_ = tape.recorded();
    } catch (const std::exception& error) {
      fail(tape.recorded(), error.what());
      return;
    }
  }
}

/// First an atom and a loader, or a special kernel, so that the many tiles do not crowd those out.
void Round::choose_kind(const Case& probe) {
  std::map<std::string, std::vector<std::string>> by_family;
  for (const Candidate& candidate : probe.candidates(device_->info())) {
    const std::string& name = candidate.choice;
    by_family[name.substr(0, name.find_first_of("0123456789"))].push_back(name);
  }
  const bool forced = probe.options.tile || probe.options.atom != AtomKind::automatic;
  if (forced && by_family.empty()) kind_ = "none";
  if (by_family.empty() || (!forced && random_.one_in(5))) return;
  const auto names =
      std::next(by_family.begin(), random_.between(0, std::ssize(by_family) - 1))->second;
  const i64 cheapest = random_.one_in(3) ? std::min<i64>(std::ssize(names), 8) : std::ssize(names);
  const std::string& name = names[random_.between(0, cheapest - 1)];
  kind_ = name;
  tile_ = tile_of(name);
}

std::optional<Case> Round::draw(Tape& tape) const {
  Case drawn = draw_case(op(), form_, tape, tile_, device_->info().target);
  if (!kind_.empty()) {
    const std::vector<std::string> names = drawn.variants_of(kind_, device_->info());
    if (names.empty()) return {};
    drawn.options.choice = tape.among(names);
  }
  drawn.seed = tape.between(0, 999);
  return drawn;
}

std::optional<Case> Round::draw(Tape& tape, const KernelTexts& allowed) const {
  const std::optional<Case> drawn = draw(tape);
  const auto is_allowed = [&](const KernelSource& source) { return allowed.contains(source.text); };
  if (!drawn) return {};
  const std::vector<KernelSource> kernels = drawn->kernels(device_->info());
  return !kernels.empty() && std::ranges::all_of(kernels, is_allowed) ? drawn : std::nullopt;
}

void Round::run(std::int64_t count, const KernelTexts& allowed) {
  constexpr int most_misses = 100;
  // A round whose cases are hard to find runs fewer.
  for (std::int64_t attempts = 3 * count; attempts > 0 && count > 0 && !ended_; --attempts) {
    ended_ = ++misses_ > most_misses;
    // The further from the last case, the less likely it is to have the same kernels.
    Tape tape = seen_.empty() ? Tape(last_) : Tape(last_, random_, misses_ == 1 ? 1 : 2 * misses_);
    std::optional<Case> drawn;
    try {
      drawn = draw(tape, allowed);
    } catch (const std::exception& error) {
      return fail(tape.recorded(), error.what());
    }
    if (!drawn || !seen_.insert(std::hash<std::string>()(to_string(*drawn))).second) continue;
    last_ = tape.recorded();
    --count;
    misses_ = 0;
    std::string fault = drawn->fault(*device_);
    if (fault.empty()) continue;
    // After a fault that ends a GPU's context, every case would fail.
    const auto fails = [&](Tape& plainer) {
      const auto smaller = is_usable(*device_) ? draw(plainer, allowed) : std::nullopt;
      const std::string its_fault = smaller ? smaller->fault(*device_) : "";
      if (!its_fault.empty()) fault = its_fault;
      return !its_fault.empty();
    };
    const Draws least = shrunk(last_, fails);
    fail(least, fault);
  }
}

void Round::replay(const Draws& draws) {
  Tape tape(draws);
  const std::optional<Case> drawn = draw(tape);
  if (!drawn) throw Error("these draws give no case in this round");
  seen_ = {0};
  if (const std::string fault = drawn->fault(*device_); !fault.empty()) fail(draws, fault);
}

void Round::fail(const Draws& draws, const std::string& fault) {
  ended_ = true;
  std::string list, problem;
  for (const std::int64_t draw : draws) list += fmt::format("{},", draw);
  Tape tape(draws);
  try {
    if (const std::optional<Case> drawn = draw(tape)) problem = to_string(*drawn);
  } catch (const std::exception&) {  // the planner has refused it
    Tape again(draws);
    problem = to_string(draw_case(op(), form_, again, tile_, device_->info().target));
  }
  report_ = fmt::format(
      "wrong: {}\n  {}\n  heddle-stress --target {} --seed {} --round {} --draws {}0\n", fault,
      problem, to_string(device_->info().target), setting("HEDDLE_TEST_SEED", 0), number_, list);
}

}  // namespace heddle::test
