// The program of docs/tutorial.md: a causal convolution over a sequence, from its descriptor to a
// tuned kernel.
// Targets: sm_90a gfx942
#include <algorithm>
#include <cstdio>
#include <vector>

#include "heddle/op/gemm.hpp"
#include "heddle/tuner.hpp"

using namespace heddle;
using dim::K, dim::M, dim::N;

struct Time;
struct Channel;
struct Tap;
constexpr int steps = 200, channels = 32, taps = 3, filters = 64, depth = taps * channels;

constexpr auto signal_layout = packed<Time, Channel>(steps, channels);
constexpr auto history =
    signal_layout | pad<Time>(taps - 1, 0) | window<Time, M, Tap>(taps) | merge<K, Tap, Channel>();

static_assert(history.length<M>() == steps && history.length<K>() == depth);
static_assert(history.offset(at<M, K>(9, 5)) == signal_layout.offset(at<Time, Channel>(7, 5)));
static_assert(!history.contains(at<M, K>(1, 5)));  // before the first step

struct LeakyRelu {
  float slope;
  HEDDLE_DEVICE float operator()(float sum, Position /*at*/) const {
    return sum > 0 ? sum : slope * sum;
  }
};

void run_device_op(const f16* x, const f16* w, float* y) {
  const auto op = make_gemm<Config{.tile = {128, 64, 32}}>(
      view(x, history), view(w, packed<N, K>(filters, depth)),
      view(y, packed<M, N>(steps, filters)), LeakyRelu{0.25F});
  op.run();
}

constexpr int first_x = (taps - 1) * channels;  // so many zeros lie before the signal

void run_tuned(const f16* x, const f16* w, float* y) {
  const Tensor rows(x - first_x, DataType::f16, {steps, depth}, {channels, 1});
  const Tensor weights(w, DataType::f16, {filters, depth});
  const char* leaky_relu = R"(struct Functor {
    HEDDLE_DEVICE float operator()(float sum, heddle::Position) const {
      return sum > 0 ? sum : 0.25F * sum;
    }
  };)";
  const GemmProblem problem{rows, weights.transposed(), Tensor(y, DataType::f32, {steps, filters}),
                            GemmOptions{.functor = leaky_relu}};

  const TuneResult tuned = tune(problem, {.limit = 3, .save = false});
  const Plan best = plan(problem, {.choice = tuned.winner});
  best.run();
  std::printf("the winner is %s\n", best.choice().c_str());
}

int main() try {
  // The zeros, the signal and the weights, as small integers whose sums are exact.
  constexpr int first_w = first_x + steps * channels;
  std::vector<f16> values(first_w + filters * depth, f16(0));
  for (int i = first_x; i < std::ssize(values); ++i)
    values[i] = f16(static_cast<float>(i * 17 % 251 % 7 - 3));

  std::vector<float> expected(std::size_t{steps} * filters), y(expected.size());
  for (int i = 0; i < steps * filters; ++i) {
    for (int k = 0; k < depth; ++k)
      expected[i] += values[i / filters * channels + k] * values[first_w + i % filters * depth + k];
    expected[i] = std::max(expected[i], 0.25F * expected[i]);
  }

  Device& device = default_device();
  const Buffer input(device, values.size() * sizeof(f16)), output(device, y.size() * sizeof(float));
  device.copy(input.data(), values.data(), input.bytes());
  const auto* on_device = static_cast<const f16*>(input.data());
  for (const auto run : {run_device_op, run_tuned}) {
    device.fill(output.data(), 0xff, output.bytes());
    run(on_device + first_x, on_device + first_w, static_cast<float*>(output.data()));
    device.copy(y.data(), output.data(), output.bytes());
    if (y != expected) throw Error("the result is wrong");
    std::printf("%s: correct\n", to_string(device.info().target).c_str());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
