// Checks the kernel of attention.hpp against the definition, at a length that no tile divides.
// Targets: all
#include <cmath>
#include <cstdio>
#include <random>

#include "attention.hpp"
#include "heddle/device.hpp"

int main() try {
  constexpr i64 heads = 2, length = 290, size = 128, count = heads * length * size;
  std::vector<f16> data(4 * count);  // q, k, v and the result
  std::mt19937 random(1);
  for (f16& value : data) value = f16(std::normal_distribution<float>(0, 3)(random));
  const Buffer buffer(default_device(), data.size() * sizeof(f16));
  f16* q = static_cast<f16*>(buffer.data());
  default_device().copy(q, data.data(), buffer.bytes());
  Attention::launch(q, q + count, q + 2 * count, q + 3 * count, heads, length);
  default_device().copy(data.data(), q, buffer.bytes());

  int wrong = 0;
  for (i64 query = 0; query < heads * length; ++query) {
    double total = 0, mix[size] = {};
    for (i64 key = query - query % length; key <= query; ++key) {
      double score = 0;
      for (i64 i = 0; i < size; ++i) score += data[query * size + i] * data[count + key * size + i];
      total += score = std::exp(score / std::sqrt(size));
      for (i64 i = 0; i < size; ++i) mix[i] += score * data[2 * count + key * size + i];
    }
    for (i64 i = 0; i < size; ++i)
      wrong += std::abs(data[3 * count + query * size + i] - mix[i] / total) < 0.01 ? 0 : 1;
  }
  std::printf("%s: %d values wrong\n", to_string(default_device().info().target).c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
