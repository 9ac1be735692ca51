#include "request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reference/scratch.hpp"
#include "types/activation_name.hpp"
#include "types/extents.hpp"
#include "values.hpp"

namespace heddle::profiler {
namespace {

std::int64_t extent(std::string_view name, std::optional<std::int64_t> given,
                    const std::vector<int>& groups = {}) {
  if (groups.empty() && !given) throw Error(fmt::format("--{} is required", name));
  if (!groups.empty() && given) {
    throw Error(fmt::format("--group-{0} stands in place of --{0}; give one of them", name));
  }
  return given.value_or(std::accumulate(groups.begin(), groups.end(), std::int64_t{0}));
}

struct Matrices {
  std::optional<std::int64_t> count;
  std::int64_t rows, columns;
  bool transposed = false;
  std::optional<std::int64_t> pitch{};
  std::string_view pitch_option{};
  std::optional<std::int64_t> stride{};
};

Tensor tensor_of(const Matrices& shape, const void* data, DataType type) {
  const std::int64_t length = shape.transposed ? shape.rows : shape.columns;
  const std::int64_t lines = shape.transposed ? shape.columns : shape.rows;
  const std::int64_t pitch = shape.pitch.value_or(
      round_up(std::max<std::int64_t>(length, 1), type == DataType::u4 ? 2 : 1));
  if (pitch < length) {
    throw Error(fmt::format("{} {} is less than the length of a row, {}", shape.pitch_option, pitch,
                            length));
  }
  constexpr double most_elements = 0x1p40;
  const double size = std::max(static_cast<double>(lines) * static_cast<double>(pitch),
                               static_cast<double>(shape.stride.value_or(0)));
  if (static_cast<double>(std::max<std::int64_t>(shape.count.value_or(1), 1)) * size >
      most_elements) {
    throw Error("the problem is too large: a tensor would have more than 2^40 elements");
  }
  const Tensor stored = shape.count ? Tensor(data, type, {*shape.count, lines, length},
                                             {shape.stride.value_or(lines * pitch), pitch, 1})
                                    : Tensor(data, type, {lines, length}, {pitch, 1});
  return shape.transposed ? stored.transposed() : stored;
}

Grouping grouping_of(const GemmRequest& request) {
  if (!request.group_m.empty() + !request.group_k.empty() + request.batch.has_value() > 1) {
    throw Error("--batch, --group-m and --group-k exclude each other");
  }
  if (!request.group_m.empty()) return Grouping::m;
  return request.group_k.empty() ? Grouping::none : Grouping::k;
}

DataType input_type(const GemmRequest& request) {
  if (request.dtype == "w4a16")
    return request.out_dtype == DataType::bf16 ? DataType::bf16 : DataType::f16;
  return request.dtype == "tf32" ? DataType::f32 : parse_data_type(request.dtype);
}

/// Turns plain operands into what the packers make, and adds what their format needs besides.
void add_format(const GemmRequest& request, GemmProblem& problem) {
  auto& [a, b, c, options] = problem;
  const i64 m = from_end(a, 2), k = from_end(a, 1), n = from_end(b, 1);
  const bool weights = request.dtype == "w4a16";
  if (!weights && (request.group_size || request.act_order))
    throw Error("--group-size and --act-order need --dtype w4a16");
  if (a.type != DataType::u4 && !request.zero_points.empty())
    throw Error("--zero-points needs --dtype u4");
  const auto beside = [](const Tensor& operand, i64 rows, i64 columns, DataType type,
                         bool by_columns = false) {
    const auto count = operand.rank > 2 ? std::optional(operand.extents[0]) : std::nullopt;
    return tensor_of({count, rows, columns, by_columns,
                      round_up(std::max<i64>(by_columns ? rows : columns, 1), by_columns ? 4 : 1)},
                     nullptr, type);
  };
  options.tf32 = request.dtype == "tf32";
  if (a.type == DataType::u4 && request.zero_points != "none") {
    options.a_zero_points =
        Tensor(nullptr, DataType::u8, {request.zero_points == "tensor" ? 1 : m});
    options.b_zero_points =
        Tensor(nullptr, DataType::u8, {request.zero_points == "tensor" ? 1 : n});
  }
  if (request.block_scales) {
    options.a_block_scales = beside(a, m, ceil_div(k, 128), DataType::f32);
    options.b_block_scales =
        beside(b, ceil_div(n, 128), ceil_div(k, 128), DataType::f32).transposed();
  }
  if (request.sparse) {
    options.a_metadata = beside(a, m, ceil_div(k, 32), DataType::i32, true);
    a = beside(a, m, round_up(2 * ceil_div(k, 4), 8), a.type);
    a.extents.at(a.rank - 1) = 2 * ceil_div(k, 4);
  }
  if (weights) {
    const i64 group = request.group_size.value_or(128), depth = round_up(k, 32);
    if (group != 32 && group != 64 && group != 128) throw Error("--group-size is 32, 64 or 128");
    if (request.layout[1] == 'n' || request.ldb || request.b_dtype)
      throw Error("w4a16 weights are packed, so they have no --layout n, --ldb or --b-dtype");
    b = tensor_of({std::nullopt, depth, n, true}, nullptr, DataType::u4);
    options.b_group_scales =
        Tensor(nullptr, a.type, {ceil_div(depth, group), n, 2}, {2 * round_up(n, 4), 2, 1});
    if (request.act_order) options.b_order = Tensor(nullptr, DataType::i32, {depth});
  }
}

}  // namespace

GemmProblem shape_of(const GemmRequest& request) {
  const std::int64_t m = extent("m", request.m, request.group_m);
  const std::int64_t n = extent("n", request.n);
  const std::int64_t k = extent("k", request.k, request.group_k);
  const Grouping grouping = grouping_of(request);
  const std::optional groups = std::ssize(request.group_sizes());
  const DataType in = input_type(request), of_b = request.b_dtype.value_or(in);
  const DataType out = request.out_dtype.value_or(product_type(in));
  if (request.sparse && (request.layout[0] == 't' || request.lda || request.stride_a))
    throw Error("a sparse A is packed, so it has no --layout t and no --lda or --stride-a");
  if (!request.batch && (request.stride_a || request.stride_b || request.stride_c))
    throw Error("--stride-a, --stride-b and --stride-c need --batch");
  if (in != DataType::f64 &&
      std::max(std::abs(request.options.alpha), std::abs(request.options.beta)) >
          std::numeric_limits<float>::max())
    throw Error("--alpha and --beta must be finite in f32, unless the inputs are f64");
  int slot = 0;
  const auto pointer = [&](DataType type) {
    if (request.offset == 0) return static_cast<const void*>(nullptr);
    return reference::placeholder(slot++, request.offset * size_of(type));
  };

  const auto b_count = grouping == Grouping::m ? groups : request.batch;
  const auto c_count = grouping == Grouping::k ? groups : request.batch;
  const Matrices a{request.batch,   m, k, request.layout[0] == 't', request.lda, "--lda",
                   request.stride_a};
  const Matrices b{b_count, k, n, request.layout[1] == 't', request.ldb, "--ldb", request.stride_b};
  const Matrices c{c_count, m, n, false, request.ldc, "--ldc", request.stride_c};
  GemmProblem problem{tensor_of(a, pointer(in), in), tensor_of(b, pointer(of_b), of_b),
                      tensor_of(c, pointer(out), out), request.options};
  GemmOptions& options = problem.options;
  const DataType term = bits_in(out) == 8 ? DataType::f32 : out;
  if (request.scale) options.scale = Tensor(pointer(DataType::f32), DataType::f32, {n});
  if (request.row_scale) options.row_scale = Tensor(pointer(DataType::f32), DataType::f32, {m});
  if (request.bias) options.bias = Tensor(pointer(term), term, {n});
  if (request.row_bias) options.row_bias = Tensor(pointer(term), term, {m});
  if (request.residual) options.residual = tensor_of(c, pointer(out), out);
  options.grouping = grouping;
  if (grouping != Grouping::none) options.group_sizes = Tensor(nullptr, DataType::i32, {*groups});
  add_format(request, problem);
  return problem;
}

std::string to_string(const GemmRequest& request) {
  std::string text = "gemm";
  const auto flag = [&text](bool given, std::string_view name) {
    if (given) text += fmt::format(" --{}", name);
  };
  const auto option = [&text](bool given, std::string_view name, const auto& value) {
    if (given) text += fmt::format(" --{} {}", name, value);
  };
  const auto number = [&option](std::string_view name, std::optional<std::int64_t> value) {
    if (value) option(true, name, *value);
  };
  const auto list = [&option](std::string_view name, const std::vector<int>& values) {
    option(!values.empty(), name, joined(values));
  };
  const GemmOptions& options = request.options;
  const DataType out = request.out_dtype.value_or(product_type(input_type(request)));

  number("m", request.m);
  list("group-m", request.group_m);
  number("n", request.n);
  number("k", request.k);
  list("group-k", request.group_k);
  option(true, "dtype", request.dtype);
  option(request.b_dtype.has_value(), "b-dtype", name_of(request.b_dtype.value_or(out)));
  option(out != product_type(input_type({.dtype = request.dtype})), "out-dtype", name_of(out));
  option(request.layout != GemmRequest{}.layout, "layout", request.layout);
  number("batch", request.batch);
  number("lda", request.lda);
  number("ldb", request.ldb);
  number("ldc", request.ldc);
  number("stride-a", request.stride_a);
  number("stride-b", request.stride_b);
  number("stride-c", request.stride_c);
  option(request.offset != 0, "offset", request.offset);
  option(options.alpha != 1, "alpha", options.alpha);
  option(options.beta != 0, "beta", options.beta);
  flag(request.scale, "scale");
  flag(request.row_scale, "row-scale");
  flag(request.bias, "bias");
  flag(request.row_bias, "row-bias");
  option(options.activation != Activation::none, "activation",
         activation_names[static_cast<int>(options.activation)]);
  flag(request.residual, "residual");
  flag(request.sparse, "sparse");
  flag(request.block_scales, "block-scales");
  option(!request.zero_points.empty(), "zero-points", request.zero_points);
  number("group-size", request.group_size);
  flag(request.act_order, "act-order");
  flag(options.fast_fp8_sums, "fast-fp8-sums");
  flag(options.f16_sums, "f16-sums");
  flag(options.flush_subnormals, "flush-subnormals");
  return text + to_string(request.plan);
}

std::string to_string(const PlanOptions& options) {
  std::string text;
  if (const auto tile = options.tile)
    text += fmt::format(" --tile {}x{}x{}", tile->m, tile->n, tile->k);
  if (options.atom != AtomKind::automatic) text += fmt::format(" --atom {}", name_of(options.atom));
  return options.choice.empty() ? text : text + " --choice " + options.choice;
}

}  // namespace heddle::profiler
