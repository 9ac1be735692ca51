#include "permute/lowering.hpp"

#include <fmt/core.h>

#include "planner/kernel_text.hpp"

namespace heddle::planner {
namespace {

/// Takes neighbours in both tensors as one element, of up to 16 bytes.
void widen_elements(CopyShape& shape) {
  while (shape.bytes[0] < lesser(shape.alignment[0], shape.alignment[1])) {
    CopyShape wider{{2 * shape.bytes[0], 2 * shape.bytes[1]},
                    {shape.alignment[0], shape.alignment[1]}};
    i64 bits = 0;
    bool halved = false;
    for (int d = 0; d < shape.rank; ++d) {
      const CopyShape::Axis& axis = shape.axes[d];
      const bool inner = axis.strides[0] == 1 && axis.strides[1] == 1;
      halved = halved || inner;
      bits |= inner ? axis.extent | axis.filled : axis.strides[0] | axis.strides[1];
      wider.add(inner ? CopyShape::Axis{axis.extent / 2, {1, 1}, axis.filled / 2}
                      : CopyShape::Axis{axis.extent,
                                        {axis.strides[0] / 2, axis.strides[1] / 2},
                                        axis.filled,
                                        axis.kept});
    }
    if (!halved || bits % 2 != 0) return;
    shape = wider;
  }
}

}  // namespace

void check_copyable(DataType type) {
  if (type == DataType::u4 || type == DataType::tf32)
    throw Error(fmt::format("a tensor of {} cannot be permuted", name_of(type)));
}

Copy reversed(Copy copy) {
  std::swap(copy.from, copy.to);
  for (CopyShape::Axis& axis : copy.axes) std::swap(axis.strides[0], axis.strides[1]);
  return copy;
}

double copied_bytes_per_us(const DeviceInfo& device) { return 2.5e6 * device.processors / 132; }

double copy_us(double bytes, const DeviceInfo& device) {
  return 2 + bytes / copied_bytes_per_us(device);
}

double estimate_us(const Copy& copy, const DeviceInfo& device) {
  double read = size_of(copy.from.type), written = size_of(copy.to.type);
  for (const CopyShape::Axis& axis : copy.axes) {
    read *= static_cast<double>(axis.filled);
    written *= static_cast<double>(axis.kept);
  }
  return copy_us(read + written, device);
}

std::string lower(const Copy& copy, int processors, LaunchList& list) {
  CopyShape shape{{size_of(copy.from.type), size_of(copy.to.type)},
                  {copy.from.alignment, copy.to.alignment}};
  for (const CopyShape::Axis& axis : copy.axes) {
    if (axis.extent == 0) return empty_choice;
    shape.add(axis);
    if (shape.rank > CopyShape::max_rank)
      throw Error(
          fmt::format("a copy has more than {} dimensions that do not join", CopyShape::max_rank));
  }
  const bool keeps_bits = copy.from.type == copy.to.type && copy.scale == 1;
  if (keeps_bits) widen_elements(shape);
  const int longest = 16 / std::max(shape.bytes[0], shape.bytes[1]);
  PermuteSetup setup(shape, longest);
  if (setup.possible() && 2 * setup.launch_shape(processors).blocks <= processors) {
    if (const PermuteSetup brief(shape, longest, false, true); brief.possible()) setup = brief;
  }
  if (!setup.possible()) throw Error("the tensor is too large to permute: the limit is 2^31 tiles");

  LaunchDraft<PermuteArguments> draft;
  PermuteArguments& arguments = draft.arguments = setup.arguments();
  arguments.filler = copy.filler;
  draft.bind(arguments.from, copy.from.address);
  draft.bind(arguments.to, copy.to.address);
  if (copy.scale != 1) draft.bind(arguments.scales);
  const PermuteForm form = setup.form();
  const std::string convert =
      keeps_bits ? "KeepBits"
                 : fmt::format("ScaleAndConvert<{}, {}>", heddle::name_of(copy.from.type),
                               heddle::name_of(copy.to.type));
  list.launches.push_back(draft.finish(
      instantiate(
          fmt::format("heddle_permute_{}_bytes", form.from_bytes), "permute", "Permute",
          fmt::format("PermuteForm{{{}, {}, {}, {}, {}, {}}}, {}", form.from_bytes, form.to_bytes,
                      form.load, form.store, form.rows, form.brief, convert)),
      setup.launch_shape(processors)));

  std::string tile;
  for (int d = 0; d < arguments.reading.rank; ++d)
    tile += fmt::format("{}{}", d == 0 ? '-' : 'x', arguments.reading.axes[d].extent.value());
  return fmt::format("permute{}-e{}-v{}x{}{}", tile, form.from_bytes, form.load, form.store,
                     form.rows > 1 ? "-4x4" : "");
}

}  // namespace heddle::planner
