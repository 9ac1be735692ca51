#pragma once

#include <string>
#include <string_view>

namespace heddle {

/// Text that stays text in SVG and HTML, between tags or in an attribute.
inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char character : text) {
    if (std::string_view("&<>\"'").find(character) != std::string_view::npos) {
      result += "&#" + std::to_string(character) + ';';
    } else {
      // XML has no way to write most control characters.
      result += static_cast<unsigned char>(character) < ' ' && character != '\n' ? ' ' : character;
    }
  }
  return result;
}

}  // namespace heddle
