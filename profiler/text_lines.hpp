// Text files as people save them.
#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <string_view>

namespace heddle::profiler {

constexpr std::size_t longest_line = 65536;

using LineVisitor = std::function<void(std::int64_t number, std::string_view text)>;

/// Visits each line, without byte-order marks, colour codes and the blanks around it, and with a
/// plain space for any other blank. A lone CR, as progress bars print, ends a line too, but keeps
/// its number. Raises if the stream cannot be read, is not text, or has too long a line.
void read_lines(std::istream& stream, const std::string& name, const LineVisitor& visit);

/// "file:line: "
std::string origin_of(std::string_view name, std::int64_t number);

}  // namespace heddle::profiler
