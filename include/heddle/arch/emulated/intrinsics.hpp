// The intrinsics under a host compiler. For an AMD target the real definitions run, on emulated
// builtins.
#pragma once

#include "heddle/arch/emulated/memory.hpp"
#include "heddle/arch/emulated/nvidia_instructions.hpp"

// The preprocessor cannot read the table of targets; the assertions below hold this list to it.
#define HEDDLE_AMD_gfx90a 1
#define HEDDLE_AMD_gfx942 1
#define HEDDLE_AMD_gfx950 1
#define HEDDLE_AMD_gfx1030 1
#define HEDDLE_AMD_gfx1100 1
#define HEDDLE_AMD_gfx1201 1
#define HEDDLE_AMD_NAMED(name) HEDDLE_AMD_##name
#define HEDDLE_IS_AMD(target) HEDDLE_AMD_NAMED(target)

#if HEDDLE_IS_AMD(HEDDLE_BUILD_TARGET)
static_assert(heddle::describe(heddle::build_target).vendor == heddle::Vendor::amd);
#include "heddle/arch/emulated/amd_builtins.hpp"
// The builtins must come first.
#include "heddle/arch/amd/definitions.hpp"
#else
static_assert(heddle::describe(heddle::build_target).vendor == heddle::Vendor::nvidia);
#include "heddle/arch/emulated/nvidia_portable.hpp"
#endif
