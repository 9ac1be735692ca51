#include "conv/direct_method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "conv/direct_layout.hpp"
#include "planner/epilogue_lowering.hpp"
#include "planner/kernel_ration.hpp"
#include "planner/kernel_text.hpp"
#include "planner/partial_sums.hpp"

namespace heddle::planner {
namespace {

constexpr int most_shared_bytes = 64 * 1024;

std::string text_of(const DirectForm& form) {
  const auto axis = [](const DirectAxis& a) {
    return fmt::format("{{{}, {}, {}, {}, {}}}", a.places, a.taps, a.stride, a.steps, a.margin);
  };
  return fmt::format("DirectForm{{{}, {}, {}, {}, {}, {}, {}, {}, {}}}",
                     planner::text_of(form.number), form.groups, form.filters, form.channels,
                     form.channel_steps, axis(form.z), axis(form.y), axis(form.x),
                     form.blocks_per_processor);
}

/// Forms are rationed, since they hold the sizes of a filter and of a group.
KernelRation& form_ration() {
  static auto& ration = *new KernelRation(1024);
  return ration;
}

class DirectMethod : public Method {
 public:
  DirectMethod(std::shared_ptr<const DirectPiece> direct, const DirectLayout& layout)
      : direct_(std::move(direct)), layout_(layout), estimate_(estimate(layout)) {}

  std::string name() const override {
    const DirectForm& f = layout_.form;
    return fmt::format("direct-{}x{}-t{}x{}-g{}k{}c{}-l{}{}-b{}", f.y.places, f.x.places, f.y.taps,
                       f.x.taps, f.groups, f.filters, f.channels, layout_.lanes,
                       layout_.waves > 1 ? fmt::format("-r{}", layout_.waves) : "",
                       f.blocks_per_processor);
  }
  double estimate_us() const override { return estimate_.total_us; }
  std::string reason() const override {
    return fmt::format(
        "overlapping {:.1f} us in a processor, {:.1f} in memory and {:.1f} of latency",
        estimate_.processor_us, estimate_.memory_us, estimate_.latency_us);
  }

  void lower(const NormalGemm& g, LaunchList& list) const override {
    form_ration().count(text_of(layout_.form));
    const Piece& piece = direct_->piece;
    const WindowedTensor& second = layout_.of_weights() ? piece.pixels : piece.filters;
    LaunchDraft<DirectArguments> draft;
    DirectArguments& a = draft.arguments;
    a.source = piece.patches.window;
    a.second = second.window;
    draft.bind(a.source_data, address_of(Role::patches, piece.patches));
    draft.bind(a.second_data,
               address_of(layout_.of_weights() ? Role::pixels : Role::filters, second));
    a.filters = direct_->pixels().channels;
    a.units = layout_.units();
    a.lanes = Divisor(layout_.lanes);
    a.lane_sets = Divisor(ceil_div(a.units, layout_.lanes));
    a.filter_units = Divisor(layout_.filter_units());
    a.patches = layout_.patches();
    a.patches_per_block = layout_.patches_per_block();
    for (int i = 0; i < 3; ++i) a.patch_counts[i] = Divisor(layout_.patches_along(i));
    layout_.of_weights() ? sum_weights(draft, g, list) : convolve(draft, g, list);
  }

 private:
  Address address_of(Role role, const WindowedTensor& tensor) const {
    return PlacedConv::matrix_at(direct_->conv.placed(role), tensor.offset).address;
  }
  LaunchShape shape() const {
    return spread_evenly({.blocks = layout_.sets() * layout_.runs(),
                          .threads = DirectForm::threads,
                          .shared_bytes = static_cast<int>(layout_.shared_bytes()),
                          .starts_early = true},
                         direct_->target, direct_->processors, layout_.form.steps() == 0 ? 8 : 2);
  }

  void sum_weights(LaunchDraft<DirectArguments>& draft, NormalGemm g, LaunchList& list) const {
    const Partials partials{g.extents(), layout_.runs(), true, sum_of(layout_.form.number)};
    const Address sums = WorkspaceCursor(list).take(partials.bytes());
    draft.arguments.c = {
        nullptr, partials.line_stride(), 1, {partials.matrix_stride(), partials.split_stride()}};
    draft.bind(draft.arguments.c.data, sums);
    list.launches.push_back(draft.finish(instantiate("heddle_direct_weight_sums", "direct_conv",
                                                     "DirectWeightSums", text_of(layout_.form)),
                                         shape()));
    g.c.only_by_rows = true;
    list.launches.push_back(reduction(g, partials, sums));
  }

