// MIOpenDriver's sizes describe the forward problem, whichever passes it runs.
#include <algorithm>

#include "replay/fields.hpp"
#include "replay/readers.hpp"

namespace heddle::profiler::replay {
namespace {

constexpr std::string_view options_of_no_problem =
    "-i --iter -V --verify -t --time -S --solution -s --search -w --wall -P --printconv -o "
    "--dump_output -C --verification_cache -G --gpualloc";

struct AxisNames {
  std::string_view size, taps, pad, stride, dilation, output_pad;
};

constexpr AxisNames axis_names[] = {{"--in_d -!", "--fil_d -@", "--pad_d -$", "--conv_stride_d -#",
                                     "--dilation_d -^", "--trans_output_pad_d -%"},
                                    {"-H --in_h", "-y --fil_h", "-p --pad_h", "-u --conv_stride_h",
                                     "-l --dilation_h", "-Y --trans_output_pad_h"},
                                    {"-W --in_w", "-x --fil_w", "-q --pad_w", "-v --conv_stride_w",
                                     "-j --dilation_w", "-X --trans_output_pad_w"}};

std::string layout_of(Fields& fields) {
  const auto layout = [&](const char* names) {
    return look_up<std::string_view>(
        "layout", fields.text(names, "NCHW"),
        {{"NCHW", "nchw"}, {"NCDHW", "nchw"}, {"NHWC", "nhwc"}, {"NDHWC", "nhwc"}});
  };
  const std::string_view of_input = layout("-I --in_layout");
  if (layout("-f --fil_layout") != of_input || layout("-O --out_layout") != of_input)
    throw Error("the input, the filter and the output have different layouts");
  return std::string(of_input);
}

/// A transposed convolution is the data gradient of the one that has its output as input.
void add_axis(Fields& fields, const AxisNames& names, bool transposed, ConvRequest& request) {
  const int size = fields.size(names.size, 32), taps = fields.size(names.taps, 3),
            stride = fields.size(names.stride, 1), dilation = fields.size(names.dilation, 1),
            output_pad = fields.size(names.output_pad, 0);
  int pad = fields.size(names.pad, 0);
  if (const std::string_view mode = fields.text("-z --pad_mode", "default"); mode != "default") {
    if (transposed || dilation != 1 || stride == 0)
      throw Error("--pad_mode is served only for plain convolutions with a dilation of 1");
    const int same = std::max(taps - (size % stride == 0 ? stride : size % stride), 0) / 2;
    pad = look_up<int>("pad mode", mode, {{"same", same}, {"valid", 0}});
  }
  const double grown = (size - 1.0) * stride - 2.0 * pad + (taps - 1.0) * dilation + 1 + output_pad;
  if (transposed && output_pad >= stride) throw Error("the output padding is not under the stride");
  request.input.push_back(transposed ? parse_size(fmt::format("{:.0f}", grown)) : size);
  request.filter.push_back(taps);
  request.pad.push_back(pad);
  request.stride.push_back(stride);
  request.dilation.push_back(dilation);
}

}  // namespace

void read_miopen_driver(const Invocation& call, Reading& reading) {
  ConvRequest request{.dtype = look_up<DataType>("operation", call.words[0],
                                                 {{"conv", DataType::f32},
                                                  {"convfp16", DataType::f16},
                                                  {"convbfp16", DataType::bf16},
                                                  {"convint8", DataType::i8}})};
  Fields fields(call.words.subspan(1));
  const bool transposed =
      look_up<bool>("mode", fields.text("-m --mode", "conv"), {{"conv", false}, {"trans", true}});
  const int groups = request.options.groups = fields.size("-g --group_count", 1);
  int channels = fields.size("-c --in_channels", 3), filters = fields.size("-k --out_channels", 32);
  if (transposed && call.prefix.find("[LogCmd") != call.prefix.npos) {
    // The log has the filters of one group here, where the driver reads their total.
    filters = parse_size(std::to_string(i64{filters} * groups));
    reading.notes.insert("the log omits a transposed convolution's output padding; it is run as 0");
  }
  if (transposed) std::swap(channels, filters);
  request.layout = layout_of(fields);
  request.input = {fields.size("-n --batchsize", 100), channels};
  request.filter = {filters};
  const auto rank =
      look_up<std::size_t>("rank", fields.text("--spatial_dim -_", "2"), {{"2", 2}, {"3", 3}});
  for (const AxisNames& names : std::span(axis_names).last(rank))
    add_axis(fields, names, transposed, request);

  const int mask = fields.size("-F --forw", 0);
  if (mask > 7) throw Error("-F is a sum of 1, 2 and 4");
  const bool bias = fields.is_on("-b --bias");
  if (bias && mask != 1) reading.notes.insert("the gradient of the bias is left out");
  fields.refuse("-r --pad_val -Z --tensor_vect");
  fields.ignore("--in_d --fil_d --pad_d --conv_stride_d --dilation_d --trans_output_pad_d");
  fields.ignore(options_of_no_problem);
  fields.finish();
  ConvPass passes[] = {ConvPass::forward, ConvPass::backward_data, ConvPass::backward_weight};
  if (transposed) std::swap(passes[0], passes[1]);
  for (int bit = 0; bit < 3; ++bit) {
    request.pass = passes[bit];
    request.bias = bias && bit == 0;
    if (mask == 0 || (mask >> bit & 1) != 0) reading.add(request);
  }
}

}  // namespace heddle::profiler::replay
