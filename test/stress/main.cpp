// heddle-stress: random cases of every operation against the reference. See docs/testing.md.
#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <map>

#include "stress/round.hpp"
#include "tuner/kernel_set.hpp"

namespace heddle::test {
namespace {

struct Request {
  std::vector<std::string> targets{to_string(default_device().info().target)};
  std::vector<std::string> ops{std::begin(op_names), std::end(op_names)};
  std::int64_t cases = 1000;
  std::size_t kernels = 20;
  int round = -1;
  Draws draws;
};

std::atomic<bool> interrupted = false;

class Stress {
 public:
  explicit Stress(const Request& request) {
    if (request.round >= 0) {
      rounds_.emplace_back(request.round, device_for(request.targets.front()))
          .replay(request.draws);
      return;
    }
    take_rounds(request);
    compile();
    run(request.cases);
  }

  /// Returns whether all was right.
  bool summarise() const {
    std::map<std::string, std::int64_t> by_op, by_target;
    for (const Round& round : rounds_) {
      by_op[std::string(op_names[static_cast<int>(round.op())])] += round.cases();
      by_target[to_string(round.device().info().target)] += round.cases();
      fmt::print("{}", round.report());
    }
    for (const auto* counts : {&by_op, &by_target}) {
      for (const auto& [name, count] : *counts) fmt::print("{} {}  ", name, count);
      fmt::print("\n");
    }
    const auto wrong =
        std::ranges::count_if(rounds_, [](const Round& round) { return !round.report().empty(); });
    fmt::print("seed {}: {} cases over {} kernels, {} wrong{}\n", setting("HEDDLE_TEST_SEED", 0),
               cases(), kernels_.size(), wrong, interrupted ? "; interrupted" : "");
    return wrong == 0 && !interrupted;
  }

 private:
  /// On the targets in turn, until their kernels about fill the budget.
  void take_rounds(const Request& request) {
    const auto is_wanted = [&](int number) {
      return std::ranges::count(request.ops, op_names[static_cast<int>(Round::op_of(number))]) > 0;
    };
    constexpr int most_misfits = 4;
    for (int next = 0, misfits = 0; misfits < most_misfits && !interrupted;) {
      std::vector<int> numbers;
      for (; numbers.size() <= (request.kernels - kernels_.size()) / 4; ++next) {
        if (is_wanted(next)) numbers.push_back(next);
      }
      std::vector<std::unique_ptr<Round>> drawn(numbers.size());
      tuner::parallel_for(numbers.size(), [&](std::size_t i) {
        drawn[i] = std::make_unique<Round>(
            numbers[i], device_for(request.targets[(rounds_.size() + i) % request.targets.size()]));
      });
      for (const auto& round : drawn) misfits += admit(std::move(*round), request.kernels) ? 0 : 1;
    }
  }

  bool admit(Round round, std::size_t budget) {
    if (kernels_.size() + round.kernels().size() > budget || rounds_.size() == budget) return false;
    for (const KernelSource& source : round.kernels()) {
      if (allowed_[&round.device()].insert(source.text).second)
        kernels_.emplace_back(&round.device(), source);
    }
    allowed_.try_emplace(&round.device());
    rounds_.push_back(std::move(round));
    return true;
  }

  /// A kernel that does not compile is reported by the first case that needs it.
  void compile() const {
    tuner::parallel_for(kernels_.size(), [&](std::size_t i) {
      tuner::KernelSet set(kernels_[i].first->info().target);
      set.add(kernels_[i].second);
      if (!interrupted) set.compile();
    });
    fmt::print(stderr, "compiled the kernels of {} rounds\n", rounds_.size());
  }

  /// In short turns, so that the rounds that go on make up for those that end.
  void run(std::int64_t wanted) {
    constexpr std::int64_t longest_turn = 20;
    while (cases() < wanted && !interrupted) {
      const auto going = std::ranges::count(rounds_, false, &Round::ended);
      if (going == 0) return;
      const std::int64_t turn = std::min(longest_turn, ceil_div(wanted - cases(), going));
      tuner::parallel_for(rounds_.size(), [&](std::size_t i) {
        if (!interrupted) rounds_[i].run(turn, allowed_.at(&rounds_[i].device()));
      });
    }
  }

  std::int64_t cases() const {
    std::int64_t sum = 0;
    for (const Round& round : rounds_) sum += round.cases();
    return sum;
  }

  std::vector<Round> rounds_;
  std::vector<std::pair<Device*, KernelSource>> kernels_;
  std::map<Device*, KernelTexts> allowed_;
};

int stress(int count, char** arguments) {
  Request request;
  int seed = setting("HEDDLE_TEST_SEED", 0);
  CLI::App app("Runs random cases of every operation against the reference, on all cores.");
  app.option_defaults()->always_capture_default()->delimiter(',');
  app.add_option("--target", request.targets, "The devices, which take turns");
  app.add_option("--op", request.ops, "The operations")
      ->check(CLI::IsMember(std::vector(request.ops)));
  app.add_option("--cases", request.cases, "How many different cases to run")
      ->check(CLI::PositiveNumber);
  app.add_option("--kernels", request.kernels, "The most kernels to compile")
      ->check(CLI::Range(8, 100'000));
  app.add_option("--seed", seed, "Each always gives the same cases");
  auto* round = app.add_option("--round", request.round, "From a report: run only its case")
                    ->check(CLI::NonNegativeNumber);
  app.add_option("--draws", request.draws, "From the same report")
      ->check(CLI::NonNegativeNumber)
      ->needs(round);
  CLI11_PARSE(app, count, arguments);
  setenv("HEDDLE_TEST_SEED", std::to_string(seed).c_str(), 1);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  return Stress(request).summarise() ? 0 : 1;
}

}  // namespace
}  // namespace heddle::test

int main(int count, char** arguments) {
  try {
    return heddle::test::stress(count, arguments);
  } catch (const std::exception& error) {
    fmt::print(stderr, "heddle-stress: {}\n", error.what());
    return 2;
  }
}
