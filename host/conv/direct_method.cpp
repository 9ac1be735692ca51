#include "conv/direct_method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "heddle/kernel/direct_arguments.hpp"
#include "planner/cost_model.hpp"
#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_text.hpp"
#include "planner/tiled_method.hpp"

namespace heddle::planner {
namespace {

constexpr int threads = DirectForm::threads, most_shared_bytes = 48 * 1024;

Window with_three_axes(Window window, int rank) {
  std::ranges::rotate(window.axes, &window.axes[0] + rank);
  return window;
}

/// A piece whose windows have three axes.
struct Direct {
  PlacedConv conv;
  Piece piece;

  Direct(const PlacedConv& placed, const Piece& given) : conv(placed), piece(given) {
    for (WindowedTensor* tensor : {&piece.patches, &piece.filters, &piece.pixels, &piece.residual})
      tensor->window = with_three_axes(tensor->window, conv.shape.rank);
  }
  const Window& source() const { return piece.patches.window; }
  int filters() const { return piece.pixels.window.channels; }
  Number number() const { return conv.placed(Role::patches).type; }

  /// The longest vector of channels, or of groups that have one each.
  int vector_length(Role role, bool of_groups) const {
    const WindowedTensor& tensor = role == Role::patches ? piece.patches : piece.pixels;
    const Window& w = tensor.window;
    const Placed& placed = conv.placed(role);
    if ((of_groups ? w.group_pitch : w.channel_pitch) != 1) return 1;
    i64 bits = placed.alignment / size_of(placed.type) | tensor.offset |
               (w.images.value() > 1 ? w.image_pitch : 0) |
               (of_groups ? w.groups : w.channels | (w.groups > 1 ? w.group_pitch : 0));
    for (const WindowAxis& axis : w.axes) bits |= axis.extent > 1 ? axis.pitch : 0;
    return power_of_two_in(bits, per_16_bytes(placed.type));
  }
};

class DirectMethod : public Method {
 public:
  DirectMethod(const Direct& direct, const DirectForm& form, int lanes, int processors)
      : direct_(direct), form_(form), processors_(processors) {
    const Window& source = direct.source();
    const int filter_units = ceil_div(direct.filters(), form.filters);
    a_.filters = direct.filters();
    a_.units = source.groups / form.groups * filter_units;
    a_.filter_units = Divisor(filter_units);
    a_.patches = source.images.value();
    int steps = source.axes[0].taps.value();
    const DirectAxis own[] = {{}, form.y, form.x};
    for (int i = 0; i < 3; ++i) {
      a_.patch_counts[i] = Divisor(ceil_div(source.axes[i].places.value(), own[i].places));
      a_.patches *= a_.patch_counts[i].value();
      a_.step_counts[i] = Divisor(i < 2 ? source.axes[i + 1].taps.value() / own[i + 1].taps
                                        : source.channels / form.channels);
      steps *= a_.step_counts[i].value();
    }
    a_.steps = Divisor(steps);
    // An odd number of vectors apart, the lanes' weights fall in different banks.
    a_.lane_pitch = steps * form.weights() | per_16_bytes(sum_of(form.number));
    a_.lanes = Divisor(std::min(lanes, a_.units));
    a_.lane_sets = Divisor(ceil_div(a_.units, a_.lanes.value()));
    const int room = std::max(processors * resident() / sets(), 1);
    a_.patches_per_block = round_up(ceil_div(a_.patches, room), slots());
  }

  bool fits() const { return shared_bytes() <= most_shared_bytes; }

  std::string name() const override {
    return fmt::format("direct-{}x{}-t{}x{}-g{}k{}c{}-l{}-b{}", form_.y.places, form_.x.places,
                       form_.y.taps, form_.x.taps, form_.groups, form_.filters, form_.channels,
                       a_.lanes.value(), form_.blocks_per_processor);
  }
  double estimate_us() const override {
    return overlapped(overlapped(issue_us(), memory_us(), 2.5), latency_us(), 2.5) + 2 +
           (of_weights() ? 3 : 0);
  }
  std::string reason() const override {
    return fmt::format(
        "overlapping {:.1f} us of instructions, {:.1f} in memory and {:.1f} of latency", issue_us(),
        memory_us(), latency_us());
  }

