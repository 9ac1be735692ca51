// The ring of stages between loaders and multipliers. A stage is acquired, filled and committed,
// then waited for, multiplied and released.
#pragma once

#include "heddle/arch/intrinsics.hpp"

namespace heddle {

/// A place in a ring, and whether it has gone round an odd number of times.
template <int Stages>
struct RingPlace {
  int index = 0;
  int parity = 0;

  HEDDLE_DEVICE void advance() {
    if constexpr (Stages == 2) {
      parity ^= index;
      index ^= 1;
    } else if (++index == Stages) {
      index = 0;
      parity ^= 1;
    }
  }
};

/// For waves that all load and all multiply, with `Stages - 1` stages filled ahead. One barrier
/// both ends the wait for a stage and releases the one before it.
template <class Stage, int Stages, class Gemm>
class LockstepRing {
  static constexpr bool async_copies = describe(build_target).async_copy;

 public:
  HEDDLE_DEVICE explicit LockstepRing(Stage* stages) : stages_(stages) {}

  HEDDLE_DEVICE Stage& acquire() { return stages_[tail_.index]; }
  HEDDLE_DEVICE void commit() {
    if constexpr (async_copies) nvidia::copy_async_commit();
    tail_.advance();
  }
  /// Both, with the next tile of each loader between them.
  template <class First, class Second>
  HEDDLE_DEVICE void produce(First& first, Second& second) {
    first.fill(acquire().first);
    second.fill(acquire().second);
    commit();
  }

  HEDDLE_DEVICE Stage& wait() {
    if constexpr (async_copies) nvidia::copy_async_wait<Stages - 2>();
    Gemm::publish_tiles();
    arch::block_sync();
    Stage& stage = stages_[head_.index];
    head_.advance();
    return stage;
  }

  /// After this, the stages' memory may be put to other use.
  HEDDLE_DEVICE void drain() {
    if constexpr (async_copies) nvidia::copy_async_wait<0>();
    arch::block_sync();
  }

 private:
  Stage* stages_;
  RingPlace<Stages> head_;
  RingPlace<Stages> tail_;
};

template <int Stages>
struct RingBarriers {
  nvidia::Mbarrier full[Stages];
  nvidia::Mbarrier empty[Stages];

  /// By one thread, before a barrier of the cluster. So many `waves` release each stage.
  HEDDLE_DEVICE void initialise(int waves) {
    HEDDLE_UNROLL
    for (int i = 0; i < Stages; ++i) {
      nvidia::mbarrier_init(&full[i], 1);
      nvidia::mbarrier_init(&empty[i], waves);
    }
    nvidia::mbarrier_init_fence();
  }
};

/// For one thread that loads and `Waves` waves that multiply. The blocks of a cluster write to each
/// other's stages, so a stage is free only when the waves of all `blocks` have released it.
template <class Stage, int Stages, int Waves>
class BarrierRing {
 public:
  HEDDLE_DEVICE BarrierRing(Stage* stages, RingBarriers<Stages>& barriers, int blocks)
      : stages_(stages), barriers_(barriers), blocks_(blocks) {}

  HEDDLE_DEVICE void initialise() { barriers_.initialise(Waves * blocks_); }

  /// Waits for a free stage, and announces the bytes that will be counted on `full()`.
  HEDDLE_DEVICE Stage& acquire(int bytes) {
    wait_until_free();
    nvidia::mbarrier_arrive_expecting(full(), bytes);
    return stages_[head_.index];
  }
  HEDDLE_DEVICE nvidia::Mbarrier* full() { return &barriers_.full[head_.index]; }
  HEDDLE_DEVICE void commit() { head_.advance(); }

  /// The loading thread keeps its block alive until no other block will signal to it.
  HEDDLE_DEVICE void drain() {
    HEDDLE_NO_UNROLL
    for (int i = 0; blocks_ > 1 && i < Stages; ++i) {
      wait_until_free();
      head_.advance();
    }
  }

  HEDDLE_DEVICE Stage& wait() {
    nvidia::mbarrier_wait(full(), head_.parity);
    Stage& stage = stages_[head_.index];
    head_.advance();
    return stage;
  }

  /// Releases the oldest stage that this wave has waited for.
  HEDDLE_DEVICE void release() {
    nvidia::Mbarrier* empty = &barriers_.empty[tail_.index];
    if (blocks_ == 1 && lane_index() == 0) nvidia::mbarrier_arrive(empty);
    if (blocks_ > 1 && lane_index() < blocks_) nvidia::mbarrier_arrive_at(empty, lane_index());
    tail_.advance();
  }

 private:
  HEDDLE_DEVICE void wait_until_free() {
    nvidia::mbarrier_wait(&barriers_.empty[head_.index], head_.parity ^ 1);
  }

  Stage* stages_;
  RingBarriers<Stages>& barriers_;
  int blocks_;
  RingPlace<Stages> head_;
  RingPlace<Stages> tail_;
};

}  // namespace heddle
