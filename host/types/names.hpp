#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "heddle/arch/error.hpp"

namespace heddle {

/// The place of `name` in `names`. Otherwise the Error lists them, each being a `kind`.
inline int index_of_name(std::string_view kind, std::string_view name,
                         std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  std::string message =
      "there is no " + std::string(kind) + " '" + std::string(name) + "'; use one of:";
  for (const std::string_view known : names) message.append(" ").append(known);
  throw Error(message);
}

}  // namespace heddle
