// Entry points under a host compiler: plain functions in a shared object.
#pragma once

#include "heddle/arch/emulated/machine.hpp"

/// The loader calls this once, with heddle::emulator::interface(), before it launches an entry.
extern "C" [[gnu::used, gnu::visibility("default")]] inline void heddle_attach(
    const void* interface) {
  heddle::emulated::attach(interface);
}

#define HEDDLE_ENTRY(name, ...)                                                \
  extern "C" [[gnu::visibility("default")]] void name(const void* arguments) { \
    ::heddle::emulated::run<__VA_ARGS__>(arguments);                           \
  }
