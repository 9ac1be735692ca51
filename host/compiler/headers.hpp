// The headers of include/ and device/, which the build embeds in the library.
#pragma once

#include <span>

namespace heddle {

struct Header {
  const char* name;  ///< as it is included
  const char* text;
};

std::span<const Header> embedded_headers();
/// A hash of every name and text.
const char* embedded_headers_digest();

}  // namespace heddle
