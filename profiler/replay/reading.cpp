#include "replay/reading.hpp"

#include <algorithm>

#include "conv/geometry.hpp"
#include "planner/problem_check.hpp"

namespace heddle::profiler::replay {

void Reading::add(const GemmRequest& request) {
  planner::check_shapes(shape_of(request));
  problems.push_back(to_string(request));
}

void Reading::add(ConvRequest request) {
  planner::check_shapes(shape_of(request));
  // Equal problems get equal lines, whichever tool they came from.
  const auto drop_default = [](std::vector<int>& values, int usual) {
    if (std::ranges::count(values, usual) == std::ssize(values)) values.clear();
  };
  if (request.pad_after == request.pad) request.pad_after.clear();
  drop_default(request.pad, 0);
  drop_default(request.stride, 1);
  drop_default(request.dilation, 1);
  if (request.out_dtype == product_type(request.dtype)) request.out_dtype.reset();
  problems.push_back(to_string(request));
}

DataType Reading::amd_fp8(DataType type) const {
  if (!fp8_is_fnuz || (type != DataType::e4m3 && type != DataType::e5m2)) return type;
  return type == DataType::e4m3 ? DataType::e4m3fnuz : DataType::e5m2fnuz;
}

}  // namespace heddle::profiler::replay
