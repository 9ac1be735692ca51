#include "command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fstream>

#include "heddle/tuner.hpp"
#include "profile.hpp"
#include "replay/workload.hpp"
#include "types/activation_name.hpp"
#include "values.hpp"

namespace heddle::profiler {
namespace {

using Reader = std::function<void(const std::string&)>;

CLI::Option* add_reader(CLI::App& app, const std::string& name, const char* placeholder,
                        const char* help, const Reader& read) {
  const auto callback = [name, read](const CLI::results_t& values) {
    try {
      read(values.front());
    } catch (const Error& error) {
      throw Error(name + ": " + error.what());
    }
    return true;
  };
  return app.add_option(name, callback, help)->type_name(placeholder);
}

/// CLI11's own conversions would read 010 as eight.
template <class Field, class Parse>
Reader into(Field& field, Parse parse) {
  return [&field, parse](const std::string& text) { field = parse(text); };
}

std::string parse_name(const std::string& text) {
  if (text.empty() || text.starts_with("--")) throw Error("a value is missing");
  return text;
}

std::string parse_target_name(const std::string& text) {
  parse_target(text);
  return text;
}

void add_settings(CLI::App& app, Settings& settings) {
  add_reader(app, "--target", "T", "A GPU's target, or emu:T to emulate it",
             into(settings.target, parse_target_name));
  app.add_flag("--baseline", settings.baseline, "Also time cuBLASLt or hipBLASLt");
  app.add_flag("--tune", settings.tune, "Find the fastest plan, save it and run it");
  add_reader(app, "--tune-limit", "N", "How many candidates --tune tries",
             into(settings.tune_limit, parse_count));
  add_reader(app, "--sweep", "N", "Also check and time the N cheapest candidates",
             into(settings.sweep, parse_count));
  app.add_flag("--explain", settings.explain, "Show the cheapest candidates, with reasons");
  app.add_flag("--json", settings.json, "Print one JSON object for each problem");
  add_reader(app, "--csv", "FILE", "Also write the results to a file",
             into(settings.csv, parse_name));
  add_reader(app, "--report", "FILE", "Also write them as an HTML page, with a roofline",
             into(settings.report, parse_name));
  app.add_flag("--compile-only", settings.compile_only, "Fill the kernel cache, and run nothing");
  add_reader(app, "--emit", "DIR", "Write the kernels to a folder, and run nothing",
             into(settings.emit, parse_name));
}

template <class Request>
void add_epilogue(CLI::App& app, Request& request) {
  add_reader(app, "--alpha", "X", "Factor of the product",
             into(request.options.alpha, parse_finite));
  add_reader(app, "--beta", "X", "Factor of the old output",
             into(request.options.beta, parse_finite));
  app.add_flag("--scale", request.scale, "Multiply each column or channel by a value");
  app.add_flag("--bias", request.bias, "Add a value to each column or channel");
  add_reader(app, "--activation", "F", "relu, relu6, gelu, gelu_tanh or silu",
             into(request.options.activation, parse_activation));
  app.add_flag("--residual", request.residual, "Add a tensor after the activation");
}

void add_plan(CLI::App& app, PlanOptions& plan) {
  add_reader(app, "--tile", "MxNxK", "Force a tile", into(plan.tile, parse_tile));
  add_reader(app, "--atom", "A", "Force dlops, mma, wgmma, mfma or wmma",
             into(plan.atom, parse_atom));
  add_reader(app, "--choice", "NAME", "Force a plan that --explain names",
             into(plan.choice, parse_name));
}

void add_gemm(CLI::App& parent, GemmRequest& gemm) {
  CLI::App& app = *parent.add_subcommand("gemm", "Check and time one matrix product");
  add_reader(app, "--m", "M", "Rows of C", into(gemm.m, parse_count));
  add_reader(app, "--n", "N", "Columns of C", into(gemm.n, parse_count));
  add_reader(app, "--k", "K", "Terms of each sum", into(gemm.k, parse_count));
  add_reader(app, "--batch", "B", "Number of products", into(gemm.batch, parse_count));
  add_reader(app, "--group-m", "M1,M2,...", "In place of --m: groups of rows, each with its own B",
             into(gemm.group_m, parse_sizes));
  add_reader(app, "--group-k", "K1,K2,...", "In place of --k: groups of terms, each with its own C",
             into(gemm.group_k, parse_sizes));
  add_reader(
      app, "--dtype", "T",
      "f16 (default), bf16, f32, tf32, f64, i8, u8, u4, e4m3, e5m2, e4m3fnuz, e5m2fnuz or w4a16",
      into(gemm.dtype, parse_gemm_type));
  add_reader(app, "--b-dtype", "T", "The other kind of fp8 for B",
             into(gemm.b_dtype, parse_data_type));
  add_reader(app, "--out-dtype", "T",
             "By default the inputs' type; i32 for integers, bf16 for fp8, f16 for w4a16",
             into(gemm.out_dtype, parse_data_type));
  add_reader(app, "--layout", "XY", "nn, nt (default), tn or tt; t stores A, then B, transposed",
             into(gemm.layout, parse_layout));
  add_reader(app, "--lda", "L", "Elements from row to row of A", into(gemm.lda, parse_count));
  add_reader(app, "--ldb", "L", "The same of B", into(gemm.ldb, parse_count));
  add_reader(app, "--ldc", "L", "The same of C", into(gemm.ldc, parse_count));
  add_reader(app, "--stride-a", "S", "Elements from batch to batch of A; 0 shares it",
             into(gemm.stride_a, parse_count));
  add_reader(app, "--stride-b", "S", "The same of B", into(gemm.stride_b, parse_count));
  add_reader(app, "--stride-c", "S", "The same of C", into(gemm.stride_c, parse_count));
  add_reader(app, "--offset", "E", "Elements from an aligned address to each pointer",
             into(gemm.offset, parse_count));
  add_epilogue(app, gemm);
  app.add_flag("--row-scale", gemm.row_scale, "Multiply each row by a value");
  app.add_flag("--row-bias", gemm.row_bias, "Add a value to each row");
  app.add_flag("--sparse", gemm.sparse, "A is 2:4 sparse");
  app.add_flag("--block-scales", gemm.block_scales,
               "fp8 has scales for 1x128 of A and 128x128 of B");
  add_reader(app, "--zero-points", "Z", "u4 has one for each row (default) or tensor, or none",
             into(gemm.zero_points, parse_zero_points));
  add_reader(app, "--group-size", "G", "w4a16 has a scale for each 32, 64 or 128 (default) of K",
             into(gemm.group_size, parse_count));
  app.add_flag("--act-order", gemm.act_order, "w4a16 takes K in another order");
  app.add_flag("--fast-fp8-sums", gemm.options.fast_fp8_sums, "Allow sums of fp8 in 14 bits");
  app.add_flag("--f16-sums", gemm.options.f16_sums, "Allow sums in f16");
  app.add_flag("--flush-subnormals", gemm.options.flush_subnormals,
               "Allow subnormal inputs to count as zero");
  add_plan(app, gemm.plan);
}

void add_conv(CLI::App& app, ConvRequest& conv) {
  const auto add_sizes = [&](const char* name, const char* placeholder, const char* help,
                             std::vector<int>& sizes) {
    return add_reader(app, name, placeholder, help, into(sizes, parse_sizes));
  };
  add_sizes("--input", "N,C,H,W", "The images, with one to three spatial sizes", conv.input)
      ->required();
  add_sizes("--filter", "K,R,S", "The number of filters, and their taps", conv.filter)->required();
  add_sizes("--pad", "P,...", "Zeros at both ends of each axis", conv.pad);
  add_sizes("--pad-after", "P,...", "Another number for the far ends", conv.pad_after);
  add_sizes("--stride", "S,...", "Along each axis", conv.stride);
  add_sizes("--dilation", "D,...", "Along each axis", conv.dilation);
  add_reader(app, "--groups", "G", "Of channels and filters", [&](const std::string& text) {
    const std::vector<int> values = parse_sizes(text);
    if (values.size() != 1) throw Error("it takes one number");
    conv.options.groups = values.front();
  });
  add_reader(app, "--pass", "P", "fwd (default), dgrad or wgrad", into(conv.pass, parse_pass));
  add_reader(app, "--layout", "L", "nhwc (default), nchw, nchw4, nchw8, nchw16 or nchw32",
             into(conv.layout, parse_name));
  add_reader(app, "--dtype", "T", "f16 (default), bf16, f32, tf32, f64, i8 or u8",
             into(conv.dtype, parse_data_type));
  add_reader(app, "--out-dtype", "T", "Another type for the output",
             into(conv.out_dtype, parse_data_type));
  add_epilogue(app, conv);
  add_plan(app, conv.plan);
}

void add_einsum_and_permute(CLI::App& parent, std::optional<EinsumRequest>& slot,
                            EinsumRequest& request) {
  CLI::App& einsum = *parent.add_subcommand("einsum", "Check and time one contraction");
  einsum.add_option("EXPRESSION", request.expression, "Such as \"ak,kb->ab\"")->required();
  add_reader(einsum, "--extents", "a=64,b=32,...", "Of each label",
             into(request.extents, parse_extents));
  CLI::App& permute = *parent.add_subcommand("permute", "Check and time one permute");
  add_reader(permute, "--extents", "E0,E1,...", "Of the input", into(request.lengths, parse_sizes))
      ->required();
  add_reader(permute, "--order", "D0,D1,...", "The input's dimension for each of the output",
             into(request.order, parse_sizes))
      ->required();
  for (CLI::App* app : {&einsum, &permute}) {
    add_reader(*app, "--dtype", "T", "f16 (default), bf16, f32, f64, i8 or u8",
               into(request.dtype, parse_data_type));
    add_reader(*app, "--out-dtype", "T", "Another type for the output",
               into(request.out_dtype, parse_data_type));
    app->callback([&] { slot = request; });
  }
}

/// What options are read into before it is known which command they belong to.
struct Drafts {
  EinsumRequest einsum;
  ConvRequest conv;
};

/// The commands that both the command line and a suite's lines take.
void add_operations(CLI::App& app, Job& job, Drafts& drafts) {
  app.fallthrough();
  app.require_subcommand(0, 1);
  add_settings(app, job.settings);
  add_gemm(app, job.gemm);
  CLI::App& conv = *app.add_subcommand("conv", "Check and time one convolution");
  add_conv(conv, drafts.conv);
  conv.callback([&] { job.conv = drafts.conv; });
  add_einsum_and_permute(app, job.einsum, drafts.einsum);
}

CLI::App& add_show(CLI::App& parent, ShowRequest& request) {
  CLI::App& show = *parent.add_subcommand("show", "Draw an atom, a tile or a convolution");
  add_reader(show, "--svg", "FILE", "Write the picture to a file, and not to the terminal",
             into(request.svg, parse_name));

  CLI::App& atom = *show.add_subcommand("atom", "Which lane holds each element of A, B and C");
  add_reader(atom, "--dtype", "T", "Of the inputs; f16 by default",
             into(request.atom.dtype, parse_data_type));
  add_reader(atom, "--atom", "A", "dlops, mma, wgmma, mfma or wmma; the target's best by default",
             into(request.atom.kind, parse_atom));
  add_reader(atom, "--side", "S", "Of an mfma: 16 (default) or 32",
             into(request.atom.side, parse_count));
  atom.add_flag("--sparse", request.atom.sparse, "The 2:4 instruction");

  CLI::App& tile =
      *show.add_subcommand("tile", "A tile's swizzle in shared memory, with its banks");
  add_reader(tile, "--dtype", "T", "f16 by default", into(request.tile.dtype, parse_data_type));
  add_reader(tile, "--rows", "R", "16 by default", into(request.tile.rows, parse_count));
  add_reader(tile, "--columns", "C", "The contiguous side; by default as wide as the banks",
             into(request.tile.columns, parse_count));
  tile.add_flag("--k-down", request.tile.k_down, "K goes down the rows, and not along them");

  CLI::App& conv = *show.add_subcommand("conv", "The offsets of a convolution's three matrices");
  add_conv(conv, request.conv.conv);
  add_reader(conv, "--rows", "R", "How many to draw; 32 by default",
             into(request.conv.rows, parse_count));
  add_reader(conv, "--columns", "C", "Likewise; 36 by default",
             into(request.conv.columns, parse_count));

  atom.callback([&] { request.subject = ShowRequest::Subject::atom; });
  tile.callback([&] { request.subject = ShowRequest::Subject::tile; });
  conv.callback([&] { request.subject = ShowRequest::Subject::conv; });
  return show;
}

void check_show(const CLI::App& app, const CLI::App& show) {
  if (show.get_subcommands().empty())
    throw Error("show takes atom, tile or conv (see show --help)");
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() > 0 && option->get_name() != "--target")
      throw Error("show runs no problem, so it takes no " + option->get_name());
  }
}

