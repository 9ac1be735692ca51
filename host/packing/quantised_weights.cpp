#include <algorithm>
#include <cmath>

#include "heddle/block/coding.hpp"
#include "heddle/packed.hpp"
#include "packing/staging.hpp"

namespace heddle {
namespace {

using packing::HostMatrix;

void require_words(const Tensor& tensor, const char* name, std::string_view extents, bool fits) {
  if (tensor.type != DataType::i32 || !fits)
    throw Error(fmt::format("{} is {}, but must be i32 [{}]", name, to_string(tensor), extents));
}

void check_scales_and_zeros(const Checkpoint& layer, DataType type) {
  if (bits_in(type) != 16)
    throw Error(fmt::format("weights are packed for f16 or bf16, not {}", name_of(type)));
  const Tensor &scales = layer.scales, &zeros = layer.qzeros;
  if (scales.rank != 2 || (bits_in(scales.type) != 16 && scales.type != DataType::f32))
    throw Error(
        fmt::format("scales is {}, but must be f16, bf16 or f32 [groups, n]", to_string(scales)));
  const i64 groups = scales.extents[0], words = ceil_div(scales.extents[1], 8);
  require_words(zeros, "qzeros", fmt::format("{}, {}", groups, words),
                zeros.rank == 2 && zeros.extents[0] == groups && zeros.extents[1] == words);
}

/// The k of each group, in order.
std::vector<std::vector<i32>> members_of_groups(const Checkpoint& layer, i64 k, Device& device) {
  const i64 groups = layer.scales.extents[0];
  if (k >= i64{1} << 30) throw Error(fmt::format("k is {}; the packers' limit is 2^30", k));
  std::vector<std::vector<i32>> members(groups);
  if (!layer.g_idx.present()) {
    const i64 size =
        layer.group_size == -1 || layer.group_size > k ? std::max<i64>(k, 1) : layer.group_size;
    if (size <= 0)
      throw Error("give g_idx, or the checkpoint's group_size, which is -1 for a single group");
    if (ceil_div(k, size) != groups)
      throw Error(fmt::format("a k of {} has {} groups of {}, but the scales have {}", k,
                              ceil_div(k, size), layer.group_size, groups));
    for (i32 i = 0; i < k; ++i) members[i / size].push_back(i);
    return members;
  }
  require_words(layer.g_idx, "g_idx", std::to_string(k),
                layer.g_idx.rank == 1 && layer.g_idx.extents[0] == k);
  const HostMatrix g_idx(layer.g_idx, "g_idx", device);
  for (i32 i = 0; i < k; ++i) {
    const i32 group = g_idx.at<i32>(0, i);
    if (group < 0 || group >= groups)
      throw Error(fmt::format("g_idx[{}] is {}, but the scales have {} groups", i, group, groups));
    members[group].push_back(i);
  }
  return members;
}

/// The groups one after the other, each filled up to whole runs.
struct Arrangement {
  std::vector<i32> order;       ///< the k at each place, or -1
  std::vector<i64> run_groups;  ///< the group of each run
  int depth = 128;              ///< the most that never holds two groups

  explicit Arrangement(const std::vector<std::vector<i32>>& members) {
    for (i64 group = 0; group < std::ssize(members); ++group) {
      if (!members[group].empty()) depth = power_of_two_in(std::ssize(order), depth);
      order.insert(order.end(), members[group].begin(), members[group].end());
      order.resize(round_up(std::ssize(order), dealt_depth), -1);
      run_groups.resize(order.size() / dealt_depth, group);
    }
  }

