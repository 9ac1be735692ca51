#include "show/probe.hpp"

#include <fmt/core.h>

#include "heddle/device.hpp"

namespace heddle::profiler {
namespace {

constexpr std::size_t capacity = 1 << 16;

constexpr std::string_view kernel = R"(#include "heddle/arch/intrinsics.hpp"
#include "{}"
using namespace heddle;
struct Kernel {{
  struct Arguments {{
    int* values;
  }};
  static constexpr int threads = wave_size, min_blocks = 1;
  HEDDLE_DEVICE static void run(const Arguments& arguments) {{
    if (arch::thread_index() != 0) return;
    int* next = arguments.values;
    const auto put = [&next](int value) {{ Global::store<int>(next++, value); }};
    {}
  }}
}};)";

}  // namespace

Probe::Probe(Target target, std::string_view header, std::string_view statements)
    : values_(capacity) {
  const TargetInfo chip = describe(target);
  Device& device = device_for(fmt::format("emu:{}", chip.name));
  const Buffer buffer(device, capacity * sizeof(int));
  const struct {
    void* values;
  } arguments{buffer.data()};
  device.load({"heddle_probe", fmt::format(kernel, header, statements)})
      .launch({.threads = chip.wave_size}, &arguments, sizeof arguments, nullptr);
  device.copy(values_.data(), buffer.data(), buffer.bytes());
}

}  // namespace heddle::profiler