  void convolve(LaunchDraft<DirectArguments>& draft, NormalGemm g, LaunchList& list) const {
    const auto as_rows = [&](Matrix& matrix, const Placed& placed, const WindowedTensor& tensor) {
      const Window& w = tensor.window;
      matrix = PlacedConv::matrix_at(placed, tensor.offset);
      matrix.rows = matrix.columns = 2;
      matrix.row_stride = w.axes[2].pitch;
      matrix.column_stride = w.channel_pitch;
      matrix.batch_strides = {w.axes[1].pitch, w.axes[0].pitch, w.image_pitch};
    };
    as_rows(g.c, direct_->conv.placed(Role::pixels), direct_->piece.pixels);
    if (g.residual.present) as_rows(g.residual, direct_->conv.residual, direct_->piece.residual);
    for (Matrix* vector : {&g.column_scale, &g.column_bias}) {
      vector->columns *= g.batch.front();
      vector->batch_strides = {};
    }
    set_output(draft, g);
    const DirectForm& form = layout_.form;
    const bool whole = g.c.column_stride == 1 && direct_->pixels().channels % form.filters == 0 &&
                       direct_->vector_length(Role::pixels, form.groups > 1) >=
                           std::min(form.groups * form.filters, per_16_bytes(g.c.number));
    const MatrixForm output{g.c.number, whole ? UnitStride::column : UnitStride::neither};
    list.launches.push_back(draft.finish(
        instantiate("heddle_direct_conv", "direct_conv", "DirectConv",
                    fmt::format("{},\n    {},\n    {}", text_of(form), planner::text_of(output),
                                planner::text_of(epilogue_form(g)))),
        shape()));
  }

