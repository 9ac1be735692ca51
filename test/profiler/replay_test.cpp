#include <fmt/core.h>

#include <random>
#include <sstream>

#include "command_line.hpp"
#include "replay/workload.hpp"
#include "report.hpp"
#include "support/helpers.hpp"
#include "system/files.hpp"
#include "text_lines.hpp"

namespace heddle::profiler {
namespace {

using test::raises;
using testing::ElementsAre;
using testing::HasSubstr;

replay::Workload read(const std::string& text, bool fp8_is_fnuz = false) {
  replay::Workload workload(fp8_is_fnuz);
  std::istringstream stream(text);
  workload.read(stream, "log");
  return workload;
}

std::string listed(const std::string& text, bool fp8_is_fnuz = false) {
  std::string list;
  for (const SuiteLine& line : read(text, fp8_is_fnuz).suite())
    list += (list.empty() ? "" : "\n") + line.text;
  return list;
}

/// A trace line for A [48, 16] and B [16, 8] after their transposes.
std::string trace(const std::string& compute, const std::string& type = "R_16F",
                  const std::string& beta = "0", const std::string& out = "R_16F") {
  return fmt::format(
      "[2026-03-04 10:11:12][cublasLt][7][Trace][cublasLtMatmul] A=0X100 Adesc=[type={0} rows=16 "
      "cols=48 ld=16] B=0X200 Bdesc=[type={0} rows=16 cols=8 ld=32] C=0X300 Cdesc=[type={1} "
      "rows=48 "
      "cols=8 ld=48] D=0X300 Ddesc=[type={1} rows=48 cols=8 ld=48] computeDesc=[scaleType=R_32F "
      "transa=OP_T {2}] algo=[algoId=5 tile=MATMUL_TILE_64x8] workSpace=0X0 "
      "workSpaceSizeInBytes=0 beta={3} outOfPlace=0 stream=0X0",
      type, out, compute, beta);
}

std::string batched_trace(const std::string& of_a, const std::string& of_b) {
  return fmt::format(
      "[2026-03-04 10:11:12][cublasLt][7][Trace][cublasLtTSTMatmul] Adesc=[type=R_16BF rows=6 "
      "cols=4 ld=6 batchCount=3{}] Bdesc=[type=R_16BF rows=4 cols=5 ld=4 batchCount=3{}] "
      "Ddesc=[type=R_16BF rows=6 cols=5 ld=6 batchCount=3 stridedBatchOffset=30] "
      "computeDesc=[computeType=COMPUTE_32F] beta=0",
      of_a, of_b);
}

using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_lists(const Cases& cases) {
  for (const auto& [line, list] : cases)
    EXPECT_EQ(listed(line), list) << line << testing::PrintToString(read(line).remarks());
}

TEST(Replay, ReadsCkProfiler) {
  expect_lists(
      {{"ckProfiler gemm 1 1 1 2 0 1 96 64 32 -1 -1 -1", "gemm --m 96 --n 64 --k 32 --dtype f16"},
       {"ckProfiler gemm 3 2 0 1 0 5 96 64 32 100 64 80 2 20",
        "gemm --m 96 --n 64 --k 32 --dtype i8 --out-dtype i8 --layout tn --lda 100 --ldc 80"},
       {"ckProfiler gemm_universal 7 1 0 2 0 1 16 64 32 -1 -1 -1 4 5 50 256 --instance 3",
        "gemm --m 16 --n 64 --k 32 --dtype e4m3"},
       {"ckProfiler gemm_splitk 1 0 1 2 0 1 16 64 32 -1 -1 72 4",
        "gemm --m 16 --n 64 --k 32 --dtype f16 --layout nn --ldc 72"},
       {"ckProfiler batched_gemm 2 3 0 2 0 1 8 6 4 -1 -1 -1 32 -1 48 5",
        "gemm --m 8 --n 6 --k 4 --dtype bf16 --layout tt --batch 5"},
       {"ckProfiler grouped_conv_fwd 1 1 0 0 2 0 1 2 4 8 6 5 3 1 28 20 2 1 1 2 1 0 0 0",
        "conv --input 8,20,28,20 --filter 24,3,1 --pad 1,0 --pad-after 0,0 --stride 2,1 "
        "--dilation 1,2 --groups 4 --layout nhwc --dtype f16"},
       {"ckProfiler grouped_conv_fwd 0 3 0 2 0 1 1 1 2 6 5 3 28 1 1 1 1",
        "conv --input 2,5,28 --filter 6,3 --pad 1 --layout nchw --dtype f32"},
       {"ckProfiler grouped_conv_bwd_data 1 1 0 2 0 1 1 1 2 6 5 3 28 2 1 0 0",
        "conv --input 2,5,28 --filter 6,3 --stride 2 --layout nhwc --dtype f16 --pass dgrad"},
       {"ckProfiler grouped_conv_bwd_weight 2 2 0 2 0 1 1 1 2 6 5 3 28 1 1 0 0 -1",
        "conv --input 2,5,28 --filter 6,3 --layout nhwc --dtype bf16 --out-dtype f32 --pass "
        "wgrad"}});
  EXPECT_EQ(listed("ckProfiler gemm_universal 7 1 0 2 0 1 16 64 32 -1 -1 -1 1", true),
            "gemm --m 16 --n 64 --k 32 --dtype e4m3fnuz");
}

TEST(Replay, ReadsCutlassProfiler) {
  expect_lists(
      {{"cutlass_profiler --operation=Gemm --m=8:24:16 --n=3,5 --k=2 --A=f16:column --B=f16:column "
        "--C=f32:column --batch-count=4 --cta_m=64,128",
        "gemm --m 3 --n 8 --k 2 --dtype f16 --out-dtype f32 --layout nn --batch 4\n"
        "gemm --m 5 --n 8 --k 2 --dtype f16 --out-dtype f32 --layout nn --batch 4\n"
        "gemm --m 3 --n 24 --k 2 --dtype f16 --out-dtype f32 --layout nn --batch 4\n"
        "gemm --m 5 --n 24 --k 2 --dtype f16 --out-dtype f32 --layout nn --batch 4"},
       {"cutlass_profiler --m=8 --A=tf32:t --B=tf32:n --C=f32:row --alpha=-1 --beta=0.5",
        "gemm --m 8 --n 1024 --k 1024 --dtype tf32 --alpha -1 --beta 0.5"},
       {"cutlass_profiler --A=fe4m3:row --B=fe5m2:col --C=void --D=f16:row --m=1 --n=2 --k=3",
        "gemm --m 1 --n 2 --k 3 --dtype e4m3 --b-dtype e5m2 --out-dtype f16"},
       {"cutlass_profiler --kernels=cutlass_tensorop_d884gemm_*_tn_align1 --m=1 --n=2 --k=3",
        "gemm --m 2 --n 1 --k 3 --dtype f64"},
       {"cutlass_profiler --kernels=cutlass_simt_sdgrad_optimized_128x128_8x2_nhwc",
        "conv --input 1,64,16,16 --filter 64,3,3 --pad 1,1 --layout nhwc --dtype f32 --pass dgrad"},
       {"cutlass_profiler --kernels=cutlass_simt_sgemm_*_nt_align1 --m=1 --n=2 --k=3",
        "gemm --m 2 --n 1 --k 3 --dtype f32 --layout tn"},
       {"cutlass_profiler --operation=Conv2d --conv_kind=wgrad --Activation=bf16:nhwc --n=8 --h=14 "
        "--w=10 --c=32 --r=1 --s=1 --p=16 --q=6 --stride_w=2",
        "conv --input 8,32,14,10 --filter 64,1,1 --pad 1,1 --stride 1,2 --layout nhwc --dtype bf16 "
        "--pass wgrad"}});
}

TEST(Replay, ReadsTheRocmBenches) {
  expect_lists(
      {{"hipblaslt-bench --api_method c -m 40 -n 3 -k 16 --lda 16 --ldb 24 --ldc 40 --ldd 40  "
        "--stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --beta -1.000000 "
        "--transA T --transB N --batch_count 1  --bias_vector --bias_source d --a_type bf16_r "
        "--b_type bf16_r --c_type bf16_r --d_type bf16_r --scale_type f32_r --bias_type bf16_r "
        "--compute_type f32_r --activation_type gelu --cold_iters 0 --iters 0",
        "gemm --m 3 --n 40 --k 16 --dtype bf16 --lda 24 --beta -1 --bias --activation gelu_tanh"},
       {"hipblaslt-bench -m 40 -n 3 -k 16 --transA T --a_type f8_r --b_type bf8_r --scaleA 2",
        "gemm --m 3 --n 40 --k 16 --dtype e5m2 --b-dtype e4m3 --out-dtype f16 --scale"},
       {"hipblaslt-bench -r f32_r --compute_type xf32_r --batch_count 2 -v --any_stride",
        "gemm --m 128 --n 128 --k 128 --dtype tf32 --layout nn --batch 2"},
       {"rocblas-bench -f gemm -r s --transposeB T -m 300 -n 20 -k 10 --lda 304 --beta 1",
        "gemm --m 20 --n 300 --k 10 --dtype f32 --layout tn --lda 128 --ldb 304 --beta 1"},
       {"rocblas-bench -f gemm_ex -r h",
        "gemm --m 128 --n 128 --k 128 --dtype f16 --layout nn --f16-sums"},
       {"rocblas-bench -f gemm_strided_batched_ex --transposeA T -m 12 -n 3 -k 6 --alpha 0.125 "
        "--a_type f16_r --lda 6 --stride_a 72 --b_type f16_r --ldb 6 --stride_b 18 --c_type f16_r "
        "--ldc 12 --stride_c 36 --d_type f16_r --ldd 12 --stride_d 1 --batch_count 7 "
        "--compute_type f32_r --algo 0 --solution_index -9 --flags 0",
        "gemm --m 3 --n 12 --k 6 --dtype f16 --batch 7 --alpha 0.125"}});
}

TEST(Replay, ReadsMiopenDriver) {
  const std::string narrow =
      "conv --input 2,8,10,20 --filter 4,1,5 --pad 0,2 --layout nchw --dtype bf16";
  expect_lists(
      {{"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 8 -c 64 -H 56 -W "
        "28 "
        "-k 32 -y 3 -x 1 -p 1 -q 0 -u 2 -v 1 -l 1 -j 3 --in_layout NHWC --fil_layout NHWC "
        "--out_layout NHWC -m conv -g 4 -F 1 -t 1",
        "conv --input 8,64,56,28 --filter 32,3,1 --pad 1,0 --stride 2,1 --dilation 1,3 --groups 4 "
        "--layout nhwc --dtype f16"},
       {"MIOpenDriver convbfp16 -n 2 -c 8 -H 10 -W 20 -k 4 -y 1 -x 5 -z same",
        narrow + "\n" + narrow + " --pass dgrad\n" + narrow + " --pass wgrad"},
       {"MIOpenDriver conv -_ 3 -! 6 -@ 2 -$ 1 -# 2 -F 4",
        "conv --input 100,3,6,32,32 --filter 32,2,3,3 --pad 1,0,0 --stride 2,1,1 --layout nchw "
        "--dtype f32 --pass wgrad"},
       {"MIOpenDriver conv -n 1 -c 8 -k 6 -H 5 -W 5 -u 2 -v 2 -p 1 -Y 1 -g 2 -m trans -F 1",
        "conv --input 1,6,10,11 --filter 8,3,3 --pad 1,0 --stride 2,2 --groups 2 --layout nchw "
        "--dtype f32 --pass dgrad"},
       {"MIOpen: Command [LogCmdConvolution] MIOpenDriver.exe conv -n 1 -c 8 -k 3 -g 2 -m trans -F "
        "2",
        "conv --input 1,6,34,34 --filter 8,3,3 --groups 2 --layout nchw --dtype f32"}});
}

TEST(Replay, ReadsTracesOfCublasLt) {
  const std::string sizes = "gemm --m 8 --n 48 --k 16 --dtype ", f32 = "computeType=COMPUTE_32F";
  expect_lists(
      {{trace(f32 + " epilogue=EPILOGUE_GELU_BIAS biasPointer=0x400", "R_16F", "1"),
        sizes + "f16 --lda 32 --beta 1 --bias --activation gelu_tanh"},
       {trace(f32 + "_FAST_TF32", "R_32F", "0", "R_32F"), sizes + "tf32 --lda 32"},
       {trace("computeType=COMPUTE_16F"), sizes + "f16 --lda 32 --f16-sums"},
       {trace(f32 + " bScaleMode=OUTER_VEC_32F fastAccumulationFlag=1", "R_8F_E4M3"),
        sizes + "e4m3 --out-dtype f16 --lda 32 --row-scale --fast-fp8-sums"},
       {trace(f32 + " aScaleMode=BLK128x128_32F bScaleMode=VEC128_32F", "R_8F_E4M3", "0", "R_16BF"),
        sizes + "e4m3 --lda 32 --block-scales"},
       {batched_trace(" stridedBatchOffset=24", " stridedBatchOffset=20"),
        "gemm --m 5 --n 6 --k 4 --dtype bf16 --layout nn --batch 3"},
       {batched_trace("", " stridedBatchOffset=20"),
        "gemm --m 5 --n 6 --k 4 --dtype bf16 --layout nn --batch 3 --stride-b 0"},
       {"[t][cublasLt][7][Trace][cublasLtMatmul] Adesc=[type=R_64F rows=2 cols=3 ld=3 "
        "order=ORDER_ROW] Bdesc=[type=R_64F rows=3 cols=4 ld=3] Ddesc=[type=R_64F rows=2 cols=4 "
        "ld=4 "
        "order=ORDER_ROW] computeDesc=[computeType=COMPUTE_64F epilogue=EPILOGUE_BIAS] beta=0",
        "gemm --m 2 --n 4 --k 3 --dtype f64 --row-bias"}});
}

TEST(Replay, ReadsTunableOpFiles) {
  expect_lists(
      {{"Validator,PT_VERSION,2.10\nGemmAndBiasTunableOp_BFloat16_TN,tn_40_3_16_ld_16_24_40,"
        "Default,0.1",
        "gemm --m 3 --n 40 --k 16 --dtype bf16 --lda 24 --bias"},
       {"GemmStridedBatchedTunableOp_tf32_NT,nt_6_5_4_B_3",
        "gemm --m 5 --n 6 --k 4 --dtype tf32 --layout tn --batch 3"},
       {"ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_Half_TN,tn_6_5_4_ld_4_4_6_rw_1_bias_"
        "Half",
        "gemm --m 5 --n 6 --k 4 --dtype e5m2fnuz --b-dtype e4m3fnuz --out-dtype f16 --scale "
        "--row-scale --bias"}});
}

// BLAS's own definition: element (i, j) of op(X) is at i + j ld, or at j + i ld under a transpose.
TEST(Replay, AColumnMajorProblemKeepsEveryAddress) {
  std::mt19937 random(8);
  const auto draw = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  for (int round = 0; round < 50; ++round) {
    const int m = draw(2, 9), n = draw(2, 9), k = draw(2, 9), lda = draw(9, 12), ldb = draw(9, 12),
              ldc = draw(9, 12);
    const bool ta = draw(0, 1) == 1, tb = draw(0, 1) == 1;
    const std::string line = fmt::format(
        "hipblaslt-bench -m {} -n {} -k {} --lda {} --ldb {} --ldd {} --transA {} --transB {}", m,
        n, k, lda, ldb, ldc, ta ? 'T' : 'N', tb ? 'T' : 'N');
    const GemmProblem problem = shape_of(parse_line(read(line).suite().at(0), {}).gemm);
    const auto transposed = [](const Tensor& x) {
      return std::vector{x.extents[1], x.extents[0], x.strides[1], x.strides[0]};
    };
    EXPECT_THAT(transposed(problem.b), ElementsAre(m, k, ta ? lda : 1, ta ? 1 : lda)) << line;
    EXPECT_THAT(transposed(problem.a), ElementsAre(k, n, tb ? ldb : 1, tb ? 1 : ldb)) << line;
    EXPECT_THAT(transposed(problem.c), ElementsAre(m, n, 1, ldc)) << line;
  }
}

TEST(Replay, TakesLinesAsTheyArePasted) {
  for (const char* text :
       {"hipblaslt-bench -m 2 -n 3 -k 4",
        "\xEF\xBB\xBF\r\n\thipblaslt-bench\t-m\u00A02  -n 3 -k 4 \r\n\r\n",
        "root@box:~# sudo HIP_VISIBLE_DEVICES=1 ./hipblaslt-bench -m 2 -n 3 -k 4 2>&1 | tee x",
        "$ '/opt/my tools/hipblaslt-bench' -m \"2\" -n '3' --sizek=4 > out # ckProfiler gemm",
        "C:\\bin\\hipblaslt-bench.exe -m 2 -n 3 -k 4",
        "sh -c \"cd bin && ./hipblaslt-bench -m 2 -n 3 -k 4\"",
        "hipblaslt-bench \\\r\n  -m 2 -n \\ \r\n> 3 \\\r\n-k 4",
        "hipblaslt-bench -m 2\n  -n 3 -k 4\n-----",
        "it's step 1\r 50%|##\rhipblaslt-bench -m 2 -n 3 -k 4\n[0]:transA,transB\n",
        "x.log:\x1B[01;31m\x1B[Khipblaslt-bench\x1B[m\x1B[K -m 2 -n 3 -k 4",
        "x.csv:\"GemmTunableOp_Half_NN\";\tnn_2_3_4", "Run `hipblaslt-bench -m 2 -n 3 -k 4`."}) {
    EXPECT_EQ(listed(text), "gemm --m 3 --n 2 --k 4 --dtype f16 --layout nn") << text;
    EXPECT_THAT(read(text).remarks(), testing::IsEmpty()) << text;
  }
}

TEST(Replay, JoinsAWrappedTraceButNeverTwoCommands) {
  std::string wrapped = trace("computeType=COMPUTE_32F");
  const std::string list = listed(wrapped);
  for (const char* key : {" Bdesc=", " cols=", " transa="})
    wrapped.replace(wrapped.find(key), 1, "\n");
  EXPECT_EQ(listed(wrapped + "\nbeta=1"), list);
  EXPECT_EQ(read("hipblaslt-bench -m 1 \\\nhipblaslt-bench -m 2").suite().size(), 2U);
}

TEST(Replay, MergesRepeatsAcrossToolsAndListsThemAsASuite) {
  const ScratchFolder folder;
  folder.write("log",
               "ckProfiler gemm 1 1 0 0 0 0 3 2 4 4 4 2; hipblaslt-bench -m 1\n"
               "GemmTunableOp_Half_TN,tn_2_3_4\nhipblaslt-bench -m 2 -n 3 -k 4 --transA C\n");
  const std::string list = parse_command({"replay", folder.path_of("log"), "--list"}).text;
  EXPECT_EQ(list,
            "gemm --m 3 --n 2 --k 4 --dtype f16 --count 3\n"
            "gemm --m 128 --n 1 --k 128 --dtype f16 --layout nn\n");
  folder.write("suite", list);
  for (const auto& [name, file] : {std::pair("replay", "log"), {"suite", "suite"}}) {
    EXPECT_THAT(parse_command({name, folder.path_of(file)}).jobs,
                ElementsAre(testing::Field(&Job::count, 3), testing::Field(&Job::count, 1)));
  }
}

TEST(Replay, NamesWhatItCannotServe) {
  const std::string f32 = "computeType=COMPUTE_32F";
  const Cases cases = {
      {"ckProfiler gemm_reduce 1", "operation 'gemm_reduce'"},
      {"ckProfiler gemm 1 1 1 2 0 1 8 8 8", "has 9 arguments here, but takes 12 or 14"},
      {"ckProfiler gemm 1 1 1 2 0 1 $M 8 8 -1 -1 -1", "'$M' is not"},
      {"ckProfiler gemm 1 1 1 2 0 1 8 8 8 0 0 0", "less than the length of a row"},
      {"ckProfiler gemm_universal 4 1 0 2 0 1 8 8 8 -1 -1 -1 1", "type '4'"},
      {"ckProfiler grouped_conv_fwd 0 0 0 2 0 1 1 2 2 6 5 3 28 1 1 1 1", "groups outermost"},
      {"ckProfiler grouped_conv_fwd 0 2 0 2 0 1 1 2 2 6 5 3 28 1 1 1 1", "in the filter alone"},
      {"cutlass_profiler --m=1:1000000000000", "at most 10000 combinations"},
      {"cutlass_profiler --m=1:100 --n=1:101", "at most 10000 combinations"},
      {"cutlass_profiler --m=1:9:0", "not a range"},
      {"cutlass_profiler --m=rand:1:9:2", "random sizes"},
      {"cutlass_profiler --gemm_kind=sparse", "gemm_kind 'sparse'"},
      {"cutlass_profiler --A=cf32", "type 'cf32'"},
      {"cutlass_profiler --operation=conv2d --conv_mode=conv", "flipped"},
      {"cutlass_profiler --operation=conv2d --p=3", "--p and --q"},
      {"hipblaslt-bench --grouped_gemm -m 1 -m 2", "--grouped_gemm"},
      {"hipblaslt-bench -m 1 --sizem 2", "given twice"},
      {"hipblaslt-bench --tranzA T", "--tranzA is unknown"},
      {"hipblaslt-bench --beta 1 --c_type f32_r", "another type or layout than D"},
      {"hipblaslt-bench -m 4294967296 -n 4294967296", "too large"},
      {"rocblas-bench -f trsm", "function 'trsm'"},
      {"MIOpenDriver bnorm -n 1", "operation 'bnorm'"},
      {"MIOpenDriver conv -I NHWC", "different layouts"},
      {"# MIOpenDriver conv -n 1", "comment"},
      {trace(f32 + " epilogue=EPILOGUE_DGELU"), "EPILOGUE_DGELU"},
      {trace(f32 + " aScaleMode=VEC32_UE8M0", "R_8F_E4M3"), "VEC32_UE8M0"},
      {trace(f32, "C_32F"), "C_32F"},
      {trace(f32).substr(0, 200), "cut short"}};
  for (const auto& [line, reason] : cases) {
    const replay::Workload workload = read("noise\n" + line);
    EXPECT_THAT(workload.suite(), testing::IsEmpty()) << line;
    EXPECT_THAT(workload.remarks(),
                ElementsAre(AllOf(testing::StartsWith("log:2: not served: "), HasSubstr(reason))));
  }
}

TEST(Replay, NotesWhatItChanges) {
  const Cases cases = {
      {trace("computeType=COMPUTE_32F", "R_16F", "?"), "beta"},
      {trace("computeType=COMPUTE_32F novelty=1"), "novelty is unknown"},
      {"hipblaslt-bench --bias_vector --bias_type f32_r", "the bias is run as f16"},
      {"cutlass_profiler --m=1", "left open"},
      {"ckProfiler gemm_universal 1 1 0 2 0 1 8 9 8 -1 -1 -1 1", "exchange M and N"}};
  for (const auto& [line, note] : cases)
    EXPECT_THAT(read(line).remarks(),
                ElementsAre(AllOf(HasSubstr("log:1: note: "), HasSubstr(note))));
}

TEST(Replay, CountsLinesPastTheTenthWithOneReason) {
  std::string text;
  for (int line = 0; line < 25; ++line) text += "MIOpenDriver pool\x1B -n 1\n";
  const replay::Workload workload = read(text);
  EXPECT_EQ(workload.lines_not_served(), 25);
  ASSERT_EQ(workload.remarks().size(), 10U);
  EXPECT_THAT(workload.remarks().back(),
              testing::MatchesRegex(R"(log:10: .*'pool\?' \(and 15 more\))"));
}

TEST(Replay, RefusesAFileThatIsNotLinesOfText) {
  EXPECT_THAT([] { read("\n" + std::string(longest_line + 1, 'x')); },
              raises("log:2: a line has at most"));
  EXPECT_THAT([] { read(std::string("\xFF\xFEr\0", 4)); }, raises("UTF-8"));
  EXPECT_THAT([] { parse_command({"replay", "."}); }, raises("cannot read ."));
}

TEST(Summary, WeighsProblemsByTheirCounts) {
  Report report({.kind = Command::Kind::replay, .lines_not_served = 5});
  testing::internal::CaptureStdout();
  for (const auto& [baseline_us, count] : {std::pair(32.0, 1), {2.0, 3}}) {
    report.add({.problem = "gemm",
                .target = {},
                .verdict = reference::Verdict{},
                .timing = Timing{2, {}, true, std::nullopt, baseline_us},
                .count = count},
               {});
  }
  report.finish();
  EXPECT_THAT(
      testing::internal::GetCapturedStdout(),
      AllOf(HasSubstr("2 of 2 problems correct; lines not served: 5"),
            HasSubstr("geometric mean 2.000x over 2 problems weighted by their 4 calls"),
            HasSubstr("4 calls take 8.0 us, and 38.0 us with the baseline: speedup 4.750x")));
}

}  // namespace
}  // namespace heddle::profiler