  bool keeps_order(i64 k) const {
    for (i32 i = 0; i < k; ++i) {
      if (order[i] != i) return false;
    }
    return true;
  }
};

u32 bits_as(DataType type, float value) {
  return type == DataType::f16 ? f16(value).bits : bf16(value).bits;
}

/// `weight(k, n)` and `zero(group, n)` read nibbles.
template <class Weight, class Zero>
QuantisedWeights pack(const Checkpoint& layer, i64 k, DataType type, Device& device, Weight weight,
                      Zero zero) {
  const Arrangement places(members_of_groups(layer, k, device));
  const HostMatrix scales(layer.scales, "scales", device);
  const i64 n = layer.scales.extents[1], length = std::ssize(places.order),
            groups = ceil_div(length, places.depth);
  const i64 pitch = packing::pitch_in_words(length / 8), group_pitch = packing::pitch_in_words(n);
  std::vector<u32> nibbles(n * pitch), pairs(groups * group_pitch);
  for (i64 first = 0; first < length; first += dealt_depth) {
    const i64 group = places.run_groups[first / dealt_depth];
    for (i64 column = 0; column < n; ++column) {
      const u32 zero_point = zero(group, column);
      for (int i = 0; i < dealt_depth; ++i) {
        const i32 source = places.order[first + i];
        nibbles[column * pitch + first / 8 + i % 8 / 2] |=
            (source < 0 ? zero_point : weight(source, column)) << (i % 2 * 16 + i / 8 * 4);
      }
      if (first % places.depth != 0) continue;
      const float scale = scales.number(group, column);
      const bool vanishes = scale != 0 && f16(scale) == 0;
      if (type == DataType::f16 && std::isfinite(scale) &&
          (std::abs(scale) * 15 > 65504 || vanishes))
        throw Error(
            fmt::format("scales[{}, {}] is {}, out of range for weights of f16: pack for bf16",
                        group, column, scale));
      pairs[first / places.depth * group_pitch + column] =
          bits_as(type, scale) | bits_as(type, static_cast<float>(zero_point)) << 16;
    }
  }
  const bool ordered = places.keeps_order(k);
  const std::vector<u32> order(places.order.begin(),
                               ordered ? places.order.begin() : places.order.end());
  QuantisedWeights result{k, Tensor(nullptr, DataType::u4, {length, n}, {1, 8 * pitch}),
                          Tensor(nullptr, type, {groups, n, 2}, {2 * group_pitch, 2, 1}),
                          ordered ? Tensor() : Tensor(nullptr, DataType::i32, {length}), nullptr};
  result.memory = packing::upload(
      {{&result.nibbles, nibbles}, {&result.group_scales, pairs}, {&result.order, order}}, device);
  return result;
}

u32 nibble(u32 word, i64 place) { return word >> (4 * place) & 15; }

}  // namespace

QuantisedWeights pack_gptq(const Checkpoint& layer, GptqFormat format, DataType type,
                           Device& device) {
  check_scales_and_zeros(layer, type);
  const Tensor& words = layer.qweight;
  const i64 n = layer.scales.extents[1],
            k = layer.g_idx.present() ? layer.g_idx.extents[0] : 8 * words.extents[0];
  require_words(
      words, "qweight",
      fmt::format("{}, {}", layer.g_idx.present() ? std::to_string(ceil_div(k, 8)) : "k / 8", n),
      words.rank == 2 && words.extents[0] == ceil_div(k, 8) && words.extents[1] == n);
  const HostMatrix weights(words, "qweight", device), zeros(layer.qzeros, "qzeros", device);
  return pack(
      layer, k, type, device,
      [&](i64 row, i64 column) { return nibble(weights.at<u32>(row / 8, column), row % 8); },
      [&](i64 group, i64 column) {
        return (nibble(zeros.at<u32>(group, column / 8), column % 8) +
                (format == GptqFormat::v1 ? 1 : 0)) &
               15;
      });
}

QuantisedWeights pack_awq(const Checkpoint& layer, DataType type, Device& device) {
  check_scales_and_zeros(layer, type);
  const Tensor& words = layer.qweight;
  const i64 across = ceil_div(layer.scales.extents[1], 8);
  require_words(words, "qweight", fmt::format("k, {}", across),
                words.rank == 2 && words.extents[1] == across);
  const HostMatrix weights(words, "qweight", device), zeros(layer.qzeros, "qzeros", device);
  // A word has the even columns of its eight, and then the odd ones.
  const auto reader_of = [](const HostMatrix& matrix) {
    return [&matrix](i64 row, i64 column) {
      return nibble(matrix.at<u32>(row, column / 8), column % 2 * 4 + column % 8 / 2);
    };
  };
  return pack(layer, words.extents[0], type, device, reader_of(weights), reader_of(zeros));
}

GemmProblem problem_of(const Tensor& a, const QuantisedWeights& b, const Tensor& c,
                       GemmOptions options) {
  if (from_end(a, 1) != b.k)
    throw Error(fmt::format("a's columns and b's rows disagree: a is {} and b is packed [{}, {}]",
                            to_string(a), b.k, b.nibbles.extents[1]));
  options.b_group_scales = b.group_scales;
  options.b_order = b.order;
  return {a, b.nibbles, c, std::move(options)};
}

}  // namespace heddle
