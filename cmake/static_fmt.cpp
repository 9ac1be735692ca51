// fmt as a static library. Distributions ship none, and its header-only mode adds three seconds to
// every file. Compiled without inlining, this file defines all that the calls below reach.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include <cstdio>

namespace heddle {

void instantiate_fmt() {
  fmt::print("{}", fmt::format("{}", 0));
  fmt::print(stderr, "{}", 0);
}

}  // namespace heddle
