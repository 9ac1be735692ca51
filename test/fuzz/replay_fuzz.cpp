// A log. It must read the same as Windows saves it, and what it lists must be a suite.
#include <sstream>

#include "command_line.hpp"
#include "fuzz.hpp"
#include "replay/workload.hpp"

using namespace heddle;

namespace {

std::vector<std::string> problems_in(const std::string& text) {
  profiler::replay::Workload workload;
  std::istringstream stream(text);
  workload.read(stream, "log");
  std::vector<std::string> problems;
  for (const profiler::SuiteLine& line : workload.suite()) problems.push_back(line.text);
  return problems;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text = fuzz::text_of(data, size);
  const auto problems = fuzz::unless_refused([&] { return problems_in(text); });
  if (!problems || problems->empty()) return 0;

  std::string saved = "\xEF\xBB\xBF";
  for (const char c : text) saved += c == '\n' ? std::string(" \r\n\r\n\t") : std::string(1, c);
  fuzz::require(problems_in(saved) == *problems, "line ends and blank lines mean nothing");
  const profiler::Job job = profiler::parse_line({"", problems->back()}, {});
  fuzz::require(problems->back().starts_with(job.conv ? to_string(*job.conv) : to_string(job.gemm)),
                problems->back());
  return 0;
}
