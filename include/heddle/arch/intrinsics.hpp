// Every intrinsic, as the compiler at hand can build it.
#pragma once

#include "heddle/arch/amd/instructions.hpp"
#include "heddle/arch/portable.hpp"

#if defined(HEDDLE_CUDA)
#include "heddle/arch/nvidia/cluster.hpp"
#include "heddle/arch/nvidia/definitions.hpp"
#include "heddle/arch/nvidia/memory.hpp"
#include "heddle/arch/nvidia/warpgroup.hpp"
#else
// Some parameters of NVIDIA's instructions are for their PTX alone.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "heddle/arch/nvidia/cluster.hpp"
#include "heddle/arch/nvidia/warpgroup.hpp"
#pragma GCC diagnostic pop
#endif

#if defined(HEDDLE_HIP)
#include "heddle/arch/amd/definitions.hpp"
#include "heddle/arch/amd/memory.hpp"
#elif defined(HEDDLE_EMULATED)
// The emulator runs each vendor's own definitions, AMD's on emulated builtins.
#include "heddle/arch/emulated/memory.hpp"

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
#include "heddle/arch/nvidia/definitions.hpp"
#endif
#endif
