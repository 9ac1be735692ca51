// A block's tiny matrices of one operand, and their way between global and shared memory.
#pragma once

#include "heddle/kernel/strided_views.hpp"
#include "heddle/kernel/tiny_arguments.hpp"

namespace heddle {

/// The products of one block.
template <bool Nested>
struct BatchRange {
  Batches batches;
  int first;
  int count;

  HEDDLE_DEVICE Position position(int product) const {
    return Nested ? batches.position(first + product) : Position{.batch = first + product};
  }
};

template <TinyConfig Config, StackShape Shape, class Row, class Column>
class Stack {
  static constexpr bool row_major = Shape.form.unit != UnitStride::row;
  static constexpr int size = Shape.size(), vector = Shape.vector;

 public:
  using Element = TypeOf<Shape.form.number>;
  using Across = Choose<row_major, Column, Row>;
  using Down = Choose<row_major, Row, Column>;
  static constexpr int lines = Shape.lines, width = Shape.width, grain = Shape.grain;

  HEDDLE_DEVICE Stack(const StridedMatrix& matrix, const BatchRange<Config.nested>& range)
      : global_(view_of<Shape.form, Row, Column>(matrix)),
        range_(range),
        elements_(Shape.height(range.count) * size) {
    if constexpr (Shape.shifted) {
      // Shared memory is shifted alike, so that vectors are aligned on both sides.
      shift_ = static_cast<int>(reinterpret_cast<u64>(in_global(0)) / sizeof(Element) % vector);
      head_ = lesser((vector - shift_) % vector, elements_);
    }
    vectors_ = static_cast<int>(static_cast<u32>(elements_ - head_) / vector);
  }

  /// Where an element of a product's matrix lies in shared memory.
  HEDDLE_DEVICE Element* address(int product, int line, int x) const {
    constexpr int pitch = Shape.spacing == Spacing::single ? 0 : Shape.matrix_pitch();
    return start() + (product * pitch + line * Shape.line_pitch() + x);
  }

  /// Into L2, so it need not wait for earlier kernels.
  HEDDLE_DEVICE void prefetch() const {
    if constexpr (describe(build_target).tma && Shape.spacing == Spacing::dense &&
                  vector * sizeof(Element) == 16) {
      if (vectors_ > 0) nvidia::bulk_prefetch(in_global(head_), vectors_ * 16);
    }
  }

  /// Copies in or out the whole vectors. Where the target has cp.async, it is left in flight.
  template <bool Inward>
  HEDDLE_DEVICE void copy_vectors() const {
    using Vector = Vec<Element, vector>;
    constexpr bool asynchronous = Inward && describe(build_target).async_copy && Vector::bytes >= 4;
    constexpr int passes = ceil_div(Shape.height(Config.products) * size, vector * Config.threads);
    constexpr int together = ceil_div(passes, ceil_div(passes, Vector::bytes > 4 ? 8 : 16));
    if (vectors_ == 0) return;
    HEDDLE_NO_UNROLL
    for (int first = 0; first < passes; first += together) {
      const auto index = [&](int pass) {
        return (first + pass) * Config.threads + arch::thread_index();
      };
      // Threads past the end read the last vector again, so that no branch parts the reads.
      [[maybe_unused]] Vector held[together];
      HEDDLE_UNROLL
      for (int pass = 0; pass < together && !asynchronous; ++pass)
        held[pass] = read<Inward, vector>(head_ + lesser(index(pass), vectors_ - 1) * vector);
      HEDDLE_UNROLL
      for (int pass = 0; pass < together; ++pass) {
        const int element = head_ + index(pass) * vector;
        if (index(pass) >= vectors_) continue;
        if constexpr (asynchronous) {
          nvidia::copy_async<Vector::bytes>(in_shared(element), in_global(element), true);
        } else {
          write<Inward>(element, held[pass]);
        }
      }
    }
  }

  /// Copies the elements before and after the whole vectors.
  template <bool Inward>
  HEDDLE_DEVICE void copy_ends() const {
    if constexpr (Shape.shifted || size % vector != 0) {
      const int thread = arch::thread_index();
      const int element = thread < head_ ? thread : thread + vectors_ * vector;
      if (element < elements_) write<Inward>(element, read<Inward, 1>(element));
    }
  }

 private:
  HEDDLE_DEVICE Element* start() const {
    return reinterpret_cast<Element*>(arch::shared_memory() + Shape.first_byte) + shift_;
  }

  // `element` counts through the stack, without its gaps.
  HEDDLE_DEVICE Element* in_shared(u32 element) const {
    return start() +
           (element + element / width * Shape.line_gap + element / size * Shape.matrix_gap);
  }
  HEDDLE_DEVICE Element* in_global(u32 element) const {
    if constexpr (Shape.spacing == Spacing::dense) {
      return global_.data() + i64{range_.first} * size + element;
    } else {
      const Position matrix = range_.position(static_cast<int>(element / size));
      const auto place = at<Down, Across>(element % size / width, element % width);
      return global_.address(
          global_.descriptor().offset(index_in<decltype(global_)>(matrix, place)));
    }
  }

  template <bool Inward, int Length>
  HEDDLE_DEVICE Vec<Element, Length> read(int element) const {
    return Choose<Inward, Global, Shared>::template load<Vec<Element, Length>>(
        Inward ? in_global(element) : in_shared(element));
  }
  template <bool Inward, class Vector>
  HEDDLE_DEVICE void write(int element, const Vector& values) const {
    Choose<Inward, Shared, Global>::store(Inward ? in_shared(element) : in_global(element), values);
  }

  decltype(view_of<Shape.form, Row, Column>(StridedMatrix{})) global_;
  BatchRange<Config.nested> range_;
  int elements_;
  int shift_ = 0;
  int head_ = 0;
  int vectors_ = 0;
};

}  // namespace heddle
