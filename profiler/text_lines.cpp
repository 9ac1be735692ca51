#include "text_lines.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "heddle/arch/error.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

/// Web pages have no-break spaces, joined files a byte-order mark before each part, and copies of a
/// terminal its colour codes.
void append(std::string& line, char next) {
  line += next == '\t' ? ' ' : next;
  if (next == '\xA0' && line.ends_with("\xC2\xA0")) line.replace(line.size() - 2, 2, " ");
  if (next == '\xBF' && line.ends_with("\xEF\xBB\xBF")) line.resize(line.size() - 3);
  if (next == 'm' || next == 'K') {
    const std::size_t bracket = line.find_last_not_of("0123456789;", line.size() - 2);
    if (bracket > 0 && bracket != line.npos && line.compare(bracket - 1, 2, "\x1B[") == 0)
      line.resize(bracket - 1);
  }
}

std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  return text.empty() ? text : text.substr(text.find_first_not_of(' '));
}

}  // namespace

std::string origin_of(std::string_view name, std::int64_t number) {
  return fmt::format("{}:{}: ", name, number);
}

void read_lines(std::istream& stream, const std::string& name, const LineVisitor& visit) {
  std::string line, block(longest_line, ' ');
  std::int64_t number = 1;
  char last = '\n';
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    for (const char next : std::string_view(block.data(), stream.gcount())) {
      if (next == '\0') throw Error(origin_of(name, number) + "save the file as UTF-8 text");
      if (next != '\n' && next != '\r') {
        append(line, next);
      } else if (last != '\r') {
        visit(number, trimmed(line));
        line.clear();
      }
      if (line.size() > longest_line)
        throw Error(
            fmt::format("{}a line has at most {} bytes", origin_of(name, number), longest_line));
      if (next == '\n') ++number;
      last = next;
    }
  }
  if (!stream.eof()) fail_to("read " + name, errno);
  visit(number, trimmed(line));
}

}  // namespace heddle::profiler
