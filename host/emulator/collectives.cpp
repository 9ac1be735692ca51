// The instructions in which the lanes of a wave meet and exchange registers.
#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

void execute(Thread& last) {
  Wave& wave = *last.wave;
  const Collective& collective = *std::exchange(wave.collective, nullptr);
  if (collective.needs_all_lanes && wave.live != last.launch->chip.wave_size) {
    fault("{} needs a whole wave, but only {} lanes are live", collective.name, wave.live);
  }
  collective.execute(wave);
  wave.banks.settle(last.launch->target, last.launch->statistics);
  last.cluster->scheduler.wake(wave.waiting);
}

const Thread& first_live_lane(const Wave& wave) {
  return *std::ranges::find(wave.lanes, false, &Thread::exited);
}

void compare_values(Wave& wave) {
  const int first = operands_of<int>(first_live_lane(wave));
  for (const Thread& lane : wave.lanes) {
    if (lane.exited || operands_of<int>(lane) == first) continue;
    fault("a value called uniform is {} in one lane and {} in another", first,
          operands_of<int>(lane));
  }
}

struct Shuffle {
  u32 value;
  int source_lane;
  u32* result;
};

void exchange_values(Wave& wave) {
  for (const Thread& lane : wave.lanes) {
    if (lane.exited) continue;
    const auto& own = operands_of<Shuffle>(lane);
    const auto source = static_cast<std::size_t>(own.source_lane);
    if (source >= wave.lanes.size() || wave.lanes[source].exited) {
      fault("lane {} shuffles from lane {}, which is not live", lane.lane, own.source_lane);
    }
    *own.result = operands_of<Shuffle>(wave.lanes[source]).value;
  }
}

struct MatrixRow {
  u16 elements[8];
  u32* registers;
};

template <bool Transposed>
void distribute_matrices(Wave& wave) {
  for (int matrix = 0; matrix < 4; ++matrix) {
    const auto element = [&](int row, int column) -> u32 {
      if (Transposed) std::swap(row, column);
      return operands_of<MatrixRow>(wave.lanes[8 * matrix + row]).elements[column];
    };
    for (const Thread& lane : wave.lanes) {
      const int row = lane.lane / 4;
      const int column = lane.lane % 4 * 2;
      operands_of<MatrixRow>(lane).registers[matrix] =
          element(row, column) | element(row, column + 1) << 16;
    }
  }
}

void only_meet(Wave& /*wave*/) {}

}  // namespace

void converge(Thread& thread, const Collective& collective, const void* operands) {
  Wave& wave = *thread.wave;
  if (wave.collective != nullptr && wave.collective != &collective) {
    fault("the wave has diverged: this lane is in {} and another in {}", collective.name,
          wave.collective->name);
  }
  wave.collective = &collective;
  thread.operands = operands;
  if (std::ssize(wave.waiting) + 1 == wave.live) {
    execute(thread);
  } else {
    thread.cluster->scheduler.wait(wave.waiting, collective.name);
  }
}

void leave_wave(Thread& thread) {
  Wave& wave = *thread.wave;
  if (--wave.live == 0) {
    wave.banks.settle(thread.launch->target, thread.launch->statistics);
  } else if (std::ssize(wave.waiting) == wave.live) {
    execute(thread);
  }
}

void wave_sync(Thread& thread) {
  static constexpr Collective collective{"wave_sync", only_meet};
  converge(thread, collective, nullptr);
}

int uniform(Thread& thread, int value) {
  static constexpr Collective collective{"uniform", compare_values};
  converge(thread, collective, &value);
  return value;
}

u32 shuffle(Thread& thread, u32 value, int source_lane) {
  static constexpr Collective collective{"a shuffle", exchange_values};
  u32 result = 0;
  const Shuffle operands{value, source_lane, &result};
  converge(thread, collective, &operands);
  return result;
}

bool elect_one(Thread& thread) {
  require_hopper(thread, "elect");
  static constexpr Collective collective{"elect_one", only_meet, true};
  converge(thread, collective, nullptr);
  return thread.lane == 0;
}

void load_matrices(Thread& thread, const void* shared_row, bool transposed, u32* registers) {
  require_instruction(thread, thread.launch->chip.vendor == Vendor::nvidia, "ldmatrix");
  static constexpr Collective plain{"ldmatrix", distribute_matrices<false>, true};
  static constexpr Collective transposing{"ldmatrix.trans", distribute_matrices<true>, true};
  // Each lane reads as it comes, since ldmatrix does not order the other lanes' stores.
  MatrixRow row{.elements = {}, .registers = registers};
  read_shared(thread, shared_row, sizeof row.elements);
  std::memcpy(row.elements, shared_row, sizeof row.elements);
  converge(thread, transposed ? transposing : plain, &row);
}

}  // namespace heddle::emulator
