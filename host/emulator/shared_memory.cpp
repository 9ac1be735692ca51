#include "emulator/shared_memory.hpp"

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

void SharedMemory::fence(u32 offset, u32 bytes) {
  std::replace(&states_[offset], &states_[offset + bytes], State::written, State::fenced);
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
        state == State::in_flight  ? "shared memory where an asynchronous copy is in flight"
        : state == State::written  ? "what a thread wrote with no async_proxy_fence after it"
        : state == State::mbarrier ? "an mbarrier"
                                   : "unwritten shared memory");
}

}  // namespace heddle::emulator
