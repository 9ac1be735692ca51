#include "reference/expected.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace heddle::reference {
namespace {

/// How many products, and how many rows and columns of each, are sampled.
struct Grid {
  std::int64_t products, rows, columns;
};

/// The largest grid that the host works out in some tens of milliseconds.
Grid affordable_grid(const Products& products) {
  constexpr double most_samples = 1 << 17;
  constexpr double most_inputs = 1 << 22;
  constexpr double most_terms = 1 << 24;
  constexpr std::int64_t ends = 2;
  const Product largest = products.largest();
  const auto k = static_cast<double>(largest.k);
  Grid grid{products.size(), largest.m, largest.n};
  while (std::max({grid.products, grid.rows, grid.columns}) > ends) {
    const auto count = static_cast<double>(grid.products);
    const double samples = count * static_cast<double>(grid.rows * grid.columns);
    const double inputs = count * static_cast<double>(grid.rows + grid.columns) * k;
    if (samples <= most_samples && inputs <= most_inputs && samples * k <= most_terms) break;
    // Products are thinned last, since each group may take a path of its own.
    std::int64_t& side = grid.rows > grid.columns ? grid.rows : grid.columns;
    std::int64_t& thinned = side > ends && side * 8 > grid.products ? side : grid.products;
    thinned = std::max(ends, thinned * 3 / 4);
  }
  return grid;
}

/// One index from each of `count` equal parts of an extent, with both of its ends.
std::vector<std::int64_t> spread(std::int64_t extent, std::int64_t count, std::uint64_t seed) {
  count = std::min(count, extent);
  std::vector<std::int64_t> indices;
  for (std::int64_t part = 0; part < count; ++part) {
    const std::int64_t begin = extent * part / count;
    const std::int64_t end = extent * (part + 1) / count;
    const auto random = static_cast<std::int64_t>(hash(seed, part) >> 1);
    indices.push_back(part == 0 ? 0 : end == extent ? end - 1 : begin + random % (end - begin));
  }
  return indices;
}

/// Rows of a or columns of b, one after the other.
std::vector<float> lines_along_k(const Pattern& pattern, const Product& product, std::int64_t first,
                                 std::span<const std::int64_t> lines, std::int64_t line_stride,
                                 std::int64_t k_stride) {
  std::vector<float> values(lines.size() * product.k);
  float* value = values.data();
  for (const std::int64_t line : lines) {
    for (std::int64_t k = 0; k < product.k; ++k) {
      *value++ = pattern.at(first + line * line_stride + k * k_stride, product.first_k + k);
    }
  }
  return values;
}

struct Bounded {
  double value;
  double error;
};

/// The error of a sum of `terms` random products, relative to the size of its partial sums.
double relative_sum_error(const GemmProblem& problem, std::int64_t terms) {
  const auto k = static_cast<double>(terms);
  const double rounding = 4 + std::sqrt(k);  // errors of either sign add up like a random walk
  if (is_byte(problem.a.type)) return 0;
  if (problem.a.type == DataType::f32) return 0x1p-23 * rounding;
  if (problem.a.type == DataType::f16 && problem.options.f16_sums) return 0x1p-11 * rounding;
  return 0x1p-23 * (rounding + k / 4);  // matrix cores truncate, so their errors all add up
}

Bounded dot(const float* a, const float* b, std::int64_t terms, double relative_error) {
  double sum = 0;
  double squares = 0;
  for (std::int64_t k = 0; k < terms; ++k) {
    const double term = static_cast<double>(a[k]) * b[k];
    sum += term;
    squares += term * term;
  }
  // In whatever order the terms are added, this is the size of the sums on the way.
  return {sum, relative_error * (std::abs(sum) + 2 * std::sqrt(squares))};
}

double activate(Activation activation, double x) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return std::max(x, 0.0);
    case Activation::relu6: return std::clamp(x, 0.0, 6.0);
    case Activation::gelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case Activation::silu: return x / (1 + std::exp(-x));
  }
  return x;
}

/// The most that rounding to the type changes a number, relative to it.
double unit_roundoff(DataType type) {
  return type == DataType::f16 ? 0x1p-11 : type == DataType::bf16 ? 0x1p-8 : 0x1p-24;
}

