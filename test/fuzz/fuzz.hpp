// What the fuzz targets share. Bad text may raise an Error; any other exception is a finding.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "heddle/arch/error.hpp"

namespace heddle::fuzz {

inline std::string text_of(const std::uint8_t* data, std::size_t size) {
  return {data, data + size};
}

template <class Function>
auto unless_refused(Function function) -> std::optional<decltype(function())> {
  try {
    return function();
  } catch (const Error&) {
    return std::nullopt;
  }
}

inline void require(bool holds, const std::string& property) {
  if (!holds) throw std::logic_error(property);
}

}  // namespace heddle::fuzz
