// One block's shared memory, and what is known about each byte of it.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "heddle/core/traits.hpp"

namespace heddle::emulator {

/// Where dynamic shared memory starts in the shared window: the hardware keeps the first KiB.
inline constexpr u32 shared_window_start = 1024;

/// The swizzle of TMA and wgmma, whose span is 32, 64 or 128 bytes, or 0 for none.
constexpr u32 swizzle(u32 address, u32 span) {
  return span == 0 ? address : address ^ ((address >> 7 & (span / 16 - 1)) << 4);
}

class SharedMemory {
 public:
  /// Readers ask for a State's bits: threads for those of `written`, wgmma for those of `fenced`,
  /// and other blocks for those of `shown`.
  enum class State : u8 {
    unwritten = 0,
    written = 1,
    fenced = 3,
    in_flight = 4,
    mbarrier = 8,
    shown = 17
  };

  explicit SharedMemory(int bytes);

  char* data() { return reinterpret_cast<char*>(pages_.data()); }

  /// The offset of an access, once its bounds and its alignment (a power of two) are checked.
  u32 locate(const void* address, u32 bytes, u32 alignment, const char* access) {
    const auto offset = reinterpret_cast<u64>(address) - reinterpret_cast<u64>(data());
    return locate(static_cast<i64>(offset), bytes, alignment, access);
  }
  u32 locate(i64 offset, u32 bytes, u32 alignment, const char* access) const {
    if (offset < 0 || offset > size_ - bytes || (offset & (alignment - 1)) != 0) {
      report_place(offset, bytes, alignment, access);
    }
    return static_cast<u32>(offset);
  }

  /// Whether all of up to 16 bytes have the bits of `state`.
  bool holds(u32 offset, u32 bytes, State state) const {
    const u64 wanted = in_each_byte(state, bytes);
    return (states_at(offset) & states_at(offset + (bytes > 8 ? 8 : 0)) & wanted) == wanted;
  }
  void check_read(u32 offset, u32 bytes, State needed, const char* access) const {
    if (!holds(offset, bytes, needed)) report_state(offset, needed, access);
  }
  /// Notes a thread's store of up to 16 bytes.
  void write(u32 offset, u32 bytes);
  void mark(u32 offset, u32 bytes, State state) { std::fill_n(&states_[offset], bytes, state); }
  /// Makes what threads wrote in a range visible to wgmma.
  void fence(u32 offset, u32 bytes) { add_to_written(offset, bytes, State::fenced); }
  void show_to_peers() { add_to_written(0, static_cast<u32>(size_), State::shown); }

 private:
  struct alignas(1024) Page {
    char bytes[1024];
  };

  static u64 in_each_byte(State state, u32 bytes) {
    return (0x0101010101010101 * static_cast<u64>(state)) >> (64 - 8 * std::min(bytes, 8U));
  }
  u64 states_at(u32 offset) const {
    u64 states = 0;
    std::memcpy(&states, &states_[offset], sizeof states);
    return states;
  }
  void add_to_written(u32 offset, u32 bytes, State state);
  [[noreturn]] void report_place(i64 offset, u32 bytes, u32 alignment, const char* access) const;
  [[noreturn]] void report_state(u32 offset, State needed, const char* access) const;

  i64 size_;
  std::vector<Page> pages_;
  std::vector<State> states_;
};

}  // namespace heddle::emulator
