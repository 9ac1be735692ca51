// Declares every intrinsic, and defines those that the compiler at hand can build.
#pragma once

#include "heddle/arch/amd/instructions.hpp"
#include "heddle/arch/nvidia/instructions.hpp"
#include "heddle/arch/portable.hpp"

#if defined(HEDDLE_CUDA)
#include "heddle/arch/nvidia/cluster.hpp"
#include "heddle/arch/nvidia/definitions.hpp"
#include "heddle/arch/nvidia/warp.hpp"
#include "heddle/arch/nvidia/warpgroup.hpp"
#elif defined(HEDDLE_HIP)
#include "heddle/arch/amd/definitions.hpp"
#include "heddle/arch/amd/memory.hpp"
#else
#include "heddle/arch/emulated/intrinsics.hpp"
#endif
