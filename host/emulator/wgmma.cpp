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

/// One of the two operands, in shared memory.
struct TileOperand {
  Number number;
  u64 descriptor;
  int extent, depth;
  bool mn_major;

  /// Checks each chunk, and calls `visit(data, mn, step)` with its first element.
  template <class Visit>
  void for_each_chunk(SharedMemory& shared, Visit visit) const {
    const int chunk_values = per_16_bytes(number), element = bytes_of(number);
    const MatrixDescriptor matrix(descriptor);
    for (int mn = 0; mn < extent; mn += mn_major ? chunk_values : 1) {
      for (int step = 0; step < depth; step += mn_major ? 1 : chunk_values) {
        const i64 place = i64{matrix.address(mn, step, mn_major, element)} - shared_window_start;
        const u32 offset = shared.locate(place, chunk_bytes, chunk_bytes, "wgmma");
        shared.check_read(offset, chunk_bytes, SharedMemory::State::fenced, "wgmma");
        visit(shared.data() + offset, mn, step);
      }
    }
  }

  std::vector<float> read(SharedMemory& shared, int mn_stride, int k_stride) const {
    std::vector<float> matrix(static_cast<std::size_t>(extent) * depth);
    const Reader reader(number);
    const int along = mn_major ? mn_stride : k_stride, count = per_16_bytes(number);
    for_each_chunk(shared, [&](const char* chunk, int mn, int step) {
      for (int i = 0; i < count; ++i)
        matrix[mn * mn_stride + step * k_stride + i * along] = reader.read(chunk, i);
    });
    return matrix;
  }
};

TileOperand operand_a(const Wgmma& w) {
  return {w.input, w.a, m, depth_bytes / bytes_of(w.input), w.transposed_a};
}
TileOperand operand_b(const Wgmma& w) {
  const int depth = operand_a(w).depth * (w.source == Wgmma::Source::sparse_tile ? 2 : 1);
  return {w.input_b, w.b, w.n, depth, w.transposed_b};
}

void check_operands(SharedMemory& shared, const Wgmma& instruction) {
  const auto ignore = [](const char*, int, int) {};
  if (instruction.source != Wgmma::Source::registers)
    operand_a(instruction).for_each_chunk(shared, ignore);
  operand_b(instruction).for_each_chunk(shared, ignore);
}

std::vector<float> read_a(SharedMemory& shared, const PendingWgmma& pending, int k) {
  const Wgmma& instruction = pending.instruction;
  const TileOperand tile = operand_a(instruction);
  if (instruction.source == Wgmma::Source::tile) return tile.read(shared, k, 1);
  std::vector<float> a(static_cast<std::size_t>(m) * k);
  if (instruction.source == Wgmma::Source::sparse_tile) {
    const std::vector<float> kept = tile.read(shared, k / 2, 1);
    for (int index = 0; index < 8 * warpgroup_size; ++index) {
      const int thread = index / 8, nibble = index % 8;
      if (const Place run = places::mma_run(thread, nibble); run.row >= 0)
        expand_run(kept.data(), run, pending.registers[thread].metadata >> (4 * nibble), a.data(),
                   k);
    }
    return a;
  }
  const Reader reader(instruction.input);
  const auto place_of = k == 16 ? places::mma_a<2> : places::mma_a<4>;
  for (int thread = 0; thread < warpgroup_size; ++thread) {
    for (int value = 0; value < k / 2; ++value) {
      const auto [row, column] = place_of(thread, value);
      a[row * k + column] = reader.read(pending.registers[thread].a, value);
    }
  }
  return a;
}

void execute(SharedMemory& shared, const PendingWgmma& pending) {
  const Wgmma& instruction = pending.instruction;
  const int n = instruction.n, k = operand_b(instruction).depth;
  const std::vector<float> a = read_a(shared, pending, k);
  const std::vector<float> b = operand_b(instruction).read(shared, 1, n);

  std::vector<float> d(static_cast<std::size_t>(m) * n);
  const auto for_each_sum = [&](auto visit) {
    for (int thread = 0; thread < warpgroup_size; ++thread) {
      for (int value = 0; value < n / 2; ++value) {
        const auto [row, column] = places::mma_d(thread, value);
        visit(pending.registers[thread].sums, value, d[row * n + column]);
      }
    }
  };
  const Reader sums(instruction.sum);
  if (instruction.accumulate) {
    for_each_sum([&](void* c, int value, float& sum) { sum = sums.read(c, value); });
  }
  multiply_add(a.data(), b.data(), d.data(), m, n, k);
  // The sums of fp8 keep 14 bits.
  const u32 kept_bits = is_fp8(instruction.input) ? ~0x3ffU : ~0U;
  for_each_sum([&](void* c, int value, float sum) {
    write_sum(c, value, instruction.sum, bit_cast<float>(bit_cast<u32>(sum) & kept_bits),
              instruction.accumulate);
  });
}

Warpgroup& warpgroup_of(const Thread& thread) {
  return thread.block->warpgroups[thread.position.thread / warpgroup_size];
}

void require_wgmma(const Thread& thread) {
  require_instruction(thread, thread.launch->chip.matrix_atom == AtomKind::wgmma, "wgmma");
}

}  // namespace

void wgmma(Thread& thread, const Wgmma& instruction, const WgmmaRegisters& own) {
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
  pending.registers[thread.position.thread % warpgroup_size] = own;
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
  thread.reads_tile &= pending > 0;  // the loads are taken to have fed the multiplies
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
