#include "heddle/picture.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "heddle/arch/error.hpp"
#include "support/random.hpp"

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct H;
struct W;
struct Place;
struct Tap;
template <class>
struct Of;

TEST(Picture, ShowsOffsetsAndPadding) {
  const auto taps = packed<W>(3) | pad<W>(1, 0) | window<W, Place, Tap>(2);
  EXPECT_EQ(picture(taps).text(),
            "Offsets of [Place = 3, Tap = 2]\n"
            "   Tap  0 1\n"
            " Place\n"
            "     0  . 0\n"
            "     1  0 1\n"
            "     2  1 2\n"
            "A dot lies outside the tensor, and reads as zero.\n");
}

TEST(Picture, TakesViewsAndAnyOrderOfNames) {
  const auto image = view(static_cast<const float*>(nullptr), packed<H, Of<W>>(2_c, 3_c));
  EXPECT_EQ((picture<Of<W>, H>(image).panels[0].rows[2][1].text), "5");
  struct Inner;
  EXPECT_EQ(picture(packed<Inner>(2)).text(), "Offsets of [Inner = 2]\n Inner  0 1\n        0 1\n");
}

TEST(Picture, OfAnyRankAndSize) {
  EXPECT_EQ(picture(packed<W>(5) | fix<W>(3)).panels[0].rows[0][0].text, "3");
  const Picture empty = picture(packed<H, W>(4, 0));
  EXPECT_THAT(empty.text(), HasSubstr("no elements"));
  EXPECT_THAT(empty.svg(), HasSubstr("no elements"));

  const i64 long_side = i64{1} << 31;
  const Picture::Panel corner = picture(packed<H, W>(long_side, long_side), {2, 3}).panels[0];
  EXPECT_EQ(corner.rows[1][2].text, "2147483650");
  EXPECT_THAT(corner.notes, ElementsAre("These are the first 2 x 3 of 2147483648 x 2147483648."));
  EXPECT_THROW(picture(packed<W>(5), {0, 3}), Error);
  EXPECT_THROW(picture(packed<W>(5), {3, 1025}), Error);
}

TEST(Picture, HasEveryOffsetOfRandomDescriptorsAndFitsAnyWidth) {
  test::Random random("pictures");
  const auto from = [&](int low, int high) { return static_cast<int>(random.between(low, high)); };
  for (int round = 0; round < 50; ++round) {
    const int places = from(1, 4), rows = from(1, 4), columns = from(1, 40), width = from(30, 90);
    const auto lengths = at<Place, H, W>(places, rows, columns);
    const auto layout = strided(lengths, at<Place, H, W>(from(-99, 99), from(-9, 9), from(-2, 2)));
    const Picture drawn = picture(layout);
    for (int y = 0; y < places * rows; ++y) {
      for (int x = 0; x < columns; ++x)
        ASSERT_EQ(std::stol(drawn.panels[0].rows.at(y).at(x).text),
                  layout.offset(at<Place, H, W>(y / rows, y % rows, x)));
    }
    std::istringstream lines(drawn.text(false, width));
    std::string line;
    for (std::getline(lines, line); std::getline(lines, line);) ASSERT_LE(line.size(), width);
  }
}

TEST(Picture, IsColouredOnlyOnRequestAndKeepsTextAsText) {
  Picture drawn = picture(packed<W>(2));
  EXPECT_THAT(drawn.text(), Not(HasSubstr("\033")));
  EXPECT_THAT(drawn.text(true), HasSubstr("\033[38;5;16;48;5;217m 0\033[0m"));
  drawn.title = "<a>&\a";
  EXPECT_THAT(drawn.svg(), HasSubstr(">&#60;a&#62;&#38; </text>"));
}

}  // namespace
}  // namespace heddle
