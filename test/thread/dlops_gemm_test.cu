// Targets: sm_90a gfx942
#include "heddle/thread/dlops_gemm.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "heddle/arch/launch.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle::dlops {

// A shape has the sizes of its three tiles, runs the GEMM on them, and lists the terms that it
// should add: `term(place in c, place in a, place in b)`.

/// The operands lie `Margin` inside larger tiles.
template <int Height, int Width, int Margin>
struct Patches {
  static constexpr int e1s = 3, e2s = 2, ks = 3, ns = 2;
  static constexpr int all_k = ks + Margin, all_y = Height + Margin, all_x = Width + 2 * Margin;
  static constexpr int pixels = ns * all_y * all_x;
  static constexpr int a_size = e1s * all_k * e2s, b_size = e1s * pixels * e2s;
  static constexpr int c_size = all_k * pixels;

  template <class T, class Sum>
  HEDDLE_DEVICE static void multiply(const T* a, const T* b, Sum* c) {
    const auto some_k = slice<K>(Int<Margin>{}, Int<ks>{});
    const auto some_y = slice<Ho>(Int<Margin>{}, Int<Height>{});
    const auto some_x = slice<Wo>(Int<Margin>{}, Int<Width>{});
    const auto of_a = packed<E1, K, E2>(Int<e1s>{}, Int<all_k>{}, Int<e2s>{});
    const auto of_b =
        packed<E1, N, Ho, Wo, E2>(Int<e1s>{}, Int<ns>{}, Int<all_y>{}, Int<all_x>{}, Int<e2s>{});
    const auto of_c = packed<K, N, Ho, Wo>(Int<all_k>{}, Int<ns>{}, Int<all_y>{}, Int<all_x>{});
    gemm(view<Local>(a, of_a | some_k), view<Local>(b, of_b | some_y | some_x),
         view<Local>(c, of_c | some_k | some_y | some_x));
  }

  template <class Term>
  static void list(Term term) {
    for (int place = 0; place < c_size; ++place) {
      const int k = place / pixels, pixel = place % pixels;
      const int y = pixel / all_x % all_y, x = pixel % all_x;
      if (k < Margin || y < Margin || x < Margin || x >= Margin + Width) continue;
      for (int e1 = 0; e1 < e1s; ++e1) {
        for (int e2 = 0; e2 < e2s; ++e2)
          term(place, (e1 * all_k + k) * e2s + e2, (e1 * pixels + pixel) * e2s + e2);
      }
    }
  }
};

struct Row;
struct Column;
struct Depth;

template <int Columns>
struct Matrices {
  static constexpr int rows = 3, depth = 5;
  static constexpr int a_size = depth * rows, b_size = depth * Columns, c_size = rows * Columns;

  template <class T, class Sum>
  HEDDLE_DEVICE static void multiply(const T* a, const T* b, Sum* c) {
    matrix_gemm<Row, Column, Depth>(
        view<Local>(a, packed<Depth, Row>(Int<depth>{}, Int<rows>{})),
        view<Local>(b, packed<Depth, Column>(Int<depth>{}, Int<Columns>{})),
        view<Local>(c, packed<Row, Column>(Int<rows>{}, Int<Columns>{})));
  }

  template <class Term>
  static void list(Term term) {
    for (int i = 0; i < c_size; ++i) {
      for (int k = 0; k < depth; ++k) term(i, k * rows + i / Columns, k * Columns + i % Columns);
    }
  }
};

template <class Shape, class T, class Sum>
struct InRegisters {
  struct Arguments {
    const T* a;
    const T* b;
    Sum* c;
  };
  static constexpr int threads = 1;
  static constexpr int min_blocks = 1;

  HEDDLE_DEVICE static void run(const Arguments& from) {
    T a[Shape::a_size], b[Shape::b_size];
    Sum c[Shape::c_size];
    for (int i = 0; i < Shape::a_size; ++i) a[i] = from.a[i];
    for (int i = 0; i < Shape::b_size; ++i) b[i] = from.b[i];
    for (int i = 0; i < Shape::c_size; ++i) c[i] = from.c[i];
    Shape::multiply(&a[0], &b[0], &c[0]);
    for (int i = 0; i < Shape::c_size; ++i) from.c[i] = c[i];
  }
};

namespace {

template <class Shape, class Scalar, int Lanes>
void check() {
  using T = Choose<Lanes == 1, Scalar, Vec<Scalar, Lanes>>;
  using Sum = Choose<Same<Scalar, i8>, int, float>;
  test::Random random("dlops");
  const auto draw = [&](i64) { return random.between(-128, 127); };
  const std::vector<float> a = test::tabulate(Shape::a_size * Lanes, draw);
  const std::vector<float> b = test::tabulate(Shape::b_size * Lanes, draw);
  std::vector<float> c = test::tabulate(Shape::c_size, draw);
  const test::DeviceArray<Scalar> on_a(a), on_b(b);
  const test::DeviceArray<Sum> on_c(c);
  arch::launch<InRegisters<Shape, T, Sum>>({.blocks = 1, .threads = 1},
                                           {reinterpret_cast<const T*>(on_a.data()),
                                            reinterpret_cast<const T*>(on_b.data()), on_c.data()},
                                           nullptr);
  Shape::list([&](int in_c, int in_a, int in_b) {
    for (int i = 0; i < Lanes; ++i) c[in_c] += a[in_a * Lanes + i] * b[in_b * Lanes + i];
  });
  EXPECT_EQ(on_c.read(), c) << Lanes << " of " << bits_of<Scalar> << " bits";
}

template <class Shape>
void check_every_element_type() {
  check<Shape, float, 1>();
  check<Shape, f16, 2>();
  check<Shape, f16, 4>();
  check<Shape, f16, 8>();
  check<Shape, i8, 4>();
  check<Shape, i8, 8>();
  check<Shape, i8, 16>();
}

TEST(DlopsGemm, EvenPatchesAtAnOrigin) { check_every_element_type<Patches<2, 4, 1>>(); }

TEST(DlopsGemm, OddPatches) {
  check_every_element_type<Patches<3, 2, 0>>();
  check<Patches<2, 1, 1>, f16, 2>();
}

TEST(DlopsGemm, PlainMatrices) {
  check<Matrices<8>, float, 1>();
  check<Matrices<4>, i8, 4>();
  check<Matrices<3>, f16, 4>();
}

}  // namespace
}  // namespace heddle::dlops