  void lower(const NormalGemm& g, LaunchList& list) const override {
    const PlacedConv& conv = direct_.conv;
    const Piece& piece = direct_.piece;
    LaunchDraft<DirectArguments> draft;
    DirectArguments& a = draft.arguments = a_;
    const WindowedTensor& second = of_weights() ? piece.pixels : piece.filters;
    a.source = piece.patches.window;
    a.second = second.window;
    draft.bind(a.source_data,
               PlacedConv::matrix_at(conv.placed(Role::patches), piece.patches.offset).address);
    draft.bind(a.second_data,
               PlacedConv::matrix_at(conv.placed(of_weights() ? Role::pixels : Role::filters),
                                     second.offset)
                   .address);
    const LaunchShape shape{.blocks = sets() * runs(),
                            .threads = threads,
                            .shared_bytes = static_cast<int>(shared_bytes()),
                            .starts_early = true};
    const std::string form = fmt::format(
        "DirectForm{{{}, {}, {}, {}, {{{}, {}, {}}}, {{{}, {}, {}}}, {}}}", text_of(form_.number),
        form_.groups, form_.filters, form_.channels, form_.y.places, form_.y.taps, form_.y.stride,
        form_.x.places, form_.x.taps, form_.x.stride, form_.blocks_per_processor);
    if (of_weights()) {
      const Partials partials{g.extents(), runs(), true, sum_of(form_.number)};
      const Address sums = WorkspaceCursor(list).take(partials.bytes());
      a.c = {
          nullptr, partials.line_stride(), 1, {partials.matrix_stride(), partials.split_stride()}};
      draft.bind(a.c.data, sums);
      list.launches.push_back(draft.finish(
          instantiate("heddle_direct_weight_sums", "direct_conv", "DirectWeightSums", form),
          shape));
      NormalGemm by_rows = g;
      by_rows.c.only_by_rows = true;
      list.launches.push_back(reduction(by_rows, partials, sums));
      return;
    }
    NormalGemm out = g;
    out.c = pixels_of(conv.placed(Role::pixels), piece.pixels);
    if (out.residual.present) out.residual = pixels_of(conv.residual, piece.residual);
    for (Matrix* vector : {&out.column_scale, &out.column_bias}) {
      vector->columns *= g.batch.front();
      vector->batch_strides = {};
    }
    set_output(draft, out);
    const int outputs = std::min(form_.groups * form_.filters, per_16_bytes(out.c.number));
    const bool whole = direct_.vector_length(Role::pixels, form_.groups > 1) >= outputs &&
                       direct_.filters() % form_.filters == 0 && out.c.column_stride == 1;
    list.launches.push_back(draft.finish(
        instantiate("heddle_direct_conv", "direct_conv", "DirectConv",
                    fmt::format("{},\n    {},\n    {}", form,
                                text_of(MatrixForm{out.c.number, whole ? UnitStride::column
                                                                       : UnitStride::neither}),
                                text_of(epilogue_form(out)))),
        shape));
  }

 private:
  static Matrix pixels_of(const Placed& placed, const WindowedTensor& tensor) {
    const Window& w = tensor.window;
    Matrix matrix = PlacedConv::matrix_at(placed, tensor.offset);
    matrix.rows = matrix.columns = 2;
    matrix.row_stride = w.axes[2].pitch;
    matrix.column_stride = w.channel_pitch;
    matrix.batch_strides = {w.axes[1].pitch, w.axes[0].pitch, w.image_pitch};
    return matrix;
  }

