// The chips that heddle knows, in one table.
#pragma once

#include "heddle/core/traits.hpp"

namespace heddle {

enum class Target {
  sm_75,
  sm_80,
  sm_86,
  sm_89,
  sm_90a,
  sm_100,
  sm_120,
  gfx90a,
  gfx942,
  gfx950,
  gfx1030,
  gfx1100,
  gfx1201,
};
inline constexpr int target_count = static_cast<int>(Target::gfx1201) + 1;

enum class Vendor { nvidia, amd };

/// The families of multiply instructions. `automatic` asks for the target's best.
enum class AtomKind { automatic, dlops, mma, wgmma, mfma, wmma };

struct TargetInfo {
  const char* name;
  Vendor vendor;
  AtomKind matrix_atom;
  int wave_size;
  int shared_kib;      ///< the most shared memory that one block may have
  int shared_banks;    ///< of four bytes each
  int processors;      ///< SMs or CUs of a typical card; a real device reports its own
  int chiplets;        ///< consecutive blocks go to different ones, each with its own L2
  const char* family;  ///< other chips that run the same kernels

  bool async_copy = false;          ///< cp.async
  bool tma = false;                 ///< TMA, mbarrier, clusters and dependent launch
  bool flushes_subnormals = false;  ///< in its 16-bit matrix and dot instructions

  HEDDLE_FUNCTION constexpr int shared_bytes() const { return shared_kib * 1024; }
};

HEDDLE_FUNCTION constexpr TargetInfo describe(Target target) {
  constexpr Vendor nvidia = Vendor::nvidia;
  constexpr Vendor amd = Vendor::amd;
  // An array here would be built anew in each call, and the planner makes thousands.
  // clang-format off
  switch (target) {
    case Target::sm_75:   return {"sm_75",   nvidia, AtomKind::mma,   32,  64, 32,  40, 1, ""};
    case Target::sm_80:   return {"sm_80",   nvidia, AtomKind::mma,   32, 163, 32, 108, 1, "sm_87", true};
    case Target::sm_86:   return {"sm_86",   nvidia, AtomKind::mma,   32,  99, 32,  84, 1, "", true};
    case Target::sm_89:   return {"sm_89",   nvidia, AtomKind::mma,   32,  99, 32, 128, 1, "", true};
    case Target::sm_90a:  return {"sm_90a",  nvidia, AtomKind::wgmma, 32, 227, 32, 132, 1, "sm_90", true, true};
    case Target::sm_100:  return {"sm_100",  nvidia, AtomKind::mma,   32, 227, 32, 148, 1, "sm_103 sm_110", true};
    case Target::sm_120:  return {"sm_120",  nvidia, AtomKind::mma,   32,  99, 32, 170, 1, "sm_121", true};
    case Target::gfx90a:  return {"gfx90a",  amd,    AtomKind::mfma,  64,  64, 32, 104, 1, "", false, false, true};
    case Target::gfx942:  return {"gfx942",  amd,    AtomKind::mfma,  64,  64, 32, 304, 8, ""};
    case Target::gfx950:  return {"gfx950",  amd,    AtomKind::mfma,  64, 160, 64, 256, 8, ""};
    case Target::gfx1030: return {"gfx1030", amd,    AtomKind::dlops, 32,  64, 32,  40, 1, "gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"};
    case Target::gfx1100: return {"gfx1100", amd,    AtomKind::wmma,  32,  64, 32,  48, 1, "gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152"};
    case Target::gfx1201: return {"gfx1201", amd,    AtomKind::wmma,  32,  64, 32,  32, 1, "gfx1200"};
  }
  // clang-format on
  return {};
}

}  // namespace heddle
