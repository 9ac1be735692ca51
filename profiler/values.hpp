// The values of options. Each function raises an Error that quotes a bad one.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/block/tile_shape.hpp"
#include "heddle/tensor.hpp"

namespace heddle::profiler {

/// Decimal, even with leading zeros, and not negative.
std::int64_t parse_count(std::string_view text);
double parse_finite(std::string_view text);
/// As in "4,0,12".
std::vector<int> parse_sizes(std::string_view text);
/// As in "128x64x32".
TileShape parse_tile(std::string_view text);
/// As in "a=64,b=32".
std::map<char, std::int64_t> parse_extents(std::string_view text);
std::string parse_gemm_type(std::string_view text);
std::string parse_zero_points(std::string_view text);
std::string parse_layout(std::string_view text);

/// With commas, as `parse_sizes` reads them.
std::string joined(const std::vector<int>& values);

}  // namespace heddle::profiler
