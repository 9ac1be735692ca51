// The named values of a line. A reader takes those that it knows, so the rest can be named.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/arch/error.hpp"

namespace heddle::profiler::replay {

template <class Value>
using Table = std::initializer_list<std::pair<std::string_view, Value>>;

template <class Value>
Value look_up(std::string_view kind, std::string_view name, Table<Value> table) {
  for (const auto& [known, value] : table) {
    if (known == name) return value;
  }
  throw Error(fmt::format("replay has no counterpart of the {} '{}'", kind, name));
}

std::vector<std::string_view> split(std::string_view text, char separator);

/// From 0 to 2^31 - 1, as a convolution's sizes are.
int parse_size(std::string_view text);

/// `names` has the spellings of one field, with spaces between them. The text is not copied.
class Fields {
 public:
  struct Field {
    std::string_view name;
    std::string_view value;  ///< empty for a switch
    bool taken = false;
  };

  Fields() = default;
  /// Of words such as `-m 1 --n=2 --switch`.
  explicit Fields(std::span<const std::string> words);

  /// Raises if it is there twice with two values.
  std::optional<std::string_view> take(std::string_view names);
  std::string_view text(std::string_view names, std::string_view otherwise) {
    return take(names).value_or(otherwise);
  }
  std::optional<std::int64_t> count(std::string_view names);
  int size(std::string_view names, int otherwise);
  double real(std::string_view names, double otherwise);
  /// It is there, with no value or one that is not 0, false or a null pointer.
  bool is_on(std::string_view names);

  /// Takes several fields. A name that ends in * stands for all that start so.
  void ignore(std::string_view names);
  /// Raises if one of several fields is on.
  void refuse(std::string_view names);
  /// Raises if one has not been taken.
  void finish() const;

  std::vector<Field> all{};
};

}  // namespace heddle::profiler::replay
