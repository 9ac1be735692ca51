// Launches kernels from header-only host code, on the calling thread's current device. Each of
// these, in namespace heddle::arch, raises Error on failure:
//
//   template <class Kernel>
//   void launch(const LaunchShape&, const typename Kernel::Arguments&, Stream);
//   TensorMap encode(const TensorMapSpec&);
//   int processor_count();
//   bool reaches(const void*);  // whether kernels can read and write the address
#pragma once

#include "heddle/arch/compiler.hpp"

#if defined(HEDDLE_CUDA)
#include "heddle/arch/nvidia/launch.hpp"
#elif defined(HEDDLE_HIP)
#include "heddle/arch/amd/launch.hpp"
#else
#include "heddle/arch/emulated/launch.hpp"
#endif
