#include "heddle/conv.hpp"

#include <fmt/core.h>

#include "conv/geometry.hpp"
#include "conv/plans.hpp"
#include "conv/routes.hpp"
#include "planner/recent_plans.hpp"
#include "types/extents.hpp"

namespace heddle {
namespace planner {
namespace {

/// With the output's rank and extents.
Tensor broadcast_to(const Tensor& term, const Tensor& output) {
  Tensor result = output;
  result.data = term.data;
  result.type = term.type;
  for (int place = 1; place <= output.rank; ++place)
    result.strides.at(output.rank - place) =
        from_end(term, place) > 1 ? term.strides.at(term.rank - place) : 0;
  return result;
}

/// Places a problem's tensors. Interleaved ones are copied to channels-last in the workspace.
class Placement {
 public:
  Placement(const ConvProblem& problem, LaunchList& list)
      : problem_(problem), options_(gemm_options(problem.options)), list_(list) {
    ConvProblem plain = problem;
    plain.options.interleaved = false;
    for (const Slot slot : {Slot::a, Slot::b, Slot::c}) {
      Tensor* tensor = conv_slots(plain)[slot];
      *tensor = place(*tensor, slot,
                      tensor == &plain.x   ? conv_.x
                      : tensor == &plain.w ? conv_.w
                                           : conv_.y);
    }
    conv_.shape = grouped_shape(plain);
    if (options_.residual.present()) {
      const Tensor residual = broadcast_to(options_.residual, *slots_of(problem)[Slot::c]);
      conv_.residual_layout = group_of(place(residual, Slot::residual, conv_.residual),
                                       conv_.of_weights(), conv_.shape.groups);
    }
    conv_.options = &options_;
    if (problem.pass != ConvPass::backward_data) skip_unread_pixels();
    // The epilogue's tensors follow the channels of the output.
    if (problem.pass == ConvPass::forward ||
        !(options_.scale.present() || options_.bias.present() || options_.residual.present()))
      fold_last_axis();
  }
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;

  const PlacedConv& conv() const { return conv_; }
  const std::vector<Copy>& before() const { return before_; }
  const std::vector<Copy>& after() const { return after_; }

 private:
  /// Returns the tensor as the kernels see it.
  Tensor place(const Tensor& tensor, Slot slot, Placed& placed) {
    placed = {{slot}, tensor.type, alignment_of(tensor.data)};
    return problem_.options.interleaved ? deinterleaved(tensor, placed) : tensor;
  }

  Tensor deinterleaved(const Tensor& tensor, Placed& placed) {
    const i64 run = from_end(tensor, 1);
    std::vector<i64> extents(tensor.extents.begin(), tensor.extents.begin() + tensor.rank - 1);
    extents[1] *= run;
    const Tensor plain = packed(tensor.type, extents, /*channels_last=*/true);
    const Slot slot = placed.address.slot;
    Copy copy{placed,
              {keep(list_, plain.strides[0] * extents[0] * size_of(tensor.type)), tensor.type}};
    for (int d = 0; d < tensor.rank; ++d) {
      copy.axes.push_back({tensor.extents.at(d),
                           {tensor.strides.at(d), d == 1            ? run
                                                  : d == plain.rank ? 1
                                                                    : plain.strides.at(d)}});
    }
    if (slot != Slot::c || options_.beta != 0) before_.push_back(copy);
    if (slot == Slot::c) after_.push_back(reversed(copy));
    placed = copy.to;
    return plain;
  }

  /// A stride under a single tap is only a longer stride of x.
  void skip_unread_pixels() {
    ConvShape& shape = conv_.shape;
    for (int i = 0; i < shape.rank; ++i) {
      ConvAxis& axis = shape.axes[i];
      if (shape.w.extents[2 + i] > 1 || axis.before + axis.after > 0) continue;
      conv_.halved.at(i) = axis.stride == 2 && shape.x.extents[2 + i] % 2 == 0;
      shape.x.extents[2 + i] = shape.y.extents[2 + i];
      shape.x.strides[2 + i] *= axis.stride;
      axis = {};
    }
  }