  bool of_weights() const { return direct_.conv.of_weights(); }
  int sum_bytes() const { return bytes_of(sum_of(form_.number)); }
  i64 shared_bytes() const {
    return i64{sum_bytes()} *
           (of_weights() ? threads * form_.weights() : i64{a_.lanes.value()} * a_.lane_pitch);
  }
  int resident() const {
    return std::clamp(static_cast<int>(200'000 / shared_bytes()), 1, form_.blocks_per_processor);
  }
  int slots() const { return threads / a_.lanes.value(); }
  int sets() const { return a_.lane_sets.value() * (of_weights() ? a_.steps.value() : 1); }
  int runs() const { return ceil_div(a_.patches, a_.patches_per_block); }
  bool channels_last() const { return direct_.piece.pixels.window.channel_pitch == 1; }

  double loads() const { return form_.y.span() * form_.x.span(); }
  /// Of one thread for one patch.
  double instructions() const {
    const int places = form_.y.places * form_.x.places, outputs = form_.groups * form_.filters;
    const double step =
        places * form_.weights() * (sum_bytes() == 8 || is_integer(form_.number) ? 2 : 1) +
        loads() * (5 + form_.groups * form_.channels) + 50;
    const double pixels = places * (8 + outputs * (channels_last() ? 1.0 : 4.0)) + 50;
    return of_weights() ? step + pixels : a_.steps.value() * (step + form_.weights()) + pixels;
  }
  double rounds() const { return ceil_div(a_.patches_per_block, slots()); }
  double setup_instructions() const {
    return 60.0 * a_.lanes.value() * form_.weights() * (of_weights() ? 1 : a_.steps.value()) /
               threads +
           100;
  }
  double issue_us() const {
    const double blocks = std::ceil(1.0 * sets() * runs() / processors_);
    // Each cache line that a wave's load touches takes a cycle.
    const double apart = std::abs(1.0 * direct_.source().axes[2].pitch) *
                         direct_.source().axes[2].stride * form_.x.places * bytes_of(form_.number);
    const double lines = std::max(32.0 / a_.lanes.value() * std::min(apart / 128, 1.0), 1.0);
    const double load_cycles = 4 * lines * loads() * (of_weights() ? 1 : a_.steps.value());
    return blocks * (rounds() * overlapped(instructions(), load_cycles, 3) + setup_instructions()) /
           1500;
  }
  double latency_us() const {
    const double waves = std::ceil(1.0 * sets() * runs() / (processors_ * resident()));
    const int steps = of_weights() ? 1 : a_.steps.value();
    return waves * (rounds() * (0.7 + 0.25 * (steps - 1) + instructions() / 900) + 0.5 +
                    setup_instructions() / 400);
  }
  double memory_us() const {
    const Window& source = direct_.source();
    double read = 1.0 * source.images.value() * source.channels;
    for (const WindowAxis& axis : source.axes)
      read *= std::min(1.0 * axis.extent, 1.0 * axis.places.value() * axis.taps.value());
    const double written = static_cast<double>(places_in(source)) * direct_.filters();
    return source.groups *
           (read * bytes_of(form_.number) +
            written * size_of(direct_.conv.placed(Role::pixels).type)) /
           (2.9e6 * processors_ / 132);
  }

  Direct direct_;
  DirectForm form_;
  int processors_;
  DirectArguments a_;
};

/// A thread holds all taps of an axis, or just one.
std::vector<DirectAxis> ways_along(const WindowAxis& axis, std::initializer_list<int> places,
                                   bool exactly) {
  constexpr int most_taps = 11;
  const int taps = axis.taps.value(), extent = axis.places.value();
  std::vector<DirectAxis> ways;
  for (const int count : places) {
    if (count > extent || (exactly && extent % count != 0)) continue;
    ways.push_back({count});
    if (taps > 1 && taps <= most_taps && axis.dilation == 1 && axis.stride <= taps)
      ways.push_back({count, taps, axis.stride});
  }
  return ways;
}

/// Those that write about 32, 64, 128 or 256 bytes of a pixel, in whole sectors and even shares.
std::set<int> lane_counts(const Direct& direct, const DirectForm& form) {
  if (direct.piece.pixels.window.channel_pitch != 1) return {1};
  const int units = direct.source().groups / form.groups * ceil_div(direct.filters(), form.filters);
  const int per_sector = std::max(32 / (form.groups * form.filters * bytes_of(form.number)), 1);
  std::set<int> counts;
  for (const int sectors : {1, 2, 4, 8}) {
    const int sets = ceil_div(units, std::min(sectors * per_sector, 64));
    counts.insert(std::min(round_up(ceil_div(units, sets), per_sector), units));
  }
  return counts;
}

/// The sums, the loads as they come, and some of them and of the weights as they are multiplied.
int registers_for(const DirectForm& form, bool of_weights) {
  const int words = bytes_of(sum_of(form.number)) / 4, width = form.groups * form.channels;
  const int pixels = form.y.places * form.x.places * form.groups * form.filters;
  const int loaded = form.y.span() * form.x.span() * ceil_div(width * bytes_of(form.number), 4);
  return words * (pixels + (of_weights ? form.weights() : std::min(form.weights(), 24))) + loaded +
         36;
}

}  // namespace

void offer_direct(const PlacedConv& conv, const Piece& piece, const DeviceInfo& device,
                  Offers& offers) {
  const Direct direct(conv, piece);
  const Window& source = direct.source();
  const i64 depth = taps_in(source) * source.channels;
  const auto reach = [](const WindowAxis& axis) {
    return std::abs(axis.pitch) * (axis.stride + 1.0) * 128;
  };
  // Wider groups fill the tiles of a GEMM. Offsets within a patch are 32-bit.
  if (!conv.options->functor.empty() ||
      (depth > 0 && std::min(source.channels, direct.filters()) > 16) ||
      depth > most_shared_bytes / 4 || i64{source.groups} * direct.filters() * depth > 1 << 28 ||
      std::max(reach(source.axes[1]) + reach(source.axes[2]),
               reach(direct.piece.pixels.window.axes[1]) +
                   reach(direct.piece.pixels.window.axes[2])) > 0x1p31)
    return;

  const bool of_weights = conv.of_weights();
  std::vector<DirectForm> units;
  for (int length = 1; length <= 8; length *= 2) {
    const int channels = depth > 0 ? std::min(direct.vector_length(Role::patches, false), 8) : 1;
    if (direct.filters() == 1 && (source.channels == 1 || depth == 0)) {
      if (length <= std::min(direct.vector_length(Role::patches, true),
                             direct.vector_length(Role::pixels, true)))
        units.push_back({direct.number(), length});
    } else if (of_weights ? length <= direct.vector_length(Role::pixels, false)
                          : length < 2 * direct.filters()) {
      units.push_back({direct.number(), 1, length, channels});
    }
  }
  const int most_registers = describe(device.target.target).vendor == Vendor::amd ? 128 : 255;
  for (DirectForm form : units) {
    for (const DirectAxis& y : ways_along(source.axes[1], {1, 2, 4, 7}, of_weights)) {
      for (const DirectAxis& x : ways_along(source.axes[2], {1, 2, 4, 7, 14}, of_weights)) {
        form.y = y, form.x = x;
        const int registers = registers_for(form, of_weights);
        constexpr int most_products = 2800;
        if (registers > most_registers || y.places * x.places * form.weights() > most_products)
          continue;
        form.blocks_per_processor = std::min(512 / round_up(registers, 8), 8);
        if (describe(device.target.target).vendor == Vendor::amd) form.blocks_per_processor = 4;
        for (const int lanes : lane_counts(direct, form)) {
          auto method = std::make_unique<DirectMethod>(direct, form, lanes, device.processors);
          if (method->fits()) offers.methods.push_back(std::move(method));
        }
      }
    }
  }
}

}  // namespace heddle::planner
