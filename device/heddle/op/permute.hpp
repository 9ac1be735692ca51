// The permuting device op: to[index] = scale * from[index], for two strided views of global memory
// that have the same dimensions.
#pragma once

#include "heddle/arch/launch.hpp"
#include "heddle/kernel/permute.hpp"
#include "heddle/op/permute_setup.hpp"
#include "heddle/op/view_facts.hpp"

namespace heddle {

/// Two kernels: one with whole vectors on both sides, and one that takes any strides. Bytes have a
/// third, which transposes words.
template <class From, class To, class Convert>
class PermuteOp {
  static_assert(From::Layout::linear && To::Layout::linear,
                "heddle: a permute takes views with strides");
  static_assert(From::Names::size == To::Names::size &&
                    From::Names::template within<typename To::Names>,
                "heddle: a permute's views have the same dimensions");
  static constexpr int from_bytes = sizeof(typename From::Element),
                       to_bytes = sizeof(typename To::Element);
  static constexpr int longest = 16 / greater(from_bytes, to_bytes);
  static_assert(16 % from_bytes == 0 && bits_of<typename From::Element> >= 8 &&
                    bits_of<typename To::Element> >= 8,
                "heddle: a permute's elements have 1, 2, 4, 8 or 16 bytes");

 public:
  PermuteOp(const From& from, const To& to, double scale) {
    const void* source = from.address(from.descriptor().origin());
    void* destination = to.address(to.descriptor().origin());
    CopyShape shape{{from_bytes, to_bytes},
                    {power_of_two_in(reinterpret_cast<i64>(source), 16),
                     power_of_two_in(reinterpret_cast<i64>(destination), 16)}};
    if (!describe_axes(typename To::Names{}, from, to, shape)) {
      why_ = "the views differ in a length, or one is negative";
    } else if (footprint_of(to).empty()) {
      return;
    } else if (!from.descriptor().fully_backed() || !to.descriptor().fully_backed()) {
      why_ = "a view of a permute reaches outside its tensor";
    } else if (shape.alignment[0] < from_bytes || shape.alignment[1] < to_bytes) {
      why_ = "a pointer of the permute is not aligned to its elements";
    } else if (overlaps_itself(to) || overlap(footprint_of(to), footprint_of(from))) {
      why_ = "the output overlaps itself or the input";
    } else {
      const PermuteSetup wide(shape, longest, true);
      wide_ = wide.possible();
      const PermuteSetup setup = wide_ ? wide : PermuteSetup(shape, 1, true);
      if (!setup.possible()) why_ = "the tensor is too large for one launch";
      if (why_ != nullptr) return;
      arguments_ = setup.arguments();
      arguments_.from = source;
      arguments_.to = destination;
      arguments_.scales.alpha = scale;
      shape_ = setup.launch_shape(arch::processor_count());
    }
  }

  /// Why `run` would refuse, in words, or null.
  const char* unsupported() const { return why_; }
  i64 workspace_bytes() const { return 0; }

  void run(void* /*workspace*/ = nullptr, Stream stream = nullptr) const {
    if (why_ != nullptr) throw Error(why_);
    if (arguments_.tiles == 0) return;
    if (!arch::reaches(arguments_.from) || !arch::reaches(arguments_.to))
      throw Error("a pointer of the permute is not in the current device's memory");
    constexpr int rows = longest == 16 ? 4 : 1;
    if (arguments_.row_stride != 0)
      return arch::launch<
          Permute<PermuteForm{from_bytes, to_bytes, longest, longest, rows}, Convert>>(
          shape_, arguments_, stream);
    if (wide_)
      return arch::launch<Permute<PermuteForm{from_bytes, to_bytes, longest, longest}, Convert>>(
          shape_, arguments_, stream);
    arch::launch<Permute<PermuteForm{from_bytes, to_bytes}, Convert>>(shape_, arguments_, stream);
  }

 private:
  template <class... Names>
  static bool describe_axes(Dims<Names...>, const From& from, const To& to, CopyShape& shape) {
    (shape.add(
         {to.template length<Names>(),
          {from.descriptor().template stride<Names>(), to.descriptor().template stride<Names>()}}),
     ...);
    return lengths_agree(Dims<Names...>{}, to, from) && ((to.template length<Names>() >= 0) && ...);
  }

  const char* why_ = nullptr;
  bool wide_ = false;
  PermuteArguments arguments_;
  LaunchShape shape_;
};

/// Elements of one type keep their bits. Others are converted.
template <class From, class To>
auto make_permute(const From& from, const To& to) {
  using A = typename From::Element;
  using B = typename To::Element;
  return PermuteOp<From, To, Choose<Same<A, B>, KeepBits, ScaleAndConvert<A, B>>>(from, to, 1);
}
template <class From, class To>
auto make_permute(const From& from, const To& to, double scale) {
  return PermuteOp<From, To, ScaleAndConvert<typename From::Element, typename To::Element>>(
      from, to, scale);
}

}  // namespace heddle
