#include "heddle/permute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "permute/lowering.hpp"
#include "permute/shapes.hpp"
#include "planner/planner.hpp"
#include "planner/problem_check.hpp"
#include "planner/recent_plans.hpp"
#include "types/extents.hpp"
#include "types/names.hpp"

namespace heddle {
namespace {

using planner::Copy;

BySlot<const Tensor*> slots_of(const Tensor& from, const Tensor& to) {
  return {{&from, nullptr, &to}};
}

Copy checked_copy(const Tensor& from, const Tensor& to) {
  planner::check_layout(from, "the input");
  planner::check_layout(to, "the output");
  planner::check_copyable(from.type);
  planner::check_copyable(to.type);
  planner::check_no_self_overlap(to, "the output");
  return {{{Slot::a}, from.type, planner::alignment_of(from.data)},
          {{Slot::c}, to.type, planner::alignment_of(to.data)}};
}

planner::Decision decide(const PermuteProblem& problem, const DeviceInfo& device) {
  const Tensor& to = problem.to;
  Copy copy = checked_copy(problem.from, to);
  const Tensor from = permuted(problem.from, problem.order);
  if (!std::ranges::equal(extents_of(from), extents_of(to)))
    throw Error(fmt::format("the output is {}, but the permuted input is {}", to_string(to),
                            to_string(from)));
  copy.scale = problem.scale;
  for (int d = 0; d < to.rank; ++d)
    copy.axes.push_back({to.extents.at(d), {from.strides.at(d), to.strides.at(d)}});
  planner::Decision decision;
  decision.choice = lower(copy, device.processors, decision.list);
  return decision;
}

constexpr std::string_view layout_names[] = {"nchw", "nhwc", "nchw4", "nchw8", "nchw16", "nchw32"};

int lanes_of(ImageLayout layout) {
  return layout <= ImageLayout::nhwc ? 1 : 1 << static_cast<int>(layout);
}

/// [n, blocks of channels, h, w, channels of a block]
Tensor in_blocks(Tensor image, ImageLayout layout, const char* name) {
  const int lanes = lanes_of(layout);
  if (image.rank != (lanes == 1 ? 4 : 5) || (lanes > 1 && image.extents[4] != lanes))
    throw Error(fmt::format("{} is {}, which is not {}", name, to_string(image),
                            layout_names[static_cast<int>(layout)]));
  if (layout == ImageLayout::nhwc) image = permuted(image, std::vector{0, 3, 1, 2});
  image.rank = 5;
  image.extents[4] = lanes;
  return image;
}

/// Channels are counted in the narrower of the two blocks. The last of the wider ones may be
/// partial, and is a copy of its own.
planner::Decision decide(const Tensor& source, ImageLayout from_layout, const Tensor& target,
                         ImageLayout to_layout, std::optional<i64> channels,
                         const DeviceInfo& device) {
  const Copy whole = checked_copy(source, target);
  const std::array images = {in_blocks(source, from_layout, "the input"),
                             in_blocks(target, to_layout, "the output")};
  const auto& [from, to] = images;
  const i64 narrow = std::min(from.extents[4], to.extents[4]),
            per_block = std::max(from.extents[4], to.extents[4]) / narrow;
  const auto count = [&](const Tensor& image) {
    return image.extents[1] * image.extents[4] / narrow;
  };
  if (from.extents[0] != to.extents[0] || from.extents[2] != to.extents[2] ||
      from.extents[3] != to.extents[3] ||
      ceil_div(count(from), per_block) != ceil_div(count(to), per_block))
    throw Error(fmt::format("the input, {}, and the output, {}, are not the same images",
                            to_string(source), to_string(target)));

  const auto axis = [&](i64 extent, const auto& stride) {
    return CopyShape::Axis{extent, {stride(images[0]), stride(images[1])}};
  };
  const auto within = [&](const Tensor& image) {
    return image.extents[4] == narrow ? image.strides[1] : image.strides[4] * narrow;
  };
  const auto across = [&](const Tensor& image) {
    return image.strides[1] * (image.extents[4] == narrow ? per_block : 1);
  };
  const i64 present = std::min(count(from), count(to)), blocks = present / per_block;
  planner::Decision decision{"convert_layout", {}};
  for (const bool last : {false, true}) {
    Copy copy = whole;
    for (const int d : {0, 2, 3, 4})
      copy.axes.push_back(axis(d == 4 ? narrow : to.extents.at(d),
                               [d](const Tensor& image) { return image.strides.at(d); }));
    copy.axes.push_back(axis(last ? 1 : blocks, across));
    copy.axes.push_back(axis(last ? count(to) - blocks * per_block : per_block, within));
    if (last) {
      copy.axes.back().filled = present % per_block;
      for (const auto& [placed, image] : {std::pair(&copy.from, &from), std::pair(&copy.to, &to)}) {
        placed->address.offset = blocks * across(*image) * size_of(image->type);
        placed->alignment = power_of_two_in(placed->address.offset, placed->alignment);
      }
    }
    lower(copy, device.processors, decision.list);
  }
  // The input's own padding has come along, and may have held anything.
  if (const i64 given = channels.value_or(0), used = given % to.extents[4];
      used > 0 && given % from.extents[4] > 0) {
    Copy zeros = whole;
    zeros.to.address.offset =
        ((to.extents[1] - 1) * to.strides[1] + used * to.strides[4]) * size_of(to.type);
    zeros.to.alignment = power_of_two_in(zeros.to.address.offset, zeros.to.alignment);
    zeros.axes = {{to.extents[4] - used, {0, to.strides[4]}, 0}};
    for (const int d : {0, 2, 3}) zeros.axes.push_back({to.extents.at(d), {0, to.strides.at(d)}});
    lower(zeros, device.processors, decision.list);
  }
  return decision;
}

}  // namespace

Tensor permuted(const Tensor& tensor, std::span<const int> order) {
  if (std::ssize(order) != tensor.rank)
    throw Error(fmt::format("the order has {} entries, but the input is {}", order.size(),
                            to_string(tensor)));
  Tensor result = tensor;
  std::array<bool, Tensor::max_rank> taken{};
  for (int i = 0; i < tensor.rank; ++i) {
    const int d = order[i] < 0 ? order[i] + tensor.rank : order[i];
    if (d < 0 || d >= tensor.rank)
      throw Error(
          fmt::format("the order names dimension {}, but the input has {}", order[i], tensor.rank));
    if (std::exchange(taken.at(d), true))
      throw Error(fmt::format("the order is no permutation: it names dimension {} twice", d));
    result.extents.at(i) = tensor.extents.at(d);
    result.strides.at(i) = tensor.strides.at(d);
  }
  return result;
}

std::vector<i64> converted_extents(const Tensor& image, ImageLayout from, ImageLayout to,
                                   std::optional<i64> channels) {
  const auto extents = in_blocks(image, from, "the input").extents;
  const i64 n = extents[0], c = channels.value_or(extents[1] * extents[4]), h = extents[2],
            w = extents[3];
  if (c < 0 || ceil_div(c, extents[4]) != extents[1])
    throw Error(fmt::format("the input is {}, which cannot hold {} channels", to_string(image), c));
  if (to == ImageLayout::nchw) return {n, c, h, w};
  if (to == ImageLayout::nhwc) return {n, h, w, c};
  return {n, ceil_div(c, lanes_of(to)), h, w, lanes_of(to)};
}

ImageLayout parse_image_layout(std::string_view name) {
  return static_cast<ImageLayout>(index_of_name("image layout", name, layout_names));
}

Plan plan_permute(const PermuteProblem& problem, Device& device) {
  planner::Decision decision = decide(problem, device.info());
  const auto tensors = slots_of(problem.from, problem.to);
  return planner::plan_of(std::move(decision),
                          planner::PointerCheck(tensors, {tensors[Slot::a], 1}), tensors,
                          {problem.scale}, device);
}

void permute(const PermuteProblem& problem, Stream stream, Device& device) {
  std::string what = problem.scale == 1 ? "permute" : "scale";
  what.append(reinterpret_cast<const char*>(problem.order.data()),
              problem.order.size() * sizeof(int));
  const auto tensors = slots_of(problem.from, problem.to);
  const auto make = [&] { return plan_permute(problem, device); };
  planner::run_call(planner::recent_plan(what, tensors, device, make), tensors, {problem.scale},
                    nullptr, stream);
}

void convert_layout(const Tensor& from, ImageLayout from_layout, const Tensor& to,
                    ImageLayout to_layout, Stream stream, Device& device) {
  convert_channels(from, from_layout, to, to_layout, std::nullopt, stream, device);
}

void convert_channels(const Tensor& from, ImageLayout from_layout, const Tensor& to,
                      ImageLayout to_layout, std::optional<i64> channels, Stream stream,
                      Device& device) {
  const auto tensors = slots_of(from, to);
  const std::string what = fmt::format("layout {} {} {}", channels.value_or(-1),
                                       static_cast<int>(from_layout), static_cast<int>(to_layout));
  const auto make = [&] {
    planner::Decision decision = decide(from, from_layout, to, to_layout, channels, device.info());
    return planner::plan_of(std::move(decision),
                            planner::PointerCheck(tensors, {tensors[Slot::a], 1}), tensors, {},
                            device);
  };
  planner::run_call(planner::recent_plan(what, tensors, device, make), tensors, {}, nullptr,
                    stream);
}

}  // namespace heddle
