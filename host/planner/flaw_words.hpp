// Why a config cannot run, in the words with which a device op stops the build.
#pragma once

#include "heddle/kernel/gemm_rules.hpp"

namespace heddle {

/// Null if there is no flaw.
constexpr const char* words_for(ConfigFlaw flaw) {
#define HEDDLE_WORDS(name, words) \
  if (flaw == ConfigFlaw::name) return words;
  HEDDLE_CONFIG_FLAWS(HEDDLE_WORDS)
#undef HEDDLE_WORDS
  return nullptr;
}

}  // namespace heddle