  std::shared_ptr<const DirectPiece> direct_;
  DirectLayout layout_;
  DirectEstimate estimate_;
};

/// With the margin that the first patch's first step and the last patch's last step need.
DirectAxis direct_axis(const WindowAxis& axis, int places, int taps) {
  DirectAxis own{places, taps, taps > 1 ? axis.stride : 1, axis.taps.value() / taps};
  const i64 last = axis.first + (round_up<i64>(axis.places.value(), places) - 1) * axis.stride +
                   (axis.taps.value() - 1) * axis.dilation;
  const i64 outside = std::max<i64>({-axis.first, last + 1 - axis.extent, 0});
  own.margin = static_cast<int>(std::min<i64>(outside, own.span()));
  return own;
}

/// A thread holds an even share of an axis's taps, or just one. Patches divide the axis if
/// `exactly`.
std::vector<DirectAxis> ways_along(const WindowAxis& axis, std::initializer_list<int> places,
                                   bool exactly) {
  constexpr int most_taps = 31;
  int taps = std::min(axis.taps.value(), most_taps);
  while (taps > 1 && axis.taps.value() % taps != 0) --taps;
  std::vector<DirectAxis> ways;
  for (const int count : places) {
    if (count > axis.places.value() || (exactly && axis.places.value() % count != 0)) continue;
    ways.push_back(direct_axis(axis, count, 1));
    if (taps > 1 && axis.dilation == 1 && axis.stride <= taps)
      ways.push_back(direct_axis(axis, count, taps));
  }
  return ways;
}

/// Forms that have only their unit and their channels.
std::vector<DirectForm> units_for(const DirectPiece& direct) {
  const int all = direct.source().channels, filters = direct.pixels().channels;
  const int channels = taps_in(direct.source()) * all > 0
                           ? std::min(direct.vector_length(Role::patches, false), 8)
                           : 1;
  std::vector<DirectForm> units;
  for (int length = 1; length <= 8; length *= 2) {
    if (all == 1 && filters == 1) {
      if (length <= std::min(direct.vector_length(Role::patches, true),
                             direct.vector_length(Role::pixels, true)))
        units.push_back({direct.number(), length});
    } else if (direct.conv.of_weights() ? length <= direct.vector_length(Role::pixels, false)
                                        : length < 2 * filters) {
      units.push_back({direct.number(), 1, length, channels, all / channels});
    }
  }
  return units;
}

/// Those that write about 64 to 512 bytes of a pixel, in whole sectors and even shares.
std::set<int> lane_counts(const DirectLayout& layout) {
  if (layout.direct->pixels().channel_pitch != 1) return {1};
  const DirectForm& form = layout.form;
  const int units = layout.units(),
            per_sector = std::max(32 / (form.groups * form.filters * bytes_of(form.number)), 1);
  std::set<int> counts;
  for (const int sectors : {2, 4, 8, 16}) {
    const int sets = ceil_div(units, std::min(sectors * per_sector, 64));
    counts.insert(std::min(round_up(ceil_div(units, sets), per_sector), units));
  }
  // Large filters leave room for fewer.
  DirectLayout fewest = layout;
  for (fewest.lanes = *counts.begin();
       fewest.lanes > 1 && fewest.shared_bytes() > most_shared_bytes / 2;)
    counts.insert(fewest.lanes /= 2);
  return counts;
}

/// The sums, the loads as they come, and some of the weights as they are multiplied.
int registers_for(const DirectForm& form, bool of_weights) {
  const int words = bytes_of(sum_of(form.number)) / 4, width = form.groups * form.channels;
  const int pixels = form.y.places * form.x.places * form.groups * form.filters;
  const int loaded = form.y.span() * form.x.span() * ceil_div(width * bytes_of(form.number), 4);
  return words * (pixels + (of_weights ? form.weights() : std::min(form.weights(), 24))) + loaded +
         36;
}

/// Wider groups fill the tiles of a GEMM. Offsets within a patch are 32-bit, and the kernel counts
/// the output's channels through all groups.
bool suits(const DirectPiece& direct) {
  const Window &source = direct.source(), &pixels = direct.pixels();
  const i64 depth = taps_in(source) * source.channels;
  const auto within_reach = [](const Window& w) {
    return std::ranges::all_of(std::span(w.axes).subspan(1), [](const WindowAxis& axis) {
      return std::abs(axis.pitch) < (i64{1} << 28) / axis.stride;
    });
  };
  const bool groups_adjoin =
      pixels.groups == 1 || pixels.group_pitch == pixels.channels * pixels.channel_pitch;
  return direct.conv.options->functor.empty() && groups_adjoin && places_in(source) > 0 &&
         (depth == 0 || std::min(source.channels, pixels.channels) <= 16) &&
         depth <= most_shared_bytes / 4 &&
         i64{source.groups} * pixels.channels * depth <= 1 << 22 && within_reach(source) &&
         within_reach(pixels);
}

}  // namespace

void offer_direct(const PlacedConv& conv, const Piece& piece, const DeviceInfo& device,
                  Offers& offers) {
  const auto direct = std::make_shared<const DirectPiece>(conv, piece, device);
  if (!suits(*direct)) return;
  const WindowAxis* axes = &direct->source().axes[0];
  const bool on_amd = describe(device.target.target).vendor == Vendor::amd;
  const auto offer = [&](DirectForm form) {
    constexpr int most_products = 2400;
    const int registers = registers_for(form, conv.of_weights());
    if (registers > (on_amd ? 128 : 255) ||
        form.y.places * form.x.places * form.weights() > most_products)
      return;
    form.blocks_per_processor = on_amd ? 4 : std::min(512 / round_up(registers, 8), 8);
    if (offers.breadth == Breadth::staples && !form_ration().allows([&] { return text_of(form); }))
      return;
    for (const int lanes : lane_counts({direct.get(), form})) {
      for (const int waves : {1, 4}) {
        const DirectLayout layout{direct.get(), form, lanes, waves};
        if (layout.shared_bytes() > most_shared_bytes) continue;
        offers.methods.push_back(std::make_unique<DirectMethod>(direct, layout));
        // Shorter runs only help where one wave of blocks would leave processors short of work.
        if (layout.sets() * 8 < device.processors * layout.resident_blocks() ||
            layout.patches_per_block() == layout.slots())
          break;
      }
    }
  };
  for (DirectForm form : units_for(*direct)) {
    form.z = direct_axis(axes[0], 1, 1);
    for (const DirectAxis& y : ways_along(axes[1], {1, 2, 4, 7}, conv.of_weights())) {
      for (const DirectAxis& x : ways_along(axes[2], {1, 2, 4, 7, 14}, conv.of_weights())) {
        form.y = y, form.x = x;
        offer(form);
      }
    }
  }
}

}  // namespace heddle::planner
