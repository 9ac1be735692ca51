#include "emulator/shared_memory.hpp"

#include <span>

#include "emulator/fault.hpp"

namespace heddle::emulator {

SharedMemory::SharedMemory(int bytes)
    : size_(bytes), pages_(bytes / sizeof(Page) + 1), states_(bytes + sizeof(u64)) {
  // A kernel that reads through a plain pointer is not checked, but finds NaNs.
  std::memset(data(), 0xff, bytes);
}

void SharedMemory::write(u32 offset, u32 bytes) {
  const u64 states = states_at(offset) | states_at(offset + (bytes > 8 ? 8 : 0));
  if ((states & in_each_byte(State::in_flight, bytes)) != 0) {
    fault("shared store at offset {}, where an asynchronous copy is in flight", offset);
  }
  mark(offset, bytes, State::written);
}

void SharedMemory::add_to_written(u32 offset, u32 bytes, State state) {
  for (State& each : std::span(states_).subspan(offset, bytes)) {
    const auto bits = static_cast<u8>(each);
    each = static_cast<State>(bits |
                              (bits & static_cast<u8>(State::written)) * static_cast<u8>(state));
  }
}

void SharedMemory::report_place(i64 offset, u32 bytes, u32 alignment, const char* access) const {
  if (offset < 0 || offset > size_ - bytes) {
    fault("{} out of bounds: {} bytes at offset {} of {} bytes of shared memory", access, bytes,
          offset, size_);
  }
  fault("misaligned {}: shared offset {} is no multiple of {}", access, offset, alignment);
}

void SharedMemory::report_state(u32 offset, State needed, const char* access) const {
  while (holds(offset, 1, needed)) ++offset;
  const State state = states_[offset];
  fault("{} at offset {} reads {}", access, offset,
        state == State::in_flight   ? "shared memory where an asynchronous copy is in flight"
        : state == State::mbarrier  ? "an mbarrier"
        : state == State::unwritten ? "unwritten shared memory"
        : needed == State::fenced   ? "what a thread wrote with no async_proxy_fence after it"
                                    : "what was written with no ordered cluster barrier after it");
}

}  // namespace heddle::emulator
