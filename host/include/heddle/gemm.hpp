// The runtime GEMM: it picks kernels for the problem, compiles them once, and caches them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "heddle/block/grouping.hpp"
#include "heddle/block/tile_shape.hpp"
#include "heddle/device.hpp"
#include "heddle/tensor.hpp"
#include "heddle/thread/activation_kind.hpp"

namespace heddle {

/// c = functor(activation(alpha * scale * row_scale * a b + beta * c + bias + row_bias) + residual)
struct GemmOptions {
  double alpha = 1;
  double beta = 0;
  // Each of these five is f32, of a's type or of c's.
  Tensor scale{};      ///< [n]: one value for each column, or [1]
  Tensor row_scale{};  ///< [m] or [1]
  Tensor bias{};       ///< [n]
  Tensor row_bias{};   ///< [m]
  Tensor residual{};   ///< broadcasts to c's extents; may be c itself
  Activation activation = Activation::none;
  /// C++ source that defines `struct Functor` with
  /// `HEDDLE_DEVICE float operator()(float value, heddle::Position at) const`, with double for f64.
  /// A Position has the members `batch`, `m` and `n`.
  std::string functor{};

  Grouping grouping = Grouping::none;
  Tensor group_sizes{};  ///< i32 [groups], packed

  // Less precise arithmetic, each by name.
  bool f16_sums = false;          ///< f16 inputs may be summed in f16
  bool flush_subnormals = false;  ///< 16-bit subnormal inputs may count as zero (faster on gfx90a)
  bool tf32 = false;              ///< f32 inputs may be rounded to ten bits of mantissa
  bool fast_fp8_sums = false;     ///< fp8 may be summed in as few as 14 bits

  // Of u4 times u4: u8 values from 0 to 15. Left out, they are zero.
  Tensor a_zero_points{};  ///< [m] or [1]
  Tensor b_zero_points{};  ///< [n] or [1]
  // Of fp8, both or neither: f32 values that multiply blocks of 1 or 128 rows or columns by 128 of
  // k.
  Tensor a_block_scales{};  ///< [..., m or m / 128, k / 128], each rounded up
  Tensor b_block_scales{};  ///< [..., k / 128, n or n / 128]
  // The parts of packed operands, which heddle/packed.hpp fills in.
  Tensor a_metadata{};
  Tensor b_group_scales{};
  Tensor b_order{};
};

/// a [..., m, k] times b [..., k, n] into c [..., m, n]. The leading dimensions of a and b
/// broadcast to c's. docs/formats.md says which types go together.
struct GemmProblem {
  Tensor a, b, c;
  GemmOptions options{};
};

/// Limits on what the planner may choose.
struct PlanOptions {
  std::optional<TileShape> tile{};
  AtomKind atom = AtomKind::automatic;
  std::string choice{};  ///< a name from `candidates`: exactly that plan
};

/// The tensors of one run. Those left null are the problem's own. A packed operand comes with all
/// its parts.
struct GemmPointers {
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  const void* bias = nullptr;
  const void* row_bias = nullptr;
  const void* residual = nullptr;
  const void* group_sizes = nullptr;
  const void* scale = nullptr;
  const void* row_scale = nullptr;
  const void* a_zero_points = nullptr;
  const void* b_zero_points = nullptr;
  const void* a_block_scales = nullptr;
  const void* b_block_scales = nullptr;
  const void* a_metadata = nullptr;
  const void* b_group_scales = nullptr;
  const void* b_order = nullptr;
};

/// A list of launches over one workspace. Copies are cheap, and threads may share one.
class Plan {
 public:
  /// The pointers must be as well aligned as the problem's were, up to 16 bytes; a null pointer in
  /// the problem counts as aligned. `workspace` is aligned to 16 bytes and may hold anything. If it
  /// is null and one is needed, it is allocated in stream order.
  void run(const GemmPointers& pointers = {}, void* workspace = nullptr,
           Stream stream = nullptr) const;

  std::size_t workspace_bytes() const;
  /// The name of this plan among the candidates.
  const std::string& choice() const;

  struct State;
  explicit Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

Plan plan(const GemmProblem& problem, const PlanOptions& options = {},
          Device& device = default_device());

/// Plans, or finds the plan of an earlier call with the same shapes, and runs.
void gemm(const Tensor& a, const Tensor& b, const Tensor& c, const GemmOptions& options = {},
          Stream stream = nullptr, Device& device = default_device());

/// One way to run a problem, with what the cost model expects of it.
struct Candidate {
  std::string choice;
  double estimate_us = 0;
  std::string reason;  ///< the terms of the estimate, in words
};

/// Every plan: the planner's choice, then the rest from the cheapest on. The planner keeps to a few
/// kernels, so some of the rest may be cheaper. Compiles nothing and needs no device.
std::vector<Candidate> candidates(const GemmProblem& problem, const PlanOptions& options,
                                  const DeviceInfo& device);

/// One launch of a plan, as data.
struct LaunchRecord {
  KernelSource source;
  LaunchShape shape;
  std::vector<std::byte> arguments;  ///< with tensor maps left zero
  std::vector<std::size_t> pointer_offsets;
};

/// What the plan would launch. Compiles nothing and needs no device.
std::vector<LaunchRecord> launches(const GemmProblem& problem, const PlanOptions& options,
                                   const DeviceInfo& device);

}  // namespace heddle