Command read_suites(const std::vector<std::string>& files, const Settings& settings) {
  Command command{Command::Kind::suite, settings};
  for (const std::string& file : files) {
    std::ifstream stream(file);
    for (const SuiteLine& line : read_suite(stream, file)) {
      command.jobs.push_back(parse_line(line, settings));
    }
  }
  return command;
}

Command read_logs(const std::vector<std::string>& files, const Settings& settings, bool list) {
  replay::Workload workload(target_of(settings).target == Target::gfx942);
  for (const std::string& file : files) {
    std::ifstream stream(file);
    workload.read(stream, file);
  }
  Command command{.kind = list ? Command::Kind::list : Command::Kind::replay,
                  .settings = settings,
                  .remarks = workload.remarks(),
                  .lines_not_served = workload.lines_not_served()};
  for (const SuiteLine& line : workload.suite()) {
    if (list) {
      command.text += line.text + '\n';
    } else {
      command.jobs.push_back(parse_line(line, settings));
    }
  }
  return command;
}

}  // namespace

Job parse_line(const SuiteLine& line, const Settings& settings) {
  Job job{.settings = settings, .origin = line.origin};
  CLI::App app;
  app.set_help_flag();
  Drafts drafts;
  add_operations(app, job, drafts);
  add_reader(app, "--count", "N", "Its weight in the summary", into(job.count, parse_count));
  try {
    app.parse(line.text);
    if (job.count == 0) throw Error("--count must be 1 or more");
    if (app.get_subcommands().empty()) throw Error("the line names no operation, such as gemm");
  } catch (const std::runtime_error& error) {
    throw Error(line.origin + error.what());
  }
  return job;
}

