#include <sstream>

#include "baseline/blas.hpp"
#include "command_line.hpp"
#include "support/helpers.hpp"
#include "system/files.hpp"

namespace heddle::profiler {
namespace {

using test::raises;

Command parse(const std::string& line) {
  std::istringstream words(line);
  return parse_command({std::istream_iterator<std::string>(words), {}});
}

GemmProblem shape(const std::string& options) {
  return shape_of(parse("gemm " + options).jobs[0].gemm);
}

Command parse_suite(const std::string& text, const std::string& option = "--explain") {
  const ScratchFolder folder;
  folder.write("suite.txt", text);
  return parse_command({"suite", folder.path_of("suite.txt"), option});
}

TEST(CommandLine, EveryOptionSurvivesInTheProblemsName) {
  for (const std::string line :
       {"gemm --m 1 --n 2 --k 3 --dtype bf16 --out-dtype f32 --layout tn --batch 4 --lda 5 --ldb 6 "
        "--ldc 7 --offset 1 --alpha -0.5 --beta 2 --bias --row-bias --activation gelu_tanh "
        "--residual --f16-sums --flush-subnormals --tile 128x64x32 --atom mma --choice x",
        "gemm --group-m 0,10,7 --n 2 --k 3 --dtype f16",
        "gemm --m 1 --n 2 --group-k 4 --dtype f32"}) {
    EXPECT_EQ(to_string(parse(line).jobs[0].gemm), line);
  }
}

TEST(CommandLine, SettingsStandBeforeOrAfterTheCommand) {
  for (const char* line :
       {"--json --target emu:gfx942 gemm --m 1", "gemm --json --m 1 --target=emu:gfx942"}) {
    const Settings settings = parse(line).jobs[0].settings;
    EXPECT_TRUE(settings.json);
    EXPECT_EQ(settings.target, "emu:gfx942");
  }
}

TEST(CommandLine, LayoutsAndPitchesBecomeStrides) {
  const GemmProblem nt = shape("--m 2 --n 3 --k 5 --ldc 9");
  EXPECT_THAT(std::span(nt.a.strides).first(2), testing::ElementsAre(5, 1));
  EXPECT_THAT(std::span(nt.b.strides).first(2), testing::ElementsAre(1, 5));
  EXPECT_THAT(std::span(nt.c.strides).first(2), testing::ElementsAre(9, 1));
  const GemmProblem tn = shape("--m 2 --n 3 --k 5 --layout tn --lda 4 --batch 7");
  EXPECT_THAT(std::span(tn.a.strides).first(3), testing::ElementsAre(20, 1, 4));
  EXPECT_THAT(std::span(tn.b.strides).first(3), testing::ElementsAre(15, 3, 1));
  const GemmProblem strided =
      shape("--m 2 --n 3 --k 5 --batch 7 --stride-a 0 --stride-b 16 --stride-c 9");
  EXPECT_THAT((std::array{strided.a.strides[0], strided.b.strides[0], strided.c.strides[0]}),
              testing::ElementsAre(0, 16, 9));
}

TEST(CommandLine, BadRequestsNameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"--n 2 --k 2", "--m is required"},
      {"--m -1", "--m: '-1' is not a whole number"},
      {"--m 1.5", "'1.5'"},
      {"--m 99999999999999999999", "whole number"},
      {"--m 1 --m 2", "--m"},
      {"--m 9999999999 --n 9999999999 --k 1", "too large"},
      {"--m 2 --n 2 --k 8 --lda 7", "--lda 7 is less than the length of a row, 8"},
      {"--m 2 --group-m 1,1", "in place of --m"},
      {"--group-m 1,1 --n 1 --k 1 --batch 2", "exclude each other"},
      {"--group-m 1,,2", "a list of sizes"},
      {"--dtype e3m4", "use one of: f16 bf16 f32"},
      {"--m 1 --n 1 --k 4 --act-order", "need --dtype w4a16"},
      {"--layout nx", "nn nt tn tt"},
      {"--alpha nan", "finite"},
      {"--tile 64x64", "128x64x32"},
      {"--target sm_1", "sm_90a"},
      {"--csv --json", "a value is missing"},
      {"--colour", "--colour"}};
  for (const auto& bad : cases) EXPECT_THAT([&] { shape(bad.first); }, raises(bad.second));
}

