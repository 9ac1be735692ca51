#include "conv/direct_layout.hpp"

#include <algorithm>
#include <cmath>

#include "planner/cost_model.hpp"

namespace heddle::planner {
namespace {

/// The cache lines that one access of a wave touches.
double lines_of(const DirectLayout& layout, const Window& window, int lane_bytes) {
  const double element = bytes_of(layout.form.number), slots = std::max(32.0 / layout.lanes, 1.0),
               across = layout.patches_along(2);
  const auto apart = [&](int axis, int places) {
    const WindowAxis& along = window.axes[axis];
    return std::min(
        std::abs(element * static_cast<double>(along.pitch)) * along.stride * places / 128, 1.0);
  };
  return std::max(slots / across * apart(1, layout.form.y.places), 1.0) *
         (1 + (std::min(slots, across) - 1) * apart(2, layout.form.x.places)) *
         (1 + (std::min(layout.lanes, 32) - 1) * lane_bytes / 128.0);
}

}  // namespace

DirectPiece::DirectPiece(const PlacedConv& placed, const Piece& given, const DeviceInfo& device)
    : conv(placed), piece(given), target(device.target.target), processors(device.processors) {
  for (WindowedTensor* tensor : {&piece.patches, &piece.filters, &piece.pixels, &piece.residual})
    std::ranges::rotate(tensor->window.axes, &tensor->window.axes[0] + conv.shape.rank);
}

int DirectPiece::vector_length(Role role, bool of_groups) const {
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

int DirectLayout::patches_along(int axis) const {
  return ceil_div(direct->source().axes[axis].places.value(), axis == 0   ? 1
                                                              : axis == 1 ? form.y.places
                                                                          : form.x.places);
}

i64 DirectLayout::shared_bytes() const {
  return bytes_of(sum_of(form.number)) * (of_weights() ? i64{DirectForm::threads} * form.weights()
                                                       : i64{lanes} * form.lane_pitch());
}

int DirectLayout::resident_blocks() const {
  return std::clamp(static_cast<int>(200'000 / shared_bytes()), 1, form.blocks_per_processor);
}

int DirectLayout::patches_per_block() const {
  const int room = std::max(direct->processors * resident_blocks() * waves / sets(), 1);
  return round_up(ceil_div(patches(), room), slots());
}

// The constants are a fit to times on an H100, of depthwise, grouped and first layers. Since they
// were fitted together, a rate here may exceed the hardware's.
DirectEstimate estimate(const DirectLayout& layout) {
  const DirectForm& form = layout.form;
  const DirectPiece& direct = *layout.direct;
  const Window& source = direct.source();
  const bool of_weights = layout.of_weights(), channels_last = direct.pixels().channel_pitch == 1;
  const int element = bytes_of(form.number), width = form.groups * form.channels,
            outputs = form.groups * form.filters;

  // Of one thread, for one patch.
  const double steps = of_weights ? 1 : form.steps(), places = form.y.places * form.x.places,
               span = form.y.span() * form.x.span();
  const double products = places * form.weights() * (element == 1 || element == 8 ? 2 : 1);
  const double stores = places * (channels_last ? 1 : form.filters),
               shared_loads = of_weights ? 0 : steps * form.weights() / 4;
  const double instructions = steps * (products + span * (1.16 + width) + 25.4) + shared_loads +
                              4.16 * stores + places * outputs + 245;
  const double accesses =
      steps * span * lines_of(layout, source, layout.filter_units() == 1 ? width * element : 0) +
      shared_loads +
      stores * lines_of(layout, direct.pixels(), outputs * element) *
          (channels_last ? 1 : form.filters) * (of_weights ? 1 : 7.29);
  const double setup = 159 * layout.lanes * form.weights() * steps / DirectForm::threads;

  // Of the busiest processor.
  const double blocks = 1.0 * layout.sets() * layout.runs() / direct.processors,
               each = std::ceil(blocks);
  const double rounds = 1.0 * layout.patches_per_block() / layout.slots(),
               resident = layout.resident_blocks();
  const double long_code = 1 + 0.0794 * (products + span * (5 + width)) / 1000;
  const double issue_us = each * (rounds * instructions * long_code + setup) / 2360 *
                          (1 + 0.174 / std::min(each, resident));

  const double read = elements_under(source);
  const double bytes = element * source.groups *
                       (read + static_cast<double>(places_in(source)) * direct.pixels().channels);
  const double short_runs = layout.lanes < layout.units() && channels_last
                                ? 10.6 / (layout.lanes * outputs * element)
                                : 0;
  const double reread = layout.filter_units() == 1 ? 1.0 * width * element * form.steps() * span *
                                                         layout.units() * layout.patches()
                                                   : 0;

  DirectEstimate e{
      .processor_us = overlapped(issue_us, each * rounds * 4 * accesses / 3470, 4.86),
      .memory_us = (bytes * (1 + short_runs) + 0.0243 * reread) /
                   (4.13e6 * direct.processors / 132) * (1 + 0.317 / resident),
      .latency_us = std::ceil(blocks / resident) *
                    (rounds * (0.773 + 0.344 * std::max(steps - 1, 0.0) + instructions / 1690) +
                     setup / 924)};
  e.total_us = overlapped(overlapped(e.processor_us, e.memory_us, 8.53), e.latency_us, 1.16) +
               1.58 + (of_weights ? 3.64 : 0) + 0.0247 * blocks;
  return e;
}

}  // namespace heddle::planner