  /// Pixels that always lie under a filter together are one pixel with more channels.
  void fold_last_axis() {
    ConvShape& shape = conv_.shape;
    ConvAxis& axis = shape.axes[shape.rank - 1];
    const int d = shape.rank + 1;
    const auto dense = [&](const ConvTensor& tensor) {
      return tensor.strides[d] == tensor.extents[1] &&
             (tensor.strides[1] == 1 || tensor.extents[1] == 1);
    };
    const auto fold = static_cast<int>(std::gcd(std::gcd(axis.stride, axis.before),
                                                std::gcd(shape.x.extents[d], shape.w.extents[d])));
    if (fold == 1 || axis.dilation > 1 || shape.groups > 1 || !dense(shape.x) || !dense(shape.w) ||
        shape.x.extents[1] * fold >= ConvShape::longest)
      return;
    for (ConvTensor* tensor : {&shape.x, &shape.w}) {
      tensor->extents[1] = tensor->strides[d] *= fold;
      tensor->strides[1] = 1;
      tensor->extents[d] /= fold;
    }
    axis = {axis.stride / fold, axis.before / fold, axis.after / fold};
  }

  const ConvProblem& problem_;
  GemmOptions options_;
  LaunchList& list_;
  PlacedConv conv_;
  std::vector<Copy> before_, after_;
};

bool is_empty(const ConvProblem& problem) {
  check_shapes(problem);
  return footprint_of(*slots_of(problem)[Slot::c]).empty();
}

}  // namespace

BySlot<const Tensor*> slots_of(const ConvProblem& problem) { return conv_slots(problem); }

Decision decide(const ConvProblem& problem, const PlanOptions& options, const DeviceInfo& device) {
  Decision decision{empty_choice, {}};
  if (is_empty(problem)) return decision;
  const Placement placement(problem, decision.list);
  for (const Copy& copy : placement.before()) lower(copy, device.processors, decision.list);
  decision.choice = lower(placement.conv(), options, device, decision.list);
  for (const Copy& copy : placement.after()) lower(copy, device.processors, decision.list);
  return decision;
}

std::vector<std::string> choices_near(const ConvProblem& problem, const PlanOptions& options,
                                      const DeviceInfo& device) {
  LaunchList scratch;
  return choices_near(Placement(problem, scratch).conv(), options, device);
}

const Plan& recent_plan(const ConvProblem& problem, Device& device) {
  const ConvOptions& o = problem.options;
  std::string what =
      "conv" + key_of(problem.pass, o.groups, o.interleaved, o.alpha == 1, o.beta == 0,
                      o.activation, o.flush_subnormals, o.tf32, o.axes.size());
  for (const ConvAxis& axis : o.axes)
    what += key_of(axis.stride, axis.before, axis.after, axis.dilation);
  return recent_plan(what += o.functor, slots_of(problem), device,
                     [&] { return plan_conv(problem, {}, device); });
}

}  // namespace planner

std::vector<Candidate> conv_candidates(const ConvProblem& problem, const PlanOptions& options,
                                       const DeviceInfo& device) {
  if (planner::is_empty(problem)) return {{planner::empty_choice, 0, "the output is empty"}};
  planner::LaunchList scratch;
  return planner::candidates_of(planner::Placement(problem, scratch).conv(), options, device);
}

Plan plan_conv(const ConvProblem& problem, const PlanOptions& options, Device& device) {
  planner::Decision decision = planner::decide(problem, options, device.info());
  const auto tensors = planner::slots_of(problem);
  BySlot<const char*> names = slot_names;
  for (const Slot slot : {Slot::a, Slot::b, Slot::c})
    names[slot] = tensors[slot] == &problem.x ? "x" : tensors[slot] == &problem.w ? "w" : "y";
  return planner::plan_of(std::move(decision), planner::PointerCheck(tensors, names), tensors,
                          {problem.options.alpha, problem.options.beta}, device);
}

void conv(const ConvProblem& problem, Stream stream, Device& device) {
  planner::run_call(planner::recent_plan(problem, device), planner::slots_of(problem),
                    {problem.options.alpha, problem.options.beta}, nullptr, stream);
}

}  // namespace heddle
