// A suite. The name that the profiler prints for a problem must read back as that problem.
#include <sstream>

#include "command_line.hpp"
#include "conv/geometry.hpp"
#include "fuzz.hpp"
#include "planner/problem_check.hpp"

using namespace heddle;

namespace {

std::string checked_name(const profiler::SuiteLine& line) {
  const profiler::Job job = parse_line(line, {});
  if (job.einsum) {
    shape_of(*job.einsum);
    return to_string(*job.einsum);
  }
  if (job.conv) {
    planner::check_shapes(shape_of(*job.conv));
    return to_string(*job.conv);
  }
  planner::check_shapes(shape_of(job.gemm));
  return to_string(job.gemm);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream stream(fuzz::text_of(data, size));
  const auto name = fuzz::unless_refused(
      [&] { return checked_name(profiler::read_suite(stream, "suite").back()); });
  // Any word passes for a choice until the planner sees it.
  if (name && name->find("--choice") == std::string::npos)
    fuzz::require(checked_name({"", *name}) == *name, *name);
  return 0;
}
