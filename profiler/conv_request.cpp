#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "conv/geometry.hpp"
#include "conv/plans.hpp"
#include "heddle/permute.hpp"
#include "request.hpp"
#include "types/activation_name.hpp"
#include "values.hpp"

namespace heddle::profiler {
namespace {

constexpr std::array pass_names = {"fwd", "dgrad", "wgrad"};

int run_of(ImageLayout layout) {
  return layout >= ImageLayout::nchw4
             ? 4 << (static_cast<int>(layout) - static_cast<int>(ImageLayout::nchw4))
             : 0;
}

Tensor tensor_of(std::vector<i64> extents, DataType type, const std::string& layout_name,
                 bool of_filters = false) {
  const ImageLayout layout = parse_image_layout(layout_name);
  if (i64 run = run_of(layout); run > 0) {
    if (of_filters) run = std::gcd(run, extents[1]);
    if (extents[1] % run != 0)
      throw Error(fmt::format("{} needs channels in multiples of {}, not {}", layout_name, run,
                              extents[1]));
    extents[1] /= run;
    extents.push_back(run);
  }
  return planner::packed(type, extents, layout == ImageLayout::nhwc);
}

}  // namespace

ConvPass parse_pass(std::string_view text) {
  const auto* found = std::ranges::find(pass_names, text);
  if (found == pass_names.end())
    throw Error(fmt::format("\"{}\" is not fwd, dgrad or wgrad", text));
  return static_cast<ConvPass>(found - pass_names.begin());
}

ConvProblem shape_of(const ConvRequest& request) {
  const std::size_t rank = request.input.size() - 2;
  if (request.input.size() < 3 || rank > 3 || request.filter.size() != rank + 1)
    throw Error("--input is N,C and one to three sizes, and --filter is K and as many");
  ConvProblem problem{{}, {}, {}, request.options, request.pass};
  ConvOptions& options = problem.options;
  const auto along = [&](const std::vector<int>& values, const char* name, std::size_t axis,
                         int otherwise) {
    if (values.size() > 1 && values.size() != rank)
      throw Error(fmt::format("{} has {} values for {} axes", name, values.size(), rank));
    return values.empty() ? otherwise : values[axis % values.size()];
  };
  for (std::size_t i = 0; i < rank; ++i) {
    const int before = along(request.pad, "--pad", i, 0);
    options.axes.push_back({along(request.stride, "--stride", i, 1), before,
                            along(request.pad_after, "--pad-after", i, before),
                            along(request.dilation, "--dilation", i, 1)});
  }
  options.tf32 = request.dtype == DataType::tf32;
  const DataType type = options.tf32 ? DataType::f32 : request.dtype;
  const std::vector<i64> x(request.input.begin(), request.input.end());
  std::vector<i64> w(request.filter.begin(), request.filter.end());
  w.insert(w.begin() + 1, x[1] / std::max(options.groups, 1));
  const Tensor y = conv_result({nullptr, type, x}, {nullptr, type, w}, options);
  options.interleaved = run_of(parse_image_layout(request.layout)) > 0;
  problem.x = tensor_of(x, type, request.layout);
  problem.w = tensor_of(w, type, request.layout, true);
  problem.y = tensor_of({y.extents.begin(), y.extents.begin() + y.rank}, type, request.layout);

  Tensor& out = *planner::conv_slots(problem)[Slot::c];
  out.type = request.out_dtype.value_or(product_type(type));
  const Tensor vector(nullptr,
                      is_integer(type)            ? DataType::f32
                      : out.type == DataType::f64 ? out.type
                                                  : type,
                      {planner::channels_of(out, options)});
  if (request.scale) options.scale = vector;
  if (request.bias) options.bias = vector;
  if (request.residual) options.residual = out;
  return problem;
}

std::string to_string(const ConvRequest& request) {
  std::string text =
      fmt::format("conv --input {} --filter {}", joined(request.input), joined(request.filter));
  const auto add = [&](bool wanted, std::string_view name, const auto& value) {
    if (wanted) text += fmt::format(" --{} {}", name, value);
  };
  for (const auto& [name, values] : {std::pair("pad", &request.pad),
                                     {"pad-after", &request.pad_after},
                                     {"stride", &request.stride},
                                     {"dilation", &request.dilation}})
    add(!values->empty(), name, joined(*values));
  const ConvOptions& options = request.options;
  add(options.groups != 1, "groups", options.groups);
  add(true, "layout", request.layout);
  add(true, "dtype", name_of(request.dtype));
  add(request.out_dtype.has_value(), "out-dtype",
      name_of(request.out_dtype.value_or(request.dtype)));
  add(request.pass != ConvPass::forward, "pass", pass_names.at(static_cast<int>(request.pass)));
  add(options.alpha != 1, "alpha", options.alpha);
  add(options.beta != 0, "beta", options.beta);
  text += fmt::format("{}{}", request.scale ? " --scale" : "", request.bias ? " --bias" : "");
  add(options.activation != Activation::none, "activation",
      activation_names[static_cast<int>(options.activation)]);
  return text + (request.residual ? " --residual" : "") + to_string(request.plan);
}

}  // namespace heddle::profiler
