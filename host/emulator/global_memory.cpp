#include "emulator/global_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "emulator/emulator.hpp"
#include "emulator/fault.hpp"

namespace heddle::emulator {
namespace {

// Red zones cost address space only: nothing touches their pages.
constexpr std::size_t red_zone = std::size_t{1} << 20;
// The start of a new block is filled with NaNs, so that nothing relies on fresh pages being zero.
constexpr std::size_t poisoned_bytes = std::size_t{16} << 20;
constexpr std::uintptr_t null_zone = 65536;
constexpr std::uintptr_t address_space = std::uintptr_t{1} << 56;

struct Registry {
  std::mutex mutex;
  std::map<char*, Allocation> allocations;
  // Released blocks keep their addresses for a while, so that a use of one is recognised.
  std::array<char*, 64> quarantine{};
  std::size_t releases = 0;
};

// Never destroyed: static objects may release their memory as the program ends.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

void* allocate(std::size_t bytes) {
  void* mapping = bytes < address_space
                      ? mmap(nullptr, bytes + 2 * red_zone, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                      : MAP_FAILED;
  if (mapping == MAP_FAILED) fault("the emulator cannot allocate {} bytes", bytes);
  char* memory = static_cast<char*>(mapping) + red_zone;
  std::memset(memory, 0xff, std::min(bytes, poisoned_bytes));
  const auto begin = reinterpret_cast<std::uintptr_t>(memory);
  const std::scoped_lock lock(registry().mutex);
  registry().allocations[memory] = {.begin = begin, .end = begin + bytes};
  return memory;
}

void release(void* memory) noexcept {
  auto& [mutex, allocations, quarantine, releases] = registry();
  const std::scoped_lock lock(mutex);
  const auto found = allocations.find(static_cast<char*>(memory));
  if (found == allocations.end() || std::exchange(found->second.released, true)) return;
  madvise(memory, found->second.end - found->second.begin, MADV_DONTNEED);
  char* oldest = std::exchange(quarantine[releases++ % quarantine.size()], found->first);
  if (const auto node = allocations.extract(oldest)) {
    munmap(oldest - red_zone, node.mapped().end - node.mapped().begin + 2 * red_zone);
  }
}

GlobalMemory::GlobalMemory() {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& entry : registry().allocations) allocations_.push_back(entry.second);
}

void GlobalMemory::look_up(std::uintptr_t first, std::uintptr_t bytes, const char* access) {
  if (first < null_zone || first >= address_space) {
    fault("{} through a null or wild pointer, {:#x}", access, first);
  }
  const auto next = std::ranges::partition_point(
      allocations_, [&](const Allocation& block) { return block.end + red_zone <= first; });
  if (next == allocations_.end() || first + bytes <= next->begin - red_zone) {
    legal_begin_ = next == allocations_.begin() ? null_zone : (next - 1)->end + red_zone;
    legal_end_ = next == allocations_.end() ? address_space : next->begin - red_zone;
    return;
  }
  if (next->released) fault("{} of memory that was released", access);
  if (first < next->begin || first + bytes > next->end) {
    fault("{} out of bounds: {} bytes at offset {} of an allocation of {}", access, bytes,
          static_cast<std::intptr_t>(first - next->begin), next->end - next->begin);
  }
  legal_begin_ = next->begin;
  legal_end_ = next->end;
}

}  // namespace heddle::emulator