Expected finish(const GemmProblem& problem, const Patterns& patterns, const Product& product,
                Expected at, Bounded sum) {
  constexpr double f32_steps = 0x1p-22;  // four roundings
  const GemmOptions& options = problem.options;
  at.offset =
      product.c + at.row * stride_of(problem.c, rows) + at.column * stride_of(problem.c, columns);

  if (is_byte(problem.a.type))
    sum.value = static_cast<std::int32_t>(static_cast<std::int64_t>(sum.value));  // it wraps around
  if (problem.c.type == DataType::i32) {
    at.value = sum.value;
    return at;
  }

  double factor = options.alpha;
  const std::int64_t row = product.first_row + at.row;
  if (options.scale.present()) factor *= patterns.scale.at(at.column * stride_of(options.scale, 0));
  if (options.row_scale.present())
    factor *= patterns.row_scale.at(row * stride_of(options.row_scale, 0));
  const int more_roundings = int{is_byte(problem.a.type)} + int{options.scale.present()} +
                             int{options.row_scale.present()};
  Bounded x{0, std::abs(factor) * (sum.error + more_roundings * 0x1p-24 * std::abs(sum.value))};
  const auto add = [&x](double term) {
    x.value += term;
    x.error += f32_steps * std::abs(term);
  };
  add(factor * sum.value);
  if (options.beta != 0) add(static_cast<double>(options.beta) * patterns.c.at(at.offset));
  if (options.bias.present()) add(patterns.bias.at(at.column * stride_of(options.bias, 0)));
  if (options.row_bias.present()) {
    add(patterns.row_bias.at(row * stride_of(options.row_bias, 0)));
  }

  const double roundoff = unit_roundoff(problem.c.type);
  if (options.activation == Activation::gelu || options.activation == Activation::gelu_tanh ||
      options.activation == Activation::silu) {
    constexpr double steepest_slope = 1.13;
    const double approximation = std::max(0x1p-18, roundoff / 8);
    x.error = steepest_slope * x.error + approximation * std::max(1.0, std::abs(x.value));
  }
  x.value = activate(options.activation, x.value);
  if (options.residual.present()) {
    add(patterns.residual.at(product.residual + at.row * stride_of(options.residual, rows) +
                             at.column * stride_of(options.residual, columns)));
  }

  if (is_byte(problem.c.type)) {
    const double least = problem.c.type == DataType::i8 ? -128 : 0;
    at.value = std::clamp(x.value, least, least + 255);
    at.tolerance = x.error + 0.5;
    return at;
  }
  const double underflow = problem.c.type == DataType::f16 ? 0x1p-25 : 0x1p-126;
  at.value = x.value;
  at.tolerance = x.error + roundoff * (std::abs(x.value) + x.error) + underflow;
  return at;
}

}  // namespace

std::vector<Expected> expected_samples(const Products& products, const Patterns& patterns) {
  const GemmProblem& problem = products.problem();
  const Grid grid = affordable_grid(products);
  const std::uint64_t seed = patterns.a.seed + static_cast<std::uint64_t>(patterns.a.data);
  std::vector<Expected> samples;
  for (const std::int64_t index : spread(products.size(), grid.products, seed)) {
    const Product product = products[index];
    const auto some_rows = spread(product.m, grid.rows, hash(seed, 2 * index));
    const auto some_columns = spread(product.n, grid.columns, hash(seed, 2 * index + 1));
    const auto a = lines_along_k(patterns.a, product, product.a, some_rows,
                                 stride_of(problem.a, rows), stride_of(problem.a, columns));
    const auto b = lines_along_k(patterns.b, product, product.b, some_columns,
                                 stride_of(problem.b, columns), stride_of(problem.b, rows));
    const double error =
        patterns.a.data == Data::signs ? 0 : relative_sum_error(problem, product.k);
    for (std::size_t i = 0; i < some_rows.size(); ++i) {
      for (std::size_t j = 0; j < some_columns.size(); ++j) {
        const Bounded sum =
            dot(a.data() + i * product.k, b.data() + j * product.k, product.k, error);
        const Expected place{index, some_rows[i], some_columns[j], 0, 0, 0};
        samples.push_back(finish(problem, patterns, product, place, sum));
      }
    }
  }
  return samples;
}

}  // namespace heddle::reference