Command parse_command(const std::vector<std::string>& arguments) {
  Job job{.settings = {.tune_limit = TuneOptions{}.limit}};
  std::vector<std::string> files;
  CLI::App app("Checks and times heddle's kernels. With no command it runs a short GEMM.",
               "heddle-profiler");
  app.footer("The options of heddle-profiler itself may also follow a command.");
  Drafts drafts;
  add_operations(app, job, drafts);
  CLI::App& suite = *app.add_subcommand("suite", "Run files that hold one command on each line");
  suite.add_option("FILE", files, "Suites")->required();
  CLI::App& replay = *app.add_subcommand("replay", "Run the problems in other tools' logs");
  replay
      .add_option("FILE", files,
                  "cuBLASLt logs, TunableOp files, or command lines of ckProfiler, "
                  "cutlass_profiler, hipblaslt-bench, rocblas-bench and MIOpenDriver")
      ->required();
  bool list = false;
  replay.add_flag("--list", list, "Print them as a suite, and run nothing");
  ShowRequest shown;
  const CLI::App& show = add_show(app, shown);
  const CLI::App& targets = *app.add_subcommand("targets", "List the targets and the GPUs present");
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return {.kind = Command::Kind::help, .text = app.help()};
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + " (see --help)");
  }

  if (targets.parsed()) return {Command::Kind::targets, job.settings};
  if (show.parsed()) {
    check_show(app, show);
    return {.kind = Command::Kind::show, .settings = job.settings, .show = shown};
  }
  if (files.empty()) {
    if (app.get_subcommands().empty()) job.gemm = {.m = 256, .n = 192, .k = 128};
    return {Command::Kind::single, job.settings, {job}};
  }
  Command command =
      suite.parsed() ? read_suites(files, job.settings) : read_logs(files, job.settings, list);
  command.inputs = files;
  return command;
}

}  // namespace heddle::profiler
