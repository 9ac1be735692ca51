#include "einsum/steps.hpp"

#include <algorithm>
#include <utility>

namespace heddle::planner {

Labels Labelled::labels() const {
  Labels all;
  for (const auto& [label, stride] : strides) all.push_back(label);
  std::ranges::stable_sort(all, {}, [&](Label label) { return std::abs(stride(label)); });
  return all;
}

i64 Steps::extent(const Labels& labels) const {
  i64 product = 1;
  for (const Label label : labels) {
    if (__builtin_mul_overflow(product, extent(label), &product) || product > i64{1} << 56)
      throw Error("a step of the contraction has more than 2^56 elements");
  }
  return product;
}

Labelled Steps::layout(DataType type, const Labels& inner, const Labels& outer) const {
  Labelled tensor{{{}, type}};
  i64 stride = 1;
  for (const Label label : inner)
    tensor.strides[label] = std::exchange(stride, stride * extent(label));
  if (stride > per_16_bytes(type) / 2) stride = round_up(stride, per_16_bytes(type));
  for (const Label label : outer)
    tensor.strides[label] = std::exchange(stride, stride * extent(label));
  return tensor;
}

Labelled Steps::allocated(Labelled tensor) {
  i64 last = 0;
  extent(tensor.labels());
  for (const auto& [label, stride] : tensor.strides) last += (extent(label) - 1) * stride;
  tensor.placed.address =
      keep(decision_.list, (std::max<i64>(last, 0) + 1) * size_of(tensor.placed.type));
  return tensor;
}

void Steps::copy(const Labelled& from, const Labelled& to, double scale) {
  Copy step{from.placed, to.placed, {}, scale};
  for (const Label label : to.labels())
    step.axes.push_back({extent(label), {from.stride(label), to.stride(label)}});
  name_step(lower(step, device_.processors, decision_.list));
}

Labelled Steps::ones(DataType type, const Labels& labels) {
  const Labelled tensor = allocated(layout(type, labels));
  u64 bits = is_byte(type)            ? 1
             : type == DataType::f16  ? f16(1).bits
             : type == DataType::bf16 ? bf16(1).bits
             : type == DataType::f32  ? bit_cast<u32>(1.0F)
                                      : bit_cast<u64>(1.0);
  for (int width = bits_in(type); width < 64; width *= 2) bits |= bits << width;
  // The source has no positions, so every element is the filler.
  lower({tensor.placed, tensor.placed, {{extent(labels), {1, 1}}, {1, {0, 0}, 0}}, 1, bits},
        device_.processors, decision_.list);
  return tensor;
}

void Steps::multiply(const GemmProblem& problem, const BySlot<Address>& addresses) {
  Decision step = decide(problem, {}, device_);
  const auto relocate = [&](Address& address) {
    const Address base = address.slot == Slot::workspace
                             ? Address{Slot::workspace, decision_.list.kept_bytes}
                             : addresses[address.slot];
    address = {base.slot, base.offset + address.offset};
  };
  for (Launch& launch : step.list.launches) {
    for (PointerHole& hole : launch.pointers) relocate(hole.address);
    for (MapHole& hole : launch.maps) relocate(hole.address);
    decision_.list.launches.push_back(std::move(launch));
  }
  decision_.list.workspace_bytes = std::max(decision_.list.workspace_bytes,
                                            decision_.list.kept_bytes + step.list.workspace_bytes);
  name_step(step.choice);
}

void Steps::name_step(const std::string& name) {
  decision_.choice += (decision_.choice.empty() ? "" : " + ") + name;
}

}  // namespace heddle::planner
