// Runs lambdas as kernels.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "emulator/emulator.hpp"
#include "heddle/arch/intrinsics.hpp"
#include "heddle/arch/launch.hpp"

namespace heddle::emulator_test {

using Chunk = Vec<u32, 4>;

/// The lambda's captures are the kernel's arguments.
template <class Body, int Threads>
struct LambdaKernel {
  using Arguments = Body;
  static constexpr int threads = Threads;
  static constexpr int min_blocks = 1;
  static void run(const Body& body) { body(); }
};

template <int Threads = 1024, class Body>
void run(const LaunchShape& shape, const Body& body) {
  arch::launch<LambdaKernel<Body, Threads>>(shape, body, nullptr);
}

/// The message of the Error that `action` raises; empty if it raises none.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline void expect_mention(const std::string& message, const std::string& cause) {
  EXPECT_NE(message.find(cause), std::string::npos) << '"' << message << "\" lacks: " << cause;
}

template <int Threads = 1024, class Body>
void expect_fault(const std::string& cause, const LaunchShape& shape, const Body& body) {
  expect_mention(error_of([&] { run<Threads>(shape, body); }), cause);
}

/// `body(true)` is broken and must be reported under some seed; `body(false)` passes under all.
template <int Threads = 1024, class Body>
void expect_caught(const std::string& cause, const LaunchShape& shape, const Body& body) {
  std::string reports;
  for (u64 seed = 0; seed < 8; ++seed) {
    emulator::settings().seed = seed;
    const auto attempt = [&](bool broken) {
      return error_of([&] { run<Threads>(shape, [=] { body(broken); }); });
    };
    reports += attempt(true);
    EXPECT_EQ(attempt(false), "") << "seed " << seed;
  }
  emulator::settings() = {};
  expect_mention(reports, cause);
}

template <class Body>
emulator::Statistics conflicts_of(const LaunchShape& shape, const Body& body) {
  emulator::settings().count_bank_conflicts = true;
  run(shape, body);
  emulator::settings() = {};
  return emulator::statistics();
}

/// One wave writes and then reads a V at `index(lane)`.
template <class V, class Index>
std::pair<i64, i64> write_and_read_conflicts(Index index) {
  const auto counts = conflicts_of({.threads = wave_size, .shared_bytes = 32768}, [=] {
    V* place = reinterpret_cast<V*>(arch::shared_memory()) + index(arch::thread_index());
    Shared::store(place, V{});
    Shared::load<V>(place);
  });
  return {counts.write_conflicts, counts.read_conflicts};
}

template <class T>
auto allocate(std::size_t count) {
  const auto release = [](T* memory) { emulator::release(memory); };
  return std::unique_ptr<T, decltype(release)>(
      static_cast<T*>(emulator::allocate(count * sizeof(T))));
}

template <class T = char>
T* shared(int byte_offset = 0) {
  return reinterpret_cast<T*>(arch::shared_memory() + byte_offset);
}

/// Small integers, whose sums of products every type holds exactly.
template <class T>
std::vector<T> random_values(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = T(static_cast<float>(random() % 9) - 4);
  return values;
}

/// The row-major m x n product of a[m][k] and b[n][k].
template <class T>
std::vector<float> product(const std::vector<T>& a, const std::vector<T>& b, int k) {
  std::vector<float> d;
  for (std::size_t row = 0; row < a.size(); row += k) {
    for (std::size_t column = 0; column < b.size(); column += k) {
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += float{a[row + i]} * float{b[column + i]};
      d.push_back(sum);
    }
  }
  return d;
}

}  // namespace heddle::emulator_test
