// wgmma. Its operands must be ready when it is issued, and are read only when it is waited for.
#include <algorithm>

#include "emulator/arithmetic.hpp"
#include "emulator/instructions.hpp"
#include "emulator/lane_layouts.hpp"

namespace heddle::emulator {
namespace {

constexpr int m = 64;
constexpr int depth_bytes = 32;
constexpr int chunk_bytes = 16;

class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(u64 bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        span_(bits >> 62 == 0 ? 0 : 256 >> (bits >> 62)) {
    if ((bits & ~0xc0003fff3fff3fff) != 0) {
      fault("matrix descriptor {:#018x} has a base offset or reserved bits set", bits);
    }
  }

  /// The address in the shared window of the chunk that starts at an element.
  u32 address(u32 mn, u32 step, bool mn_major, u32 element_bytes) const {
    return swizzle(start_ + (mn_major ? mn_major_offset(element_bytes * mn, step)
                                      : k_major_offset(mn, element_bytes * step)),
                   span_);
  }

 private:
  static u32 field(u64 bits, int first) { return static_cast<u32>(bits >> first & 0x3fff) << 4; }

  u32 k_major_offset(u32 row, u32 byte) const {
    if (span_ == 0)
      return row / 8 * stride_ + row % 8 * chunk_bytes + byte / chunk_bytes * leading_;
    return row / 8 * stride_ + row % 8 * span_ + byte;
  }
  u32 mn_major_offset(u32 byte, u32 step) const {
    if (span_ == 0)
      return byte / chunk_bytes * stride_ + step / 8 * leading_ + step % 8 * chunk_bytes;
    return byte / span_ * leading_ + byte % span_ + step / 8 * stride_ + step % 8 * span_;
  }

  u32 start_, leading_, stride_, span_;
};

/// Checks each chunk of an operand, and calls `visit(data, mn, step)` with its first element.
template <class Visit>
void for_each_chunk(SharedMemory& shared, Number input, u64 bits, int extent, bool mn_major,
                    Visit visit) {
  const int element = bytes_of(input), k = depth_bytes / element,
            chunk_values = chunk_bytes / element;
  const MatrixDescriptor descriptor(bits);
  for (int mn = 0; mn < extent; mn += mn_major ? chunk_values : 1) {
    for (int step = 0; step < k; step += mn_major ? 1 : chunk_values) {
      const i64 place = i64{descriptor.address(mn, step, mn_major, element)} - shared_window_start;
      const u32 offset = shared.locate(place, chunk_bytes, chunk_bytes, "wgmma");
      shared.check_read(offset, chunk_bytes, SharedMemory::State::fenced, "wgmma");
      visit(shared.data() + offset, mn, step);
    }
  }
}

void check_operands(SharedMemory& shared, const Wgmma& instruction) {
  const auto ignore = [](const char*, int, int) {};
  for_each_chunk(shared, instruction.input, instruction.a, m, instruction.transposed_a, ignore);
  for_each_chunk(shared, instruction.input, instruction.b, instruction.n, instruction.transposed_b,
                 ignore);
}

void execute(SharedMemory& shared, const PendingWgmma& pending) {
  const Wgmma& instruction = pending.instruction;
  const int n = instruction.n;
  const int k = depth_bytes / bytes_of(instruction.input);
  const int chunk_values = chunk_bytes / bytes_of(instruction.input);
  const Reader inputs(instruction.input), sums(instruction.sum);
  const auto read = [&](u64 bits, int extent, bool mn_major, int mn_stride, int k_stride) {
    std::vector<float> matrix(static_cast<std::size_t>(extent) * k);
    const int along = mn_major ? mn_stride : k_stride;
    for_each_chunk(shared, instruction.input, bits, extent, mn_major,
                   [&](const char* chunk, int mn, int step) {
                     for (int i = 0; i < chunk_values; ++i) {
                       matrix[mn * mn_stride + step * k_stride + i * along] = inputs(chunk, i);
                     }
                   });
    return matrix;
  };
  const std::vector<float> a = read(instruction.a, m, instruction.transposed_a, k, 1);
  const std::vector<float> b = read(instruction.b, n, instruction.transposed_b, 1, n);

  std::vector<float> d(static_cast<std::size_t>(m) * n);
  const auto for_each_sum = [&](auto visit) {
    for (int thread = 0; thread < warpgroup_size; ++thread) {
      for (int value = 0; value < n / 2; ++value) {
        const auto [row, column] = places::mma_d(thread, value);
        visit(pending.accumulators[thread], value, d[row * n + column]);
      }
    }
  };
  if (instruction.accumulate) {
    for_each_sum([&](void* c, int value, float& sum) { sum = sums(c, value); });
  }
  multiply_add(a.data(), b.data(), d.data(), m, n, k);
  for_each_sum([&](void* c, int value, float sum) {
    write_sum(c, value, instruction.sum, sum, instruction.accumulate);
  });
}

Warpgroup& warpgroup_of(const Thread& thread) {
  return thread.block->warpgroups[thread.position.thread / warpgroup_size];
}

void require_wgmma(const Thread& thread) {
  require_instruction(thread, thread.launch->chip.matrix_atom == AtomKind::wgmma, "wgmma");
}

}  // namespace

void wgmma(Thread& thread, const Wgmma& instruction, void* accumulator) {
  require_wgmma(thread);
  if (!thread.wgmma_fenced) fault("wgmma with no wgmma_fence before it");
  Warpgroup& group = warpgroup_of(thread);
  const int index = thread.wgmmas_issued++ - group.wgmmas_finished;
  if (index == std::ssize(group.wgmmas)) {
    check_operands(thread.block->shared, instruction);
    group.wgmmas.push_back({.instruction = instruction, .issuer = &thread});
  }
  PendingWgmma& pending = group.wgmmas[index];
  if (pending.instruction != instruction) {
    fault("this wgmma differs from that of thread {} in the same warpgroup",
          pending.issuer->position.thread);
  }
  pending.accumulators[thread.position.thread % warpgroup_size] = accumulator;
  ++pending.arrivals;
}

void wgmma_fence(Thread& thread) {
  require_wgmma(thread);
  thread.wgmma_fenced = true;
}

void wgmma_commit(Thread& thread) {
  require_wgmma(thread);
  thread.wgmma_groups.push_back(thread.wgmmas_issued);
}

void wgmma_wait(Thread& thread, int pending) {
  require_wgmma(thread);
  std::vector<int>& groups = thread.wgmma_groups;
  if (std::ssize(groups) <= pending) return;
  const int needed = groups[groups.size() - pending - 1];
  groups.erase(groups.begin(), groups.end() - pending);
  Warpgroup& group = warpgroup_of(thread);
  while (group.wgmmas_finished < needed) {
    group.wgmmas_awaited =
        group.wgmma_waiting.empty() ? needed : std::min(group.wgmmas_awaited, needed);
    thread.cluster->scheduler.wait(group.wgmma_waiting,
                                   "wgmma_wait, for the rest of its warpgroup");
  }
}

void leave_warpgroup(const Thread& thread) {
  if (thread.wgmmas_issued > warpgroup_of(thread).wgmmas_finished) {
    fault("the thread exits with a wgmma in flight");
  }
}

bool finish_wgmma(Cluster& cluster) {
  std::vector<Warpgroup*> awaited;
  for (Block& block : cluster.blocks) {
    for (Warpgroup& group : block.warpgroups) {
      if (group.wgmma_waiting.empty() || group.wgmmas.front().arrivals < warpgroup_size) continue;
      awaited.push_back(&group);
    }
  }
  if (awaited.empty()) return false;
  Warpgroup& group = *awaited[cluster.launch.random() % awaited.size()];
  const PendingWgmma& oldest = group.wgmmas.front();
  cluster.culprit = oldest.issuer;
  execute(oldest.issuer->block->shared, oldest);
  group.wgmmas.pop_front();
  if (++group.wgmmas_finished == group.wgmmas_awaited) cluster.scheduler.wake(group.wgmma_waiting);
  return true;
}

}  // namespace heddle::emulator