TEST(ConvLine, GivesTheTensorsAndReadsBackAsItIsPrinted) {
  const std::string line =
      "conv --input 2,8,9,7 --filter 6,3,2 --pad 1,0 --pad-after 2 --stride 2 --groups 2 "
      "--layout nhwc --dtype bf16 --pass dgrad --bias";
  const ConvRequest request = parse(line).jobs[0].conv.value_or(ConvRequest{});
  EXPECT_EQ(to_string(request), line);
  const ConvProblem problem = shape_of(request);
  EXPECT_EQ(heddle::to_string(problem.w), "bf16 [6, 4, 3, 2]");
  EXPECT_EQ(heddle::to_string(problem.y), "bf16 [2, 6, 5, 4]");
  EXPECT_EQ(problem.y.strides[1], 1);
  EXPECT_EQ(problem.options.bias.extents[0], 8);
  const auto shaping = [](const std::string& words) {
    return [=] {
      shape_of(parse("conv --input 1,6,5,5 " + words).jobs[0].conv.value_or(ConvRequest{}));
    };
  };
  EXPECT_THAT(shaping("--filter 4,3"), raises("--filter is K and as many"));
  EXPECT_THAT(shaping("--filter 4,3,3 --pad 1,1,1"), raises("--pad has 3 values for 2 axes"));
  EXPECT_THAT(shaping("--filter 4,3,3 --layout nchw4"), raises("multiples of 4, not 6"));
  EXPECT_THAT(shaping("--filter 4,3,3 --pass back"), raises("fwd, dgrad or wgrad"));
}

TEST(Suite, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"gemm --m 10 --n 2 --k 3", "\xEF\xBB\xBFgemm --m 10 --n 2 --k 3\r\n",
        "# it's a title\n\n \t\r\n\tgemm\t--m\t10  --n 2 --k 3 # why\n\n",
        "gemm --k=3 --m=010 --n \"2\"\n", "# a\rgemm\u00A0--m 10 --n 2 --k 3\r"}) {
    const Command command = parse_suite(text);
    ASSERT_EQ(command.jobs.size(), 1U) << text;
    EXPECT_EQ(to_string(command.jobs[0].gemm), "gemm --m 10 --n 2 --k 3 --dtype f16");
  }
}

TEST(Suite, ALinesSettingsAreItsOwn) {
  const Command command =
      parse_suite("gemm --m 1 --json --target emu:sm_80\ngemm --n 1", "--target=emu:sm_75");
  EXPECT_TRUE(command.jobs[0].settings.json);
  EXPECT_EQ(command.jobs[0].settings.target, "emu:sm_80");
  EXPECT_FALSE(command.jobs[1].settings.json);
  EXPECT_EQ(command.jobs[1].settings.target, "emu:sm_75");
  EXPECT_EQ(command.jobs[1].gemm.m, std::nullopt);
}

TEST(Suite, ErrorsNameTheFileAndLine) {
  EXPECT_THAT([] { parse_suite("# a\ngemm --m 1\ngemm --m x\n"); },
              raises("suite.txt:3: --m: 'x'"));
  EXPECT_THAT([] { parse_suite("suite other.txt"); }, raises("suite.txt:1: "));
  EXPECT_THAT([] { parse_suite("--json"); }, raises("names no operation"));
  EXPECT_THAT([] { parse_suite("# nothing\n"); }, raises("holds no problem"));
  EXPECT_THAT([] { parse("suite missing.txt"); }, raises("cannot read missing.txt"));
}

auto is_stored(bool transposed, int rows, int columns, int pitch, int batch_stride,
               unsigned aligned) {
  return testing::FieldsAre(DataType::f16, transposed, rows, columns, pitch, batch_stride, aligned);
}

TEST(Baseline, IsToldOfColumnMajorMatricesAndTheirTrueAlignment) {
  const reference::Products batched(shape("--m 2 --n 3 --k 5 --lda 8 --batch 4"), {});
  const BlasCall call = blas_call(batched, std::vector{batched[0]});
  EXPECT_EQ(call.batch, 4);
  EXPECT_THAT(call.a, is_stored(false, 5, 2, 8, 16, 32));
  EXPECT_THAT(call.b, is_stored(true, 5, 3, 5, 15, 2));
  EXPECT_THAT(call.c, is_stored(false, 3, 2, 3, 6, 4));

  // With K = 1 both strides of b are 1, and only one reading has a valid pitch.
  const reference::Products thin(shape("--m 2 --n 3 --k 1 --offset 4"), {});
  EXPECT_THAT(blas_call(thin, std::vector{thin[0]}).b, is_stored(true, 1, 3, 1, 0, 8));
}

}  // namespace
}  // namespace heddle::profiler
