#include "values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "types/names.hpp"

namespace heddle::profiler {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

/// Empty unless every part is a whole number from 0 up.
std::vector<int> numbers_in(std::string_view text, char separator) {
  std::vector<int> numbers;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    numbers.push_back(number_in<int>(text.substr(begin, end - begin)).value_or(-1));
    if (numbers.back() < 0) return {};
    begin = end + 1;
  }
  return numbers;
}

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw Error(fmt::format("'{}' is not {}", text, wanted));
}

}  // namespace

std::int64_t parse_count(std::string_view text) {
  constexpr std::int64_t most = std::int64_t{1} << 40;
  const std::int64_t count = number_in<std::int64_t>(text).value_or(-1);
  if (count < 0 || count > most) refuse(text, "a whole number from 0 to 2^40");
  return count;
}

double parse_finite(std::string_view text) {
  const std::optional value = number_in<double>(text);
  if (!value || !std::isfinite(*value)) refuse(text, "a finite number such as 0.5");
  return *value;
}

std::vector<int> parse_sizes(std::string_view text) {
  std::vector<int> sizes = numbers_in(text, ',');
  if (sizes.empty()) refuse(text, "a list of sizes such as 4,0,12");
  return sizes;
}

TileShape parse_tile(std::string_view text) {
  const std::vector<int> sides = numbers_in(text, 'x');
  if (sides.size() != 3 || std::ranges::min(sides) == 0) refuse(text, "a tile such as 128x64x32");
  return {sides[0], sides[1], sides[2]};
}

std::map<char, std::int64_t> parse_extents(std::string_view text) {
  std::map<char, std::int64_t> extents;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::string_view entry = text.substr(begin, text.find(',', begin) - begin);
    if (entry.size() < 3 || entry[1] != '=' ||
        !extents.emplace(entry[0], parse_count(entry.substr(2))).second)
      refuse(text, "a list with each label once, such as a=64,b=32");
    begin += entry.size() + 1;
  }
  return extents;
}

std::string parse_gemm_type(std::string_view text) {
  constexpr std::string_view names[] = {"f16", "bf16", "f32",  "tf32",     "f64",      "i8",   "u8",
                                        "u4",  "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz", "w4a16"};
  return std::string(names[index_of_name("input type", text, names)]);
}

std::string parse_zero_points(std::string_view text) {
  constexpr std::string_view names[] = {"row", "tensor", "none"};
  return std::string(names[index_of_name("kind of zero point", text, names)]);
}

std::string parse_layout(std::string_view text) {
  constexpr std::string_view names[] = {"nn", "nt", "tn", "tt"};
  return std::string(names[index_of_name("layout", text, names)]);
}

std::string joined(const std::vector<int>& values) {
  std::string text;
  for (const int value : values) text += fmt::format("{}{}", text.empty() ? "" : ",", value);
  return text;
}

}  // namespace heddle::profiler
