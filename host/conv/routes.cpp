#include "conv/routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "conv/direct_method.hpp"
#include "conv/joined_groups.hpp"
#include "planner/planner.hpp"

namespace heddle::planner {
namespace {

/// A route copies some images to channels-last in the workspace, and lays out the GEMM's taps.
struct Route {
  bool copies_patches = false;
  bool copies_pixels = false;
  int tap_columns = 0;
  bool batches_images = false;
  bool copies_filters = false;
  int joined_groups = 1;
};

bool suits_tiles(const ConvTensor& tensor, const Placed& placed, int groups) {
  i64 bits = placed.alignment / size_of(placed.type) | (groups > 1 ? tensor.group_stride : 0);
  for (int d = 0; d < ConvTensor::max_rank; ++d)
    bits |= d != 1 && tensor.extents[d] > 1 ? tensor.strides[d] : 0;
  return tensor.strides[1] == 1 && bits % per_16_bytes(placed.type) == 0;
}

/// The channels of a pixel in a copy: whole vectors of 16 bytes, or one of 8.
int room_for(i64 channels, DataType type) {
  const int vector = per_16_bytes(type);
  return static_cast<int>(round_up(channels, 2 * channels <= vector ? vector / 2 : vector));
}

/// A copy can fill so many channels with zeros.
constexpr int most_filled = 32;

/// The convolution as its GEMMs see it on a route, with the copies before and after them.
class Routed {
 public:
  Routed(const PlacedConv& given, const Route& route, LaunchList& list)
      : conv_(given), route_(route) {
    if (route.joined_groups > 1) after_.push_back(join_groups(conv_, route.joined_groups, list));
    channels_ = conv_.layout(Role::patches).extents[1];
    if (route.copies_patches) {
      const int room = room_for(channels_, conv_.placed(Role::patches).type);
      const bool fills = room != channels_ && room <= most_filled && room == route.tap_columns;
      before_.push_back(copy_in(Role::patches, 1, fills, list));
      if (fills && !conv_.of_weights())
        before_.push_back(
            copy_in(Role::filters, conv_.shape.pass == ConvPass::forward ? 1 : 0, true, list));
      else if (route.copies_filters && !conv_.of_weights())
        stage(Role::filters, list);
    }
    if (route.copies_filters && conv_.of_weights()) stage(Role::filters, list);
    if (route.copies_pixels) stage(Role::pixels, list);
    pieces_ = conv_.pieces();
    for (Piece& piece : pieces_) piece.pad_taps(route.tap_columns);
    // The piece with the most taps comes first, and names the plan.
    std::ranges::stable_sort(pieces_, std::greater<>(),
                             [](const Piece& piece) { return taps_in(piece.patches.window); });
    for (const Piece& piece : pieces_) {
      if (auto gemm = conv_.gemm_of(piece, route.batches_images))
        gemms_.push_back(std::move(*gemm));
    }
  }

  bool possible() const { return gemms_.size() == pieces_.size(); }

  /// For the first piece.
  Methods methods(const PlanOptions& options, const DeviceInfo& device, Breadth breadth,
                  std::string_view sought) const {
    return methods(0, options, device, breadth, sought);
  }

  /// The copies, and the other pieces by the cheapest method for each of the first few.
  double other_us(const DeviceInfo& device) const {
    double us = 0;
    const std::size_t others = pieces_.size() - 1, sampled = std::min<std::size_t>(others, 3);
    for (std::size_t i = 1; i <= sampled; ++i)
      us += methods(i, {}, device, Breadth::staples).front()->estimate_us() *
            static_cast<double>(others) / static_cast<double>(sampled);
    for (const auto* copies : {&before_, &after_}) {
      for (const Copy& copy : *copies) us += estimate_us(copy, device);
    }
    return us;
  }

  /// What the route adds to a method's name.
  std::string suffix() const {
    const bool of_data = conv_.shape.pass == ConvPass::backward_data;
    return fmt::format(
        "{}{}{}{}{}{}",
        route_.joined_groups > 1 ? fmt::format("-join{}", route_.joined_groups) : "",
        route_.tap_columns != channels_ ? fmt::format("-tap{}", route_.tap_columns) : "",
        route_.batches_images ? "-images" : "",
        (of_data ? route_.copies_pixels : route_.copies_patches) ? "-copyX" : "",
        (of_data ? route_.copies_patches : route_.copies_pixels) ? "-copyY" : "",
        route_.copies_filters && conv_.of_weights() ? "-copyW" : "");
  }

