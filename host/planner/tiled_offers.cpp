#include "planner/tiled_offers.hpp"

#include <algorithm>

#include "planner/config_menu.hpp"
#include "planner/epilogue_lowering.hpp"
#include "planner/flaw_words.hpp"
#include "planner/kernel_uses.hpp"
#include "planner/tiled_method.hpp"

namespace heddle::planner {
namespace {

double padding_of(const Matrix& matrix) {
  return matrix.windowed() ? 1 - 1.0 * matrix.window.channels / matrix.window.tap_columns.value()
                           : 0;
}

bool scattered(const Matrix& matrix) {
  return !matrix.windowed() && matrix.unit() == UnitStride::neither &&
         std::abs(matrix.column_stride) * bytes_of(matrix.number) >= 32 && matrix.columns > 1;
}

i64 row_bytes(const StridedOperand& operand) { return operand.bytes_in(operand.strides[1]); }

/// The problem as the kernel sees it after one preparation.
class Prepared {
 public:
  Prepared(NormalGemm g, const Preparation& how, int processors)
      : how_(how), gemm_(std::move(g)), extents_(gemm_.extents()) {
    const double a_bytes = distinct_bytes(gemm_.a, extents_),
                 b_bytes = distinct_bytes(gemm_.b, extents_);
    LaunchList passes;
    WorkspaceCursor workspace(passes);
    prepare(gemm_, how, processors, workspace, passes);
    operands_ = gemm_.operands();
    traffic_ = {.a_bytes = distinct_bytes(gemm_.a, extents_),
                .b_bytes = distinct_bytes(gemm_.b, extents_),
                .c_bytes = distinct_bytes(gemm_.c, extents_),
                .pre_passes = static_cast<int>(passes.launches.size()),
                .a_row_bytes = how.repacks_a ? 0 : row_bytes(operands_.a),
                .b_row_bytes = how.repacks_b ? 0 : row_bytes(operands_.b),
                .store_length = store_length(gemm_),
                .output_row_major = gemm_.c.unit() != UnitStride::row,
                .a_windowed = gemm_.a.windowed(),
                .b_windowed = gemm_.b.windowed(),
                .c_windowed = gemm_.c.windowed(),
                .a_scattered = scattered(gemm_.a),
                .b_scattered = scattered(gemm_.b),
                .c_scattered = gemm_.c.windowed() && gemm_.c.unit() == UnitStride::neither,
                .a_padding = padding_of(gemm_.a),
                .b_padding = padding_of(gemm_.b),
                .epilogue = epilogue_form(gemm_)};
    traffic_.epilogue.staged = can_stage(gemm_);
    const bool only_sums = gemm_.coding == Coding::zero_points && !how.repacks_b;
    traffic_.pre_pass_bytes = only_sums ? a_bytes + b_bytes
                                        : how.repacks_a * (a_bytes + traffic_.a_bytes) +
                                              how.repacks_b * (b_bytes + traffic_.b_bytes);
  }

  void offer(const PlanOptions& options, const DeviceInfo& device, Offers& offers) const {
    for (const Config& base : bases()) {
      for (const GemmGeometry& geometry : config_menu(
               {base, gemm_.format(), how_.target, how_.exchanged, offers.breadth, options.tile,
                extents_.k * bits_in(gemm_.b.number) <= 64 * 8, offers.sought})) {
        const GemmSetup kernel{geometry, extents_};
        const char* refusal = words_for(flaw_of(geometry));
        if (refusal == nullptr) refusal = kernel.why_unreadable(operands_);
        if (offers.refusal == nullptr) offers.refusal = refusal;
        if (refusal != nullptr) continue;
        for (const GemmSetup& use : uses_of(kernel, device.processors)) {
          const TiledChoice choice{use, how_};
          offers.methods.push_back(std::make_unique<TiledMethod>(
              choice, estimate(choice, traffic_, device), device.processors));
        }
      }
    }
  }

 private:
  std::vector<Config> bases() const {
    const GemmOptions& options = *gemm_.options;
    const TargetInfo chip = describe(how_.target);
    const StridedOperand &a = operands_.a, &b = operands_.b;
    const bool a_cut = cut_by_groups(gemm_.a, options.grouping, true),
               b_cut = cut_by_groups(gemm_.b, options.grouping, false);
    const bool half_vectors =
        traffic_.store_length > 1 && traffic_.store_length < per_16_bytes(gemm_.c.number);
    Config base{
        .atom = how_.atom,
        .loader = LoaderKind::copy,
        .align = {a_cut ? 1 : a.vector_length(), b_cut ? 1 : b.vector_length(),
                  half_vectors ? traffic_.store_length : 0},
        .grouping = options.grouping,
        .f16_sums = options.f16_sums,
        .flush_subnormals = options.flush_subnormals && chip.flushes_subnormals,
        .tf32 = stand_in(how_.target, how_.atom, gemm_.b.number, options.tf32) == Number::tf32,
        .fast_fp8_sums = options.fast_fp8_sums};
    constexpr int tallest_tile = 256;
    if (chip.vendor == Vendor::amd && a.suits_buffer(tallest_tile) && b.suits_buffer(tallest_tile))
      base.loader = LoaderKind::buffer;
    std::vector<Config> bases = {base};
    if (chip.tma && a.suits_tma() && b.suits_tma() && !a_cut && options.grouping != Grouping::k) {
      base.loader = LoaderKind::tma;
      base.align.a = base.align.b = 0;
      bases.insert(bases.begin(), base);
    }
    return bases;
  }

  Preparation how_;
  NormalGemm gemm_;
  GemmExtents extents_;
  StridedOperands operands_;
  TiledTraffic traffic_;
};

/// FMA needs no pre-pass for f32, and so wins where the problem is small or thin.
std::vector<AtomKind> atoms_for(const NormalGemm& piece, const PlanOptions& options,
                                Target target) {
  if (options.atom != AtomKind::automatic) return {options.atom};
  const AtomKind fastest = default_atom(target, piece.a.number, piece.options->tf32);
  if (piece.a.number != Number::f32 || fastest == AtomKind::dlops) return {fastest};
  return {fastest, AtomKind::dlops};
}

/// A forced tile is meant for the user's own M and N, but a packed operand must be the kernel's a.
std::vector<bool> exchanges_for(const NormalGemm& piece, const PlanOptions& options) {
  if (piece.coding == Coding::group_scales) return {true};
  if (piece.coding == Coding::sparse || piece.options->grouping != Grouping::none || options.tile)
    return {false};
  return {false, true};
}

}  // namespace

void offer_tiled(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                 Offers& offers) {
  const Target target = device.target.target;
  for (const AtomKind atom : atoms_for(piece, options, target)) {
    for (const bool exchanged : exchanges_for(piece, options)) {
      for (const int repacks : {0, 1, 2, 3}) {
        const Preparation how{exchanged, (repacks & 1) != 0, (repacks & 2) != 0, target, atom};
        if (!offers.sought.empty() && offers.sought.find(name_of(how)) == std::string_view::npos)
          continue;
        NormalGemm g = oriented(piece, how);
        if (is_useful(g, how))
          Prepared(std::move(g), how, device.processors).offer(options, device, offers);
      }
    }
  }
  if (offers.refusal == nullptr) offers.refusal = "an operand is too large for its pre-pass";
}

}  // namespace heddle::planner
