// Tensors in device memory of their own, with poison around and between their rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "heddle/device.hpp"
#include "heddle/tensor.hpp"
#include "reference/elements.hpp"

namespace heddle::reference {

/// The kernel that fills and scans tensors on a GPU, for compiling it ahead.
KernelSource job_kernel();

double decode(std::uint64_t bits, Format format);

/// A stand-in for a pointer, in a problem that only describes its tensors: it lies `offset` bytes
/// past an aligned address, and far from the stand-ins of other slots.
const void* placeholder(int slot, std::int64_t offset);

class Scratch {
 public:
  Scratch() = default;
  /// Copies the type, extents, strides and alignment of `shape`, and never touches its memory.
  /// All is poison at first. `k_dimension` is the one that a product sums over, if any.
  Scratch(Device& device, const Tensor& shape, int k_dimension = -1, std::int64_t copies = 1);

  /// Narrows the elements to a corner of the tensor. The rest then counts as lying around them.
  void use_only(const Tensor& corner, int k_dimension);

  void* data(std::int64_t copy = 0) const;
  /// How many elements the copies have in all.
  std::int64_t size() const { return layout_.count; }
  Pattern pattern(Data data, std::uint64_t seed, bool negates = false) const;

  void fill(const Pattern& pattern) const;
  /// Poisons the elements, and all that lies around them.
  void poison() const;

  struct Census {
    std::int64_t unwritten;  ///< elements that are still poison
    std::int64_t nans;       ///< elements that are another NaN
    std::int64_t strays;     ///< places outside the elements that are no longer poison
  };
  Census census() const;
  std::vector<std::uint64_t> gather(std::span<const std::int64_t> offsets) const;

 private:
  Job on_elements(Task task) const;
  Job on_everything(Task task) const;
  Tally tally(const Job& job) const;

  Device* device_ = nullptr;
  Format format_ = Format::f32;
  Layout layout_;
  std::int64_t k_stride_ = 0;
  std::int64_t origin_bytes_ = 0;
  std::int64_t copy_bytes_ = 0;
  Buffer buffer_;
};

}  // namespace heddle::reference