  void lower(const Method& first, const PlanOptions& options, const DeviceInfo& device,
             LaunchList& list) const {
    for (const Copy& copy : before_) planner::lower(copy, device.processors, list);
    first.lower(gemms_.front(), list);
    for (std::size_t i = 1; i < gemms_.size(); ++i)
      methods(i, options, device, Breadth::staples).front()->lower(gemms_[i], list);
    for (const Copy& copy : after_) planner::lower(copy, device.processors, list);
  }

 private:
  Methods methods(std::size_t piece, const PlanOptions& options, const DeviceInfo& device,
                  Breadth breadth, std::string_view sought = {}) const {
    const NormalGemm& g = gemms_[piece];
    Offers offers{breadth, sought, methods_for(g, options, device, breadth, sought)};
    const bool as_given = !route_.copies_patches && !route_.copies_pixels &&
                          !route_.batches_images && route_.tap_columns == channels_ &&
                          route_.joined_groups == 1;
    if ((as_given || g.k == 0) && !options.tile && offers.wants("direct") &&
        (options.atom == AtomKind::automatic || options.atom == AtomKind::dlops))
      offer_direct(conv_, pieces_[piece], device, offers);
    std::ranges::stable_sort(offers.methods, {}, &Method::estimate_us);
    return std::move(offers.methods);
  }

  void stage(Role role, LaunchList& list) {
    const Copy copy = copy_in(role, 1, false, list);
    if (role != conv_.output() || conv_.options->beta != 0) before_.push_back(copy);
    if (role == conv_.output()) after_.push_back(reversed(copy));
  }

  /// Moves a tensor to the workspace, where dimension `inner` is contiguous.
  Copy copy_in(Role role, int inner, bool fills, LaunchList& list) {
    ConvTensor& tensor = conv_.layout(role);
    Placed& placed = conv_.placed(role);
    Copy copy{placed, placed};
    const i64 present = tensor.extents[inner], room = room_for(present, placed.type);
    if (fills) tensor.extents[inner] = room;
    copy.axes.push_back(
        {tensor.extents[inner], {std::exchange(tensor.strides[inner], 1), 1}, present});
    // Reading the skipped elements too keeps the loads wide, where they share sectors anyway.
    for (int i = conv_.shape.rank - 1, run = 1;
         i >= 0 && role == Role::patches && conv_.halved.at(i) && run <= 32 &&
         tensor.strides[2 + i] == 2 * run;
         --i) {
      copy.axes.push_back({2, {run, 0}, 2, 1});
      run *= 2 * static_cast<int>(std::min<i64>(tensor.extents[2 + i], 64));
    }
    i64 size = room;
    const auto add = [&](i64 extent, i64& stride) {
      copy.axes.push_back({extent, {std::exchange(stride, size), size}});
      size *= extent;
    };
    if (role != Role::filters) add(conv_.shape.groups, tensor.group_stride);
    for (int d = conv_.shape.rank + 1; d >= 0; --d) {
      if (d != inner) add(tensor.extents[d], tensor.strides[d]);
    }
    if (role == Role::filters) add(conv_.shape.groups, tensor.group_stride);
    copy.to = placed = {keep(list, size * size_of(placed.type)), placed.type};
    return copy;
  }

