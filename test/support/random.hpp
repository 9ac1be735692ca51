// Seeded choices for property tests.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::test {

inline int setting(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::stoi(text);
}

/// How many random cases to run. HEDDLE_TEST_SCALE multiplies them.
inline int cases(int usual) { return usual * setting("HEDDLE_TEST_SCALE", 1); }

class Random {
 public:
  /// The same name gives the same choices, unless HEDDLE_TEST_SEED changes.
  explicit Random(std::string_view name) {
    std::vector<int> words(name.begin(), name.end());
    words.push_back(setting("HEDDLE_TEST_SEED", 0));
    std::seed_seq seed(words.begin(), words.end());
    engine_.seed(seed);
  }

  virtual ~Random() = default;

  /// Both ends are included.
  virtual std::int64_t between(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(least, most)(engine_);
  }
  virtual bool one_in(int count) { return between(1, count) == 1; }

  template <class Range>
  auto among(const Range& range) {
    return *(std::begin(range) + between(0, std::ssize(range) - 1));
  }
  std::int64_t among(std::initializer_list<std::int64_t> values) { return among<>(values); }

  template <class Range>
  void shuffle(Range&& range) {
    for (auto i = std::ssize(range) - 1; i > 0; --i) std::swap(range[i], range[i - between(0, i)]);
  }

 protected:
  Random() = default;

 private:
  std::mt19937_64 engine_;
};

}  // namespace heddle::test
