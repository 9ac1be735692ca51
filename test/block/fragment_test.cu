// Targets: sm_80 sm_90a gfx942 gfx1100 gfx1201
#include <gtest/gtest.h>

#include "heddle/arch/launch.hpp"
#include "heddle/block/atom_choice.hpp"
#include "heddle/block/fragment.hpp"
#include "support/device_array.hpp"
#include "support/random.hpp"

namespace heddle {

/// Replaces each element of a matrix by the sum of its row.
template <class Atom>
struct RowSums {
  static constexpr int waves = 4, rows = 2 * waves * Atom::m, columns = 2 * Atom::n;
  static constexpr int threads = waves * wave_size, min_blocks = 1;
  struct Arguments {
    float* data;
  };

  HEDDLE_DEVICE static void run(const Arguments& arguments) {
    using dim::M, dim::N;
    const auto matrix = view(arguments.data, packed<M, N>(Int<rows>{}, Int<columns>{}));
    const int wave = wave_index();
    Fragment<float, Atom, rows, columns, waves, 1>{}
        .template map<float>(wave, [&](float, int m, int n) { return matrix[at<M, N>(m, n)]; })
        .reduce_rows([](float x, float y) { return x + y; })
        .for_each(wave, [&](float sum, int m, int n) { matrix.set(at<M, N>(m, n), sum); });
  }
};

namespace {

template <class Atom>
void expect_row_sums() {
  using Kernel = RowSums<Atom>;
  constexpr int count = Kernel::rows * Kernel::columns;
  test::Random random("row sums");
  const auto values = test::tabulate(count, [&](i64) { return random.between(-999, 999); });
  std::vector<float> sums(Kernel::rows);
  for (int i = 0; i < count; ++i) sums[i / Kernel::columns] += values[i];

  const test::DeviceArray<float> matrix(values);
  arch::launch<Kernel>({.threads = Kernel::threads}, {matrix.data()}, nullptr);
  EXPECT_EQ(matrix.read(), test::tabulate(count, [&](i64 i) { return sums[i / Kernel::columns]; }));
}

constexpr int side = describe(build_target).matrix_atom == AtomKind::mfma ? 32 : 16;
constexpr AtomRequest stacked{
    .side = side, .a_k_major = false, .b_k_major = false, .wave_tile = {32, 64}};
constexpr AtomRequest dlops_across{.kind = AtomKind::dlops, .a_k_major = false};

TEST(Fragment, ReducesRowsOfTheBestAtom) { expect_row_sums<AtomFor<f16>>(); }
TEST(Fragment, ReducesRowsOfStackedAtoms) { expect_row_sums<AtomFor<f16, stacked>>(); }
TEST(Fragment, ReducesRowsOfTheDlopsAtom) { expect_row_sums<AtomFor<float, dlops_across>>(); }

}  // namespace
}  // namespace heddle