  PlacedConv conv_;
  Route route_;
  i64 channels_ = 0;  ///< of the patches, before any are filled in
  std::vector<Copy> before_, after_;
  std::vector<Piece> pieces_;
  std::vector<NormalGemm> gemms_;  ///< of the pieces
};

std::vector<Route> routes_of(PlacedConv conv, const DeviceInfo& device) {
  const ConvTensor &source = conv.layout(Role::patches), &pixels = conv.layout(Role::pixels);
  const DataType type = conv.placed(Role::patches).type;
  const auto channels = static_cast<int>(source.extents[1]);
  const int groups = conv.shape.groups, vector = per_16_bytes(type);
  const auto filled = [&](const ConvTensor& tensor) {
    return std::ranges::count(std::span(tensor.extents, conv.shape.rank + 2), 0) == 0;
  };
  if (!filled(source) || !filled(pixels)) return {{.tap_columns = channels}};
  double taps = 1;
  for (int i = 0; i < conv.shape.rank; ++i)
    taps *= static_cast<double>(conv.shape.w.extents[2 + i]);
  const bool pointwise = taps == 1;

  std::vector<Route> routes;
  for (const bool copies_patches : {false, true}) {
    const bool ready = suits_tiles(source, conv.placed(Role::patches), groups);
    if (copies_patches && ready) continue;
    std::set<int> widths = {channels};
    if (copies_patches && room_for(channels, type) <= most_filled)
      widths.insert(room_for(channels, type));
    // TMA loads each tap in whole rows of a tile, of 64 or 128 bytes.
    if (describe(device.target.target).tma && !pointwise && groups == 1 &&
        (ready || copies_patches))
      widths.insert({round_up(channels, 4 * vector), round_up(channels, 8 * vector)});
    std::erase_if(widths, [&](int width) { return width > channels && taps * width > most_tiles; });
    for (const bool copies_pixels : {false, true}) {
      if (copies_pixels && (suits_tiles(pixels, conv.placed(Role::pixels), groups) ||
                            (!conv.of_weights() && pixels.strides[1] == 1)))
        continue;
      // The GEMM's own repacking would gather such filters an element at a time.
      const bool scattered = !pointwise && conv.shape.w.strides[1] != 1;
      const bool copies_filters =
          scattered && copies_patches && !conv.of_weights() && size_of(type) <= 2;
      for (const int width : widths) {
        routes.push_back({copies_patches, copies_pixels, width, false, copies_filters});
        if (scattered && conv.of_weights())
          routes.push_back({copies_patches, copies_pixels, width, false, true});
      }
      if (pointwise && !conv.of_weights() && source.extents[0] > 1 &&
          conv.options->functor.empty() && !(copies_pixels || (ready && pixels.strides[1] == 1)))
        routes.push_back({copies_patches, false, channels, true});
    }
  }
  if (const int count = groups_to_join(conv); count > 1) {
    LaunchList scratch;
    join_groups(conv, count, scratch);
    for (Route route : routes_of(conv, device)) {
      route.joined_groups = count;
      routes.push_back(route);
    }
  }
  return routes;
}

struct Way {
  Route route;
  std::unique_ptr<Method> method;
  Candidate candidate;
};

/// The cheapest first. Where a plan is `sought`, as in Offers, they are not weighed in full.
std::vector<Way> ways_of(const PlacedConv& conv, const PlanOptions& options,
                         const DeviceInfo& device, Breadth breadth, std::string_view sought = {}) {
  std::vector<Way> ways;
  std::string refusal;
  for (const Route& route : routes_of(conv, device)) {
    LaunchList scratch;
    const Routed routed(conv, route, scratch);
    const std::string suffix = routed.suffix();
    if (!routed.possible() || (!sought.empty() && !sought.ends_with(suffix))) continue;
    const double other_us = sought.empty() ? routed.other_us(device) : 0;
    Methods methods;
    try {
      methods = routed.methods(options, device, breadth, sought);
    } catch (const Error& error) {
      refusal = error.what();  // a forced tile or atom may suit another route
    }
    for (auto& method : methods) {
      ways.push_back(
          {route, nullptr, {method->name() + suffix, method->estimate_us() + other_us, ""}});
      ways.back().method = std::move(method);
    }
  }
  if (ways.empty() && sought.empty()) throw Error(refusal);
  std::ranges::stable_sort(ways, {}, [](const Way& way) { return way.candidate.estimate_us; });
  return ways;
}

}  // namespace

std::vector<Candidate> candidates_of(const PlacedConv& conv, const PlanOptions& options,
                                     const DeviceInfo& device) {
  const std::string preferred =
      ways_of(conv, options, device, Breadth::staples).front().candidate.choice;
  std::vector<Candidate> all;
  for (const Way& way : ways_of(conv, options, device, Breadth::all)) {
    const double other_us = way.candidate.estimate_us - way.method->estimate_us();
    all.push_back(way.candidate);
    all.back().reason =
        way.method->reason() +
        (other_us > 0 ? fmt::format("; {:.1f} of copies and further phases", other_us) : "");
  }
  std::ranges::stable_partition(all, [&](const Candidate& c) { return c.choice == preferred; });
  return all;
}

std::vector<std::string> choices_near(const PlacedConv& conv, const PlanOptions& options,
                                      const DeviceInfo& device) {
  std::vector<std::string> names;
  for (Way& way : ways_of(conv, options, device, Breadth::all, options.choice))
    names.push_back(std::move(way.candidate.choice));
  return names;
}

std::string lower(const PlacedConv& conv, const PlanOptions& options, const DeviceInfo& device,
                  LaunchList& list) {
  for (const Breadth breadth : {Breadth::staples, Breadth::all}) {
    for (const Way& way : ways_of(conv, options, device, breadth, options.choice)) {
      if (!options.choice.empty() && way.candidate.choice != options.choice) continue;
      Routed(conv, way.route, list).lower(*way.method, options, device, list);
      return way.candidate.choice;
    }
  }
  throw Error(fmt::format("\"{}\" is not among this convolution's candidates on {}", options.choice,
                          to_string(device.target)));
}

}  // namespace heddle::planner
