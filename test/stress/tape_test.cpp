#include "stress/tape.hpp"

#include <gmock/gmock.h>

namespace heddle::test {
namespace {

std::vector<std::int64_t> some_numbers(Random& random) {
  std::vector<std::int64_t> numbers(random.between(1, 8));
  for (std::int64_t& number : numbers) number = random.one_in(9) ? 0 : random.between(-5, 1000);
  return numbers;
}

TEST(Tape, PlaysWhatItRecorded) {
  Random random("tapes");
  Draws draws;
  for (int i = 0; i < cases(100); ++i) {
    Tape varied(draws, random, 4);
    const auto numbers = some_numbers(varied);
    Tape again(draws = varied.recorded());
    EXPECT_EQ(some_numbers(again), numbers);
  }
}

TEST(Tape, ShrinksToThePlainestCaseThatFails) {
  const auto fails = [](Tape& tape) {
    const auto numbers = some_numbers(tape);
    return numbers.size() > 1 && numbers[1] > 64;
  };
  Tape least(shrunk({5, 3, 900, 1, 777, 8, 2, 31, 4, 500}, fails));
  EXPECT_THAT(some_numbers(least), testing::ElementsAre(-5, 65));
}

}  // namespace
}  // namespace heddle::test
