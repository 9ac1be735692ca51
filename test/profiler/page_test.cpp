#include "page/page.hpp"

#include <cmath>
#include <regex>

#include "progress.hpp"
#include "support/helpers.hpp"
#include "support/random.hpp"

namespace heddle::profiler {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

Result timed(double time_us, std::optional<double> baseline_us, Work work = {"f16", 4e8, 2e6}) {
  return {
      .problem = "gemm",
      .target = parse_target("sm_90a"),
      .verdict = reference::Verdict{},
      .timing = Timing{time_us, std::move(work), true, 1.0, baseline_us, tuner::Limits{800, 3}}};
}

std::vector<double> numbers_after(const std::string& page, const std::string& prefix) {
  std::vector<double> numbers;
  for (auto at = page.find(prefix); at != std::string::npos; at = page.find(prefix, at + 1))
    numbers.push_back(std::stod(page.substr(at + prefix.size(), 16)));
  return numbers;
}

TEST(Page, HasEachCasesFiguresAndTheirMean) {
  EXPECT_THAT(page_of({.results = {timed(2, 16), timed(4, 2)}}),
              AllOf(HasSubstr("<td>2.00</td><td>200.0</td><td>1.00</td><td>50%</td><td>16.00</td>"
                              "<td><b>8.00x</b></td>"),
                    HasSubstr("<b>2.00x</b>the baseline's speed"),
                    HasSubstr("<b>0.50x</b>at worst<small><a href='#case2'>"),
                    HasSubstr("<i class='' style='left:25.0%;width:75.0%'>"),
                    HasSubstr("<i class='bad' style='left:0.0%;width:25.0%'>"),
                    HasSubstr("3.0 TB/s; 800 TFLOP/s in f16.")));
}

TEST(Page, ACaseAtBothLimitsLiesOnTheRoofsCorner) {
  const std::string page = page_of({.results = {timed(1, {}, {"f16", 800e6, 3e6})}});
  std::smatch dot;
  ASSERT_TRUE(std::regex_search(page, dot, std::regex("cx='([0-9.]+)' cy='([0-9.]+)'")));
  EXPECT_THAT(page, HasSubstr("class='roof' d='M" + dot.str(1) + " " + dot.str(2) + "L"));
  EXPECT_THAT(page, Not(ContainsRegex("speed-up|ring is")));
}

TEST(Page, ShowsFaultsAsTextAndNoTimeThatWasNotMeasured) {
  const Result wrong{
      .problem = "<b>&", .target = {}, .verdict = reference::Verdict{"<i>", INFINITY}};
  const std::string page = page_of({.results = {wrong}, .failures = {"<u>"}, .planned = 5});
  EXPECT_THAT(page,
              AllOf(HasSubstr("<code>&#60;b&#62;&#38;</code>: &#60;i&#62;"),
                    HasSubstr("<li>&#60;u&#62;</li>"), HasSubstr("WRONG"),
                    HasSubstr("0 of 1 problems correct; 1 could not run; stopped with 3 left"),
                    Not(ContainsRegex("<svg|micro|floor|>inf<"))));
}

TEST(Page, EveryDotOfRandomRunsLiesWithinItsFrame) {
  test::Random random("pages");
  const auto about = [&](int low, int high) { return std::pow(1.5, random.between(low, high)); };
  for (int round = 0; round < 30; ++round) {
    profiler::Run run;
    for (i64 left = round == 0 ? 300 : random.between(1, 4); left > 0; --left) {
      const Work work{std::to_string(left % 12), left % 3 == 2 ? 0 : about(0, 80), about(0, 60)};
      run.results.push_back(timed(about(0, 30), about(0, 30), work));
      Timing& timing = run.results.back().timing.value();  // NOLINT(*-optional-access)
      if (random.between(0, 2) == 0) timing.baseline_us.reset();
      if (random.between(0, 2) == 0) timing.limits.reset();
    }
    const std::string page = page_of(run);
    EXPECT_THAT(page, Not(ContainsRegex("[^a-z](nan|inf)[^a-z]")));
    EXPECT_GE(numbers_after(page, " cx='").size(), run.results.size());
    EXPECT_THAT(numbers_after(page, " cx='"), Each(AllOf(testing::Gt(58), testing::Lt(580))));
    EXPECT_THAT(numbers_after(page, " cy='"), Each(AllOf(testing::Gt(10), testing::Lt(356))));
  }
}

TEST(Progress, ReckonsTheTimeLeftOnceThereIsSomethingToGoBy) {
  EXPECT_EQ(progress_line("ran", 0, 40, 9), "ran 0/40");
  EXPECT_EQ(progress_line("ran", 1, 40, 0.2), "ran 1/40");
  EXPECT_EQ(progress_line("ran", 10, 40, 5), "ran 10/40, about 15 s left");
  EXPECT_EQ(progress_line("ran", 10, 40, 100), "ran 10/40, about 5 min left");
  EXPECT_EQ(progress_line("ran", 10, 40, 3000), "ran 10/40, about 2.5 h left");
}

}  // namespace
}  // namespace heddle::profiler
