#include "planner/tiled_offers.hpp"

#include <algorithm>

#include "heddle/kernel/gemm_rules.hpp"
#include "planner/config_menu.hpp"
#include "planner/kernel_uses.hpp"
#include "planner/repacking.hpp"
#include "planner/tiled_method.hpp"

namespace heddle::planner {
namespace {

/// A group may start anywhere, so vectors along the grouped dimension are not aligned.
bool cut_by_groups(const Matrix& matrix, Grouping grouping, bool is_a) {
  return matrix.unit() == UnitStride::row ? is_a && grouping == Grouping::m
                                          : grouping == Grouping::k;
}

double distinct_bytes(const Matrix& matrix, const GemmExtents& extents) {
  auto bytes = static_cast<double>(matrix.rows) * static_cast<double>(matrix.columns) *
               bytes_of(matrix.number);
  for (std::size_t i = 0; i < matrix.batch_strides.size(); ++i)
    bytes *= matrix.batch_strides[i] == 0 ? 1 : static_cast<double>(extents.batch[i]);
  return bytes;
}

bool on_lines(const StridedOperand& operand) {
  return operand.strides[1] * operand.element_bytes % 128 == 0;
}

/// One orientation of the problem, with some operands repacked.
class Preparation {
 public:
  Preparation(const NormalGemm& piece, const TiledChoice& choice)
      : choice_(choice),
        gemm_(choice.exchanged ? piece.exchange() : piece),
        extents_(gemm_.extents()) {
    traffic_ = {.a_bytes = distinct_bytes(gemm_.a, extents_),
                .b_bytes = distinct_bytes(gemm_.b, extents_),
                .c_bytes = distinct_bytes(gemm_.c, extents_),
                .output_aligned = output_aligned(gemm_),
                .output_row_major = gemm_.c.unit() != UnitStride::row};
    worthwhile_ =
        prepare(gemm_.a, choice.repacks_a, true) && prepare(gemm_.b, choice.repacks_b, false);
    traffic_.a_on_lines = choice.repacks_a || on_lines(gemm_.a.operand(extents_));
    traffic_.b_on_lines = choice.repacks_b || on_lines(gemm_.b.operand(extents_));
  }

  void offer(const PlanOptions& options, const DeviceInfo& device, Offers& offers) const {
    if (!worthwhile_) return;
    const StridedOperand a = gemm_.a.operand(extents_), b = gemm_.b.operand(extents_);
    const GemmFormat format = format_of(gemm_.a.form(), gemm_.b.form(), gemm_.c.form());
    for (const Config& base : bases(a, b, options.atom, device.target.target)) {
      for (const GemmGeometry& geometry :
           config_menu({base, format, device.target.target, choice_.exchanged, offers.breadth,
                        options.tile})) {
        const GemmSetup kernel{geometry, extents_};
        const char* refusal = words_for(flaw_of(geometry));
        if (refusal == nullptr) refusal = kernel.why_unreadable(a, b);
        if (offers.refusal == nullptr) offers.refusal = refusal;
        if (refusal != nullptr) continue;
        for (const GemmSetup& use : uses_of(kernel, device.processors)) {
          TiledChoice choice = choice_;
          choice.setup = use;
          offers.methods.push_back(std::make_unique<TiledMethod>(
              choice, estimate(choice, traffic_, device), device.processors));
        }
      }
    }
  }

 private:
  /// False if repacking is asked for but cannot help.
  bool prepare(Matrix& matrix, bool repacks, bool is_a) const {
    if (!repacks) return true;
    const StridedOperand operand = matrix.operand(extents_);
    const bool ideal = operand.suits_tma() && operand.vector_length() * operand.element_bytes == 16;
    if (ideal || !can_repack(matrix, extents_) ||
        cut_by_groups(matrix, gemm_.options->grouping, is_a))
      return false;
    matrix = repacked(matrix, extents_);
    return true;
  }

  std::vector<Config> bases(const StridedOperand& a, const StridedOperand& b, AtomKind atom,
                            Target target) const {
    const GemmOptions& options = *gemm_.options;
    const TargetInfo chip = describe(target);
    const bool a_cut = cut_by_groups(gemm_.a, options.grouping, true),
               b_cut = cut_by_groups(gemm_.b, options.grouping, false);
    Config base{.atom = atom == AtomKind::automatic ? best_atom(target, gemm_.a.number) : atom,
                .loader = LoaderKind::copy,
                .align = {a_cut ? 1 : a.vector_length(), b_cut ? 1 : b.vector_length()},
                .grouping = options.grouping,
                .f16_sums = options.f16_sums,
                .flush_subnormals = options.flush_subnormals && chip.flushes_subnormals};
    constexpr int tallest_tile = 256;
    if (chip.vendor == Vendor::amd && a.suits_buffer(tallest_tile) && b.suits_buffer(tallest_tile))
      base.loader = LoaderKind::buffer;
    std::vector<Config> bases = {base};
    if (chip.tma && a.suits_tma() && b.suits_tma() && !a_cut && options.grouping != Grouping::k) {
      base.loader = LoaderKind::tma;
      base.align = {};
      bases.insert(bases.begin(), base);
    }
    return bases;
  }

  TiledChoice choice_;
  NormalGemm gemm_;
  GemmExtents extents_;
  TiledTraffic traffic_;
  bool worthwhile_ = false;
};

}  // namespace

void offer_tiled(const NormalGemm& piece, const PlanOptions& options, const DeviceInfo& device,
                 Offers& offers) {
  for (const bool exchanged : {false, true}) {
    // A forced tile is meant for the user's own M and N.
    if (exchanged && (piece.options->grouping != Grouping::none || options.tile)) break;
    for (const int repacks : {0, 1, 2, 3}) {
      const TiledChoice choice{.setup = {},
                               .exchanged = exchanged,
                               .repacks_a = (repacks & 1) != 0,
                               .repacks_b = (repacks & 2) != 0};
      Preparation(piece, choice).offer(options, device, offers);
    }
  }
}

}  // namespace heddle::planner
