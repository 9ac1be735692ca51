// Runs one kernel text on the emulator and on the GPU. Both must give the very bits that a plain
// loop does, so all data are small integers, whose sums no order of rounding can change.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "heddle/core/vector.hpp"
#include "heddle/device.hpp"

namespace heddle::testing_arch {

using Words = std::vector<u32>;

// Declares the type here, and keeps its text for the kernels.
#define HEDDLE_DECLARE_AND_QUOTE(...) \
  __VA_ARGS__;                        \
  inline constexpr const char* probe_text = #__VA_ARGS__ ";"
HEDDLE_DECLARE_AND_QUOTE(struct Probe {
  TensorMap map{};
  u64 numbers[8] = {};
  int which = 0;
  int input_words = 0;
  const u32* input = nullptr;
  u32* output = nullptr;
});

/// `body` defines `run(const Probe&)`, as a template so that it may discard what the target lacks.
inline KernelSource probe_kernel(const std::string& name, const std::string& body) {
  return {name, std::string(R"(
#include "heddle/arch/entry.hpp"
using namespace heddle;
using namespace heddle::arch;
using namespace heddle::nvidia;
)") + probe_text + R"(
// Each thread has a record of `size` words in the input, and one in the output.
template <class V>
HEDDLE_DEVICE V read(const Probe& probe, int size, int first) {
  return Global::load<V>(probe.input + thread_index() * size + first);
}
template <class V>
HEDDLE_DEVICE void write(const Probe& probe, const V& record) {
  constexpr int size = sizeof(V) / 4;
  const auto words = bit_cast<Vec<u32, size>>(record);
  HEDDLE_UNROLL
  for (int i = 0; i < size; ++i) Global::store(probe.output + thread_index() * size + i, words[i]);
}
HEDDLE_DEVICE void copy_input_to_shared(const Probe& probe, int threads) {
  for (int i = thread_index(); i < probe.input_words; i += threads) {
    Shared::store(shared_memory() + 4 * i, Global::load<u32>(probe.input + i));
  }
}
)" + body + R"(
struct Kernel {
  using Arguments = Probe;
  static constexpr int threads = 128, min_blocks = 1;
  HEDDLE_DEVICE static void run(const Probe& probe) { ::run<build_target>(probe); }
};
)"};
}

/// Element `index` of `words`, seen as an array of T.
template <class T>
void put(Words& words, int index, T value) {
  words.resize(std::max(words.size(), ceil_div((index + 1) * sizeof(T), sizeof(u32))));
  std::memcpy(reinterpret_cast<char*>(words.data()) + index * sizeof(T), &value, sizeof(T));
}

/// A matrix of integers from -3 to 3.
class SmallIntegers {
 public:
  SmallIntegers(int rows, int columns, std::mt19937& random) : columns_(columns) {
    for (int i = 0; i < rows * columns; ++i)
      values_.push_back(static_cast<float>(random() % 7) - 3);
  }
  float operator()(int row, int column) const { return values_[row * columns_ + column]; }

  /// `sum` plus the dot product of a row of this matrix and one of `other`.
  float dot(int row, const SmallIntegers& other, int other_row, float sum) const {
    for (int k = 0; k < columns_; ++k) sum += (*this)(row, k) * other(other_row, k);
    return sum;
  }

 private:
  int columns_;
  std::vector<float> values_;
};

/// The parameter is an emulated target, or "gpu".
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "gpu" && gpu_count() == 0) GTEST_SKIP() << "there is no GPU";
    if (!suits(target())) GTEST_SKIP() << target().name << " lacks these instructions";
  }
  virtual bool suits(const TargetInfo& target) const = 0;

  static Device& device() { return GetParam() == "gpu" ? gpu(0) : device_for("emu:" + GetParam()); }
  static TargetInfo target() { return describe(device().info().target.target); }

  static Buffer upload(const Words& words) {
    Buffer buffer(device(), sizeof(u32) * words.size());
    device().copy(buffer.data(), words.data(), buffer.bytes());
    return buffer;
  }

  static Words output_of(const KernelSource& kernel, const LaunchShape& shape, const Probe& given,
                         const Words& input, std::size_t output_words) {
    Words output(output_words, 0xdeadbeef);
    const Buffer from = upload(input);
    const Buffer to = upload(output);
    Probe probe = given;
    probe.input_words = static_cast<int>(input.size());
    probe.input = static_cast<const u32*>(from.data());
    probe.output = static_cast<u32*>(to.data());
    device().load(kernel).launch(shape, &probe, sizeof probe, nullptr);
    device().synchronize(nullptr);
    device().copy(output.data(), to.data(), to.bytes());
    return output;
  }

  /// A failure counts the wrong words, and places the first few in rows of `row_words`.
  static void expect_output(const KernelSource& kernel, const LaunchShape& shape,
                            const Probe& probe, const Words& input, const Words& expected,
                            std::size_t row_words) {
    const Words actual = output_of(kernel, shape, probe, input, expected.size());
    testing::Message places;
    int wrong = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (actual[i] == expected[i] || ++wrong > 6) continue;
      places << std::dec << "\n  [" << i / row_words << "][" << i % row_words << "] is " << std::hex
             << actual[i] << ", not " << expected[i];
    }
    EXPECT_EQ(wrong, 0) << "of " << expected.size() << " words on " << device().info().name
                        << places;
  }

  Words random_words(int count) {
    Words words(count);
    for (u32& word : words) word = static_cast<u32>(random_());
    return words;
  }

  std::mt19937 random_{4};
};

inline std::string device_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

}  // namespace heddle::testing_arch
