// The descriptors under which a convolution's tensors are the matrices of a GEMM.
#include <fmt/core.h>

#include "conv/geometry.hpp"
#include "heddle/descriptor/window_views.hpp"
#include "heddle/op/conv_setup.hpp"
#include "show/show.hpp"

namespace heddle::profiler {
namespace {

using namespace conv_dim;
struct Line;
struct Column;

/// One of a pass's three tensors.
struct Operand {
  const WindowedTensor& tensor;
  std::string title;
  const char* image;    ///< the letter of its images or filters
  const char* channel;  ///< likewise
  const char* places;   ///< the letters of three axes
  PictureSize size;
};

template <WindowKind Kind, int... Axes>
Picture::Panel panel_of(const Operand& operand, Sequence<Axes...>) {
  constexpr int rank = sizeof...(Axes);

  const auto matrix = window_view<WindowForm{Kind, rank}, Line, Column, void>(
                          static_cast<const f16*>(nullptr), operand.tensor.window)
                          .descriptor() |
                      fix<dim::Batch>(0);
  Picture::Panel panel = picture<Line, Column>(matrix, operand.size).panels[0];
  // A phase starts some way into its tensor.
  for (auto& row : panel.rows) {
    for (Picture::Cell& cell : row) {
      if (cell.hue) cell.text = std::to_string(std::stoll(cell.text) + operand.tensor.offset);
    }
  }
  panel.title = fmt::format("{}, {} x {}", operand.title, matrix.template length<Line>(),
                            matrix.template length<Column>());
  if (panel.rows.empty()) return panel;

  const auto scale = [&]<class Name>(Dims<Name>, std::string name, bool down) {
    Picture::Scale result{std::move(name), (down ? panel.down : panel.across)[0].values};
    for (i64& value : result.values)
      value = matrix.template locate<Name>(at<Line, Column>(down ? value : 0, down ? 0 : value));
    return result;
  };
  const auto letter = [](const char* letters, int axis) {
    return std::string(1, letters[Window::max_rank - rank + axis]);
  };
  std::vector down{scale(Dims<Image>{}, operand.image, true)};
  std::vector<Picture::Scale> across;
  if constexpr (Kind != WindowKind::filters) {
    (down.push_back(scale(Dims<Choose<Kind == WindowKind::pixels, Axis<Axes>, Place<Axes>>>{},
                          letter(operand.places, Axes), true)),
     ...);
  }
  if constexpr (Kind != WindowKind::pixels)
    (across.push_back(scale(Dims<Tap<Axes>>{}, letter("trs", Axes), false)), ...);
  across.push_back(scale(Dims<Channel>{}, operand.channel, false));
  panel.down = down, panel.across = across;
  return panel;
}

template <WindowKind Kind>
Picture::Panel panel_of(const Operand& operand, int rank) {
  return rank == 1   ? panel_of<Kind>(operand, MakeSequence<1>{})
         : rank == 2 ? panel_of<Kind>(operand, MakeSequence<2>{})
                     : panel_of<Kind>(operand, MakeSequence<3>{});
}

void add_panels(const ConvShape& shape, const ConvPiece& piece, const std::string& phase,
                PictureSize size, std::vector<Picture::Panel>& panels) {
  const bool of_data = shape.pass == ConvPass::backward_data,
             of_weights = shape.pass == ConvPass::backward_weight;
  const char *read = of_data ? "k" : "c", *written = of_data ? "c" : "k",
             *places = of_data ? "dhw" : "opq", *turned = of_weights ? ", transposed" : "";
  const auto title = [&](const char* matrix, const char* what, const char* suffix = "") {
    return fmt::format("{}{}{}: offsets of the {}", phase, matrix, suffix, what);
  };
  const Picture::Panel
      patches = panel_of<WindowKind::patches>(
          {piece.patches,
           title(of_weights ? "B" : "A", of_data ? "patches of y" : "patches of x", turned), "n",
           read, places, size},
          shape.rank),
      filters = panel_of<WindowKind::filters>(
          {piece.filters, title(of_weights ? "C" : "B", "filters of w"), written, read, "", size},
          shape.rank),
      pixels = panel_of<WindowKind::pixels>(
          {piece.pixels,
           title(of_weights ? "A" : "C", of_data ? "pixels of x" : "pixels of y", turned), "n",
           written, places, size},
          shape.rank);
  panels.push_back(of_weights ? pixels : patches);
  panels.push_back(of_weights ? patches : filters);
  panels.push_back(of_weights ? filters : pixels);
}

}  // namespace

Picture draw(const ShownConv& request) {
  const ConvProblem problem = shape_of(request.conv);
  planner::check_shapes(problem);
  if (problem.options.interleaved)
    throw Error(request.conv.layout + " is copied to nhwc first, so show that layout");
  const ConvShape shape = planner::grouped_shape(problem);

  std::vector<ConvPiece> phases;
  if (!shape.for_each_piece([&](const ConvPiece& piece) { phases.push_back(piece); }))
    throw Error(fmt::format("the strides give more than {} phases", ConvShape::most_pieces));
  constexpr std::size_t most_phases = 4;
  Picture drawn{to_string(request.conv)};
  for (std::size_t index = 0; index < std::min(phases.size(), most_phases); ++index) {
    const std::string phase =
        phases.size() > 1 ? fmt::format("Phase {} of {}, ", index + 1, phases.size()) : "";
    add_panels(shape, phases[index], phase, {request.rows, request.columns}, drawn.panels);
  }
  if (shape.groups > 1) drawn.title += fmt::format(": the first of {} groups", shape.groups);
  return drawn;
}

}  // namespace heddle::profiler
