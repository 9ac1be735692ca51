// Targets: sm_90a gfx942
// The permuting device op.
#include "heddle/op/permute.hpp"

#include <gmock/gmock.h>

#include "support/device_array.hpp"

namespace heddle::test {

struct Row;
struct Column;

namespace {

/// An odd number of rows takes the op's second kernel.
TEST(PermuteOp, TransposesScalesAndConverts) {
  constexpr int columns = 136;
  for (const int rows : {72, 37}) {
    const DeviceArray<f16> from(tabulate(rows * columns, [](i64 i) { return i % 2000; }));
    const DeviceArray<float> to(repeated(rows * columns, -1));
    const auto source = view(from.data(), packed<Row, Column>(rows, columns));
    make_permute(source, view(to.data(), packed<Column, Row>(columns, rows)), 0.5).run();
    EXPECT_EQ(to.read(), tabulate(rows * columns, [&](i64 i) {
                return static_cast<double>((i % rows * columns + i / rows) % 2000) / 2;
              }));
    EXPECT_THAT(
        make_permute(source, view(to.data(), packed<Column, Row>(rows, columns)), 1).unsupported(),
        testing::HasSubstr("differ in a length"));
  }
}

}  // namespace
}  // namespace heddle::test
