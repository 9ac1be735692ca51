// Targets as users name them: "sm_90a", "gfx1101", "emu:gfx942".
#pragma once

#include <string>
#include <string_view>

#include "heddle/arch/target.hpp"

namespace heddle {

struct TargetName {
  Target target = Target::sm_90a;  ///< the row of the table whose kernels the chip runs
  std::string architecture;        ///< what the compiler is told, such as "gfx1101"
  bool emulated = false;
};

/// Raises an Error that lists the targets if there is no such one.
TargetName parse_target(std::string_view name);
std::string to_string(const TargetName& name);

std::string_view name_of(AtomKind atom);
AtomKind parse_atom(std::string_view name);

}  // namespace heddle
