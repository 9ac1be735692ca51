#include "suite_file.hpp"

#include "heddle/arch/error.hpp"
#include "text_lines.hpp"

namespace heddle::profiler {

std::vector<SuiteLine> read_suite(std::istream& stream, const std::string& name) {
  std::vector<SuiteLine> lines;
  read_lines(stream, name, [&](std::int64_t number, std::string_view text) {
    text = text.substr(0, text.find('#'));
    if (!text.empty()) lines.push_back({origin_of(name, number), std::string(text)});
  });
  if (lines.empty()) throw Error(name + " holds no problem");
  return lines;
}

}  // namespace heddle::profiler
