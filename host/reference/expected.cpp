#include "reference/expected.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "reference/scratch.hpp"

namespace heddle::reference {
namespace {

/// How many products, and how many rows and columns of each, are sampled.
struct Grid {
  std::int64_t products, rows, columns;
};

/// The largest grid that the host works out in some tens of milliseconds.
Grid affordable_grid(const Products& products, int thinning) {
  const double most_samples = 0x1p17 / thinning;
  const double most_inputs = 0x1p22 / thinning;
  const double most_terms = 0x1p24 / thinning;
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

struct Bounded {
  double value;
  double error;
};

/// The error of a sum of `terms` random products, relative to the size of its partial sums.
double relative_sum_error(const GemmProblem& problem, std::int64_t terms) {
  const auto k = static_cast<double>(terms);
  // Errors of either sign add up like a random walk. Those of equal terms may all have one sign.
  const Tensor &a = problem.a, &b = problem.b;
  const bool equal_terms =
      a.rank >= 2 && b.rank >= 2 && a.strides.at(a.rank - 1) == 0 && b.strides.at(b.rank - 2) == 0;
  const double rounding = 4 + (equal_terms ? k / 2 : std::sqrt(k));
  if (is_integer(problem.a.type)) return 0;
  if (problem.a.type == DataType::f64) return 0x1p-52 * rounding;
  if (problem.options.tf32) return 0x1p-10 + 0x1p-23 * k / 2;
  // NVIDIA's sums of fp8 are cut to 14 bits, over 128 terms unless they are never promoted.
  if (is_fp8(problem.a.type)) return 0x1p-13 * (8 + (problem.options.fast_fp8_sums ? k / 16 : 0));
  if (problem.a.type == DataType::f32) return 0x1p-23 * rounding;
  if (problem.a.type == DataType::f16 && problem.options.f16_sums) return 0x1p-11 * rounding;
  return 0x1p-23 * (rounding + k / 4);  // matrix cores truncate, so their errors all add up
}

template <class Wide>
Bounded dot(const double* a, const double* b, std::int64_t terms, double relative_error) {
  Wide sum = 0;
  Wide squares = 0;
  for (std::int64_t k = 0; k < terms; ++k) {
    const Wide term = static_cast<Wide>(a[k]) * b[k];
    sum += term;
    squares += term * term;
  }
  // In whatever order the terms are added, this is the size of the sums on the way.
  return {static_cast<double>(sum),
          static_cast<double>(relative_error * (std::abs(sum) + 2 * std::sqrt(squares)))};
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
  return std::ldexp(1, is_integer(type) ? -24 : -1 - fields_of(type).mantissa_bits);
}

Expected finish(const GemmProblem& problem, const Patterns& patterns, const Product& product,
                Expected at, Bounded sum) {
  // For f64, the reference's own roundings count too.
  const double step = problem.a.type == DataType::f64 ? 0x1p-52 : 0x1p-24;
  const GemmOptions& options = problem.options;
  at.offset = product.offsets[Slot::c] + at.row * stride_of(problem.c, rows) +
              at.column * stride_of(problem.c, columns);

  if (is_integer(problem.a.type))
    sum.value = static_cast<std::int32_t>(static_cast<std::int64_t>(sum.value));  // it wraps around
  if (problem.c.type == DataType::i32) {
    at.value = sum.value;
    return at;
  }

  double factor = options.alpha;
  const std::int64_t row = product.first_row + at.row;
  if (options.scale.present())
    factor *= patterns[Slot::scale].at(at.column * stride_of(options.scale, 0));
  if (options.row_scale.present())
    factor *= patterns[Slot::row_scale].at(row * stride_of(options.row_scale, 0));
  const int more_roundings = int{is_integer(problem.a.type)} + int{options.scale.present()} +
                             int{options.row_scale.present()};
  Bounded x{0, std::abs(factor) * (sum.error + more_roundings * step * std::abs(sum.value))};
  const auto add = [&x, step](double term) {
    x.value += term;
    x.error += 4 * step * std::abs(term);
  };
  add(factor * sum.value);
  if (options.beta != 0) add(options.beta * patterns[Slot::c].at(at.offset));
  if (options.bias.present()) add(patterns[Slot::bias].at(at.column * stride_of(options.bias, 0)));
  if (options.row_bias.present()) {
    add(patterns[Slot::row_bias].at(row * stride_of(options.row_bias, 0)));
  }

  const double roundoff = unit_roundoff(problem.c.type);
  if (options.activation == Activation::gelu || options.activation == Activation::gelu_tanh ||
      options.activation == Activation::silu) {
    constexpr double steepest_slope = 1.13;
    const double approximation = std::max(64 * step, roundoff / 8);
    x.error = steepest_slope * x.error + approximation * std::max(1.0, std::abs(x.value));
  }
  x.value = activate(options.activation, x.value);
  if (options.residual.present()) {
    add(patterns[Slot::residual].at(product.offsets[Slot::residual] +
                                    at.row * stride_of(options.residual, rows) +
                                    at.column * stride_of(options.residual, columns)));
  }

  if (is_byte(problem.c.type)) {
    const double least = problem.c.type == DataType::i8 ? -128 : 0;
    at.value = std::clamp(x.value, least, least + 255);
    at.tolerance = x.error + 0.5;
    return at;
  }
  const FloatFields fields = fields_of(problem.c.type);
  const double underflow = fields.bias < 127 ? std::ldexp(1, -fields.bias - fields.mantissa_bits)
                                             : std::ldexp(1, 1 - fields.bias);
  if (is_fp8(problem.c.type)) {
    const double most = decode(is_fnuz(problem.c.type)     ? 0x7f
                               : fields.mantissa_bits == 3 ? 0x7e
                                                           : 0x7b,
                               problem.c.type);
    x.value = std::clamp(x.value, -most, most);
  }
  at.value = x.value;
  at.tolerance = x.error + roundoff * (std::abs(x.value) + x.error) + underflow;
  return at;
}

}  // namespace

Expected expected_sum(const GemmProblem& problem, const PlainSum& sum, const Patterns& patterns,
                      const Product& product, std::int64_t column) {
  const double error = sum.exact ? 0 : relative_sum_error(problem, sum.terms);
  return finish(problem, patterns, product, {0, 0, column, 0, 0, 0},
                {sum.value, error * (std::abs(sum.value) + 2 * std::sqrt(sum.squares))});
}

std::vector<Expected> expected_samples(const Products& products, const Patterns& patterns,
                                       int thinning) {
  const GemmProblem& problem = products.problem();
  const Grid grid = affordable_grid(products, thinning);
  const std::uint64_t seed =
      patterns[Slot::a].seed + static_cast<std::uint64_t>(patterns[Slot::a].data);
  std::vector<Expected> samples;
  for (const std::int64_t index : spread(products.size(), grid.products, seed)) {
    const Product product = products[index];
    if (product.m == 0 || product.n == 0) continue;
    const auto some_rows = spread(product.m, grid.rows, hash(seed, 2 * index));
    const auto some_columns = spread(product.n, grid.columns, hash(seed, 2 * index + 1));
    const auto a = lines_along_k(problem, patterns, product, Slot::a, some_rows);
    const auto b = lines_along_k(problem, patterns, product, Slot::b, some_columns);
    const bool scaled =
        problem.options.a_block_scales.present() || problem.options.b_group_scales.present();
    const double error = patterns[Slot::a].data == Data::signs && !scaled
                             ? 0
                             : relative_sum_error(problem, product.k);
    const auto sum_of = problem.a.type == DataType::f64 ? dot<long double> : dot<double>;
    for (std::size_t i = 0; i < some_rows.size(); ++i) {
      for (std::size_t j = 0; j < some_columns.size(); ++j) {
        const Bounded sum =
            sum_of(a.data() + i * product.k, b.data() + j * product.k, product.k, error);
        const Expected place{index, some_rows[i], some_columns[j], 0, 0, 0};
        samples.push_back(finish(problem, patterns, product, place, sum));
      }
    }
  }
  return samples;
}

std::vector<std::int64_t> sampled_elements(std::int64_t elements, std::int64_t terms, Data data,
                                           int thinning) {
  constexpr std::int64_t most_samples = 1 << 16, most_terms = 1 << 21, ends = 2;
  const std::int64_t count = std::min(most_samples, most_terms / std::max<std::int64_t>(terms, 1));
  return spread(elements, std::max(ends, (count + 8) / thinning), static_cast<std::uint64_t>(data));
}

}  // namespace heddle::reference
