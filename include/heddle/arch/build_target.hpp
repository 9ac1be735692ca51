// The one target that this translation unit compiles kernels for. Set it with, for example,
// -DHEDDLE_BUILD_TARGET=gfx942; heddle's CMake targets and its runtime do so.
#pragma once

#include "heddle/arch/target.hpp"

namespace heddle {

#if defined(HEDDLE_BUILD_TARGET)
constexpr Target build_target = Target::HEDDLE_BUILD_TARGET;
#elif defined(HEDDLE_CUDA)
namespace detail {
/// The target for the oldest architecture that nvcc was given.
template <int Oldest, int... Newer>
constexpr Target cuda_target = Oldest >= 1200   ? Target::sm_120
                               : Oldest >= 1000 ? Target::sm_100
                               : Oldest >= 900  ? Target::sm_90a
                               : Oldest >= 890  ? Target::sm_89
                               : Oldest >= 860  ? Target::sm_86
                               : Oldest >= 800  ? Target::sm_80
                                                : Target::sm_75;
}  // namespace detail
constexpr Target build_target = detail::cuda_target<__CUDA_ARCH_LIST__>;
#elif defined(HEDDLE_HIP)
#error "heddle: name the AMD chip, as in -DHEDDLE_BUILD_TARGET=gfx942"
#else
constexpr Target build_target = Target::sm_90a;
#endif

constexpr int wave_size = describe(build_target).wave_size;

}  // namespace heddle
