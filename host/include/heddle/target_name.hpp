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
/// The target for a chip as its driver names it ("sm_90", "gfx90a:xnack-"). One that the table
/// lacks gets the nearest safe target, or an Error that names it.
TargetName target_of_gpu(std::string_view architecture);
std::string to_string(const TargetName& name);

std::string_view name_of(AtomKind atom);
AtomKind parse_atom(std::string_view name);

}  // namespace heddle
