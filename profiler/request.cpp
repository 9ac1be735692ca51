#include "request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "reference/scratch.hpp"
#include "types/activation_name.hpp"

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
};

Tensor tensor_of(const Matrices& shape, const void* data, DataType type) {
  const std::int64_t length = shape.transposed ? shape.rows : shape.columns;
  const std::int64_t lines = shape.transposed ? shape.columns : shape.rows;
  const std::int64_t pitch = shape.pitch.value_or(std::max<std::int64_t>(length, 1));
  if (pitch < length) {
    throw Error(fmt::format("{} {} is less than the length of a row, {}", shape.pitch_option, pitch,
                            length));
  }
  constexpr double most_elements = 0x1p40;
  if (static_cast<double>(std::max<std::int64_t>(shape.count.value_or(1), 1)) *
          static_cast<double>(lines) * static_cast<double>(pitch) >
      most_elements) {
    throw Error("the problem is too large: a tensor would have more than 2^40 elements");
  }
  const Tensor stored =
      shape.count ? Tensor(data, type, {*shape.count, lines, length}, {lines * pitch, pitch, 1})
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

}  // namespace

GemmProblem shape_of(const GemmRequest& request) {
  const std::int64_t m = extent("m", request.m, request.group_m);
  const std::int64_t n = extent("n", request.n);
  const std::int64_t k = extent("k", request.k, request.group_k);
  const Grouping grouping = grouping_of(request);
  const std::optional groups = std::ssize(request.group_sizes());
  const DataType in = request.dtype;
  const DataType out = request.out_dtype.value_or(product_type(in));
  int slot = 0;
  const auto pointer = [&](DataType type) {
    if (request.offset == 0) return static_cast<const void*>(nullptr);
    return reference::placeholder(slot++, request.offset * size_of(type));
  };

  const auto b_count = grouping == Grouping::m ? groups : request.batch;
  const auto c_count = grouping == Grouping::k ? groups : request.batch;
  const Matrices a{request.batch, m, k, request.layout[0] == 't', request.lda, "--lda"};
  const Matrices b{b_count, k, n, request.layout[1] == 't', request.ldb, "--ldb"};
  const Matrices c{c_count, m, n, false, request.ldc, "--ldc"};
  GemmProblem problem{tensor_of(a, pointer(in), in), tensor_of(b, pointer(in), in),
                      tensor_of(c, pointer(out), out), request.options};
  GemmOptions& options = problem.options;
  const DataType term = is_byte(out) ? DataType::f32 : out;
  if (request.scale) options.scale = Tensor(pointer(DataType::f32), DataType::f32, {n});
  if (request.row_scale) options.row_scale = Tensor(pointer(DataType::f32), DataType::f32, {m});
  if (request.bias) options.bias = Tensor(pointer(term), term, {n});
  if (request.row_bias) options.row_bias = Tensor(pointer(term), term, {m});
  if (request.residual) options.residual = tensor_of(c, pointer(out), out);
  options.grouping = grouping;
  if (grouping != Grouping::none) options.group_sizes = Tensor(nullptr, DataType::i32, {*groups});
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
    std::string joined;
    for (const int value : values) joined += fmt::format("{}{}", joined.empty() ? "" : ",", value);
    option(!values.empty(), name, joined);
  };
  const GemmOptions& options = request.options;
  const DataType out = request.out_dtype.value_or(product_type(request.dtype));
  const TileShape tile = request.plan.tile.value_or(TileShape{});

  number("m", request.m);
  list("group-m", request.group_m);
  number("n", request.n);
  number("k", request.k);
  list("group-k", request.group_k);
  option(true, "dtype", name_of(request.dtype));
  option(out != product_type(request.dtype), "out-dtype", name_of(out));
  option(request.layout != GemmRequest{}.layout, "layout", request.layout);
  number("batch", request.batch);
  number("lda", request.lda);
  number("ldb", request.ldb);
  number("ldc", request.ldc);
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
  flag(options.f16_sums, "f16-sums");
  flag(options.flush_subnormals, "flush-subnormals");
  option(request.plan.tile.has_value(), "tile", fmt::format("{}x{}x{}", tile.m, tile.n, tile.k));
  option(request.plan.atom != AtomKind::automatic, "atom", name_of(request.plan.atom));
  option(!request.plan.choice.empty(), "choice", request.plan.choice);
  return text;
}

}  // namespace heddle::profiler
