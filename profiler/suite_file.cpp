#include "suite_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <string_view>
#include <system_error>

#include "heddle/arch/error.hpp"

namespace heddle::profiler {

std::vector<SuiteLine> read_suite(const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ifstream file(path);
  std::vector<SuiteLine> lines;
  std::string text;
  for (int number = 1; std::getline(file, text); ++number) {
    const std::string origin = fmt::format("{}:{}: ", path, number);
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
    if (text.find('\0') != std::string::npos) throw Error(origin + "save the file as UTF-8 text");
    text.erase(text.find_last_not_of(" \t\r") + 1);
    if (text.find('\r') != std::string::npos) throw Error(origin + "end lines with LF or CRLF");
    text = text.substr(0, text.find('#'));
    if (text.find_first_not_of(" \t") != std::string::npos) lines.push_back({origin, text});
  }
  if (!file.eof()) {
    throw Error(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  }
  if (lines.empty()) throw Error(path + " holds no problem");
  return lines;
}

}  // namespace heddle::profiler
