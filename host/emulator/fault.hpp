#pragma once

#include <fmt/core.h>

#include "heddle/arch/error.hpp"

namespace heddle::emulator {

/// Raises an Error. Within an instruction it ends the launch, which adds the block and thread.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fault(fmt::format_string<Values...> cause,
                                                  Values... values) {
  throw Error(fmt::vformat(cause, fmt::make_format_args(values...)));
}

}  // namespace heddle::emulator
