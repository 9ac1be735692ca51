#include "conv/joined_groups.hpp"

#include <algorithm>

namespace heddle::planner {

int groups_to_join(const PlacedConv& conv) {
  const GemmOptions& options = *conv.options;
  if (!conv.of_weights() || conv.w.address.slot != Slot::c || options.beta != 0 ||
      options.residual.present() || options.scale.present() || options.bias.present())
    return 1;
  const ConvShape& shape = conv.shape;
  const i64 widest = std::max(shape.x.extents[1], shape.y.extents[1]) * size_of(conv.x.type);
  auto count = static_cast<int>(std::max<i64>(128 / widest, 1));
  while (shape.groups % count != 0) --count;
  // The limit keeps the workspace to the size of what it saves reading.
  double gradient = 1.0 * count * shape.groups, image = shape.groups;
  for (int d = 0; d < shape.rank + 2; ++d) {
    gradient *= static_cast<double>(shape.w.extents[d]);
    image *= static_cast<double>(shape.x.extents[d]);
  }
  return gradient <= std::clamp(image, 1e6, 1e8) ? count : 1;
}

Copy join_groups(PlacedConv& conv, int count, LaunchList& list) {
  ConvShape& shape = conv.shape;
  const ConvTensor own = shape.w;
  shape.groups /= count;
  for (ConvTensor* image : {&shape.x, &shape.y}) {
    image->extents[1] *= count;
    image->group_stride *= count;
  }
  ConvTensor& w = shape.w;
  w.extents[0] *= count;
  w.extents[1] *= count;
  w.strides[1] = 1;
  w.group_stride = w.extents[1];
  for (int d = shape.rank + 1; d >= 0; --d) {
    if (d == 1) continue;
    w.strides[d] = w.group_stride;
    w.group_stride *= w.extents[d];
  }

  Copy copy{{keep(list, shape.groups * w.group_stride * size_of(conv.w.type)), conv.w.type},
            conv.w};
  conv.w = copy.from;
  copy.axes = {{shape.groups, {w.group_stride, count * own.group_stride}},
               {count, {own.extents[0] * w.strides[0] + own.extents[1], own.group_stride}}};
  for (int d = 0; d < shape.rank + 2; ++d)
    copy.axes.push_back({own.extents[d], {w.strides[d], own.strides[d]}});
  return copy;
}

}  // namespace heddle::planner
