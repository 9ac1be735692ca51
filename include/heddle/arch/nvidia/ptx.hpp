// Each of NVIDIA's instructions is one function, which holds its PTX and its call of the emulator.
// The emulator reports those that the target lacks, and under HIP any of them fails to link.
#pragma once

#include "heddle/arch/tensor_map.hpp"
#include "heddle/core/vector.hpp"

#if defined(HEDDLE_CUDA)
#define HEDDLE_ON_CHIP(...) __VA_ARGS__
#define HEDDLE_EMULATE(...)
#elif defined(HEDDLE_HIP)
__attribute__((device)) int heddle_amd_lacks_this_instruction();
#define HEDDLE_ON_CHIP(...) heddle_amd_lacks_this_instruction()
#define HEDDLE_EMULATE(...)
#else
#include "heddle/arch/emulated/machine.hpp"
#define HEDDLE_ON_CHIP(...)
#define HEDDLE_EMULATE(...) __VA_ARGS__
#endif

/// An expression: the first for a chip, and the second for the emulator.
#define HEDDLE_EITHER(on_chip, ...) HEDDLE_ON_CHIP(on_chip) HEDDLE_EMULATE(__VA_ARGS__)
#define HEDDLE_PTX(...) HEDDLE_EITHER(asm volatile(__VA_ARGS__), static_cast<void>(0))
