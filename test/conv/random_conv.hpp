// Draws convolutions: their geometry, types, layouts and epilogues.
#pragma once

#include <fmt/core.h>

#include <numeric>

#include "conv/plans.hpp"
#include "reference/scratch.hpp"
#include "support/layouts.hpp"
#include "support/random.hpp"

namespace heddle::test {

inline std::string describe(const ConvProblem& problem) {
  std::string text = fmt::format("pass {}, {} groups, {}{}; axes", static_cast<int>(problem.pass),
                                 problem.options.groups, epilogue_of(problem.options),
                                 problem.options.tf32 ? ", tf32" : "");
  for (const ConvAxis& axis : problem.options.axes)
    text += fmt::format(" {{{}, {}, {}, {}}}", axis.stride, axis.before, axis.after, axis.dilation);
  return text + layout_of("x", problem.x) + layout_of("w", problem.w) + layout_of("y", problem.y) +
         layout_of("scale", problem.options.scale) + layout_of("bias", problem.options.bias) +
         layout_of("residual", problem.options.residual);
}

class ConvSource {
 public:
  /// `form` draws most of what decides the kernels, and `random` the rest.
  ConvSource(Random& form, Random& random) : form_(&form), random_(&random) {}

  /// Its pointers say only how they are aligned.
  ConvProblem draw(ConvPass pass, i64 most_images = 3) {
    Random &form = *form_, &r = *random_;
    using enum DataType;
    const DataType type = form.among(std::array{f16, f16, f16, f16, bf16, f32, f32, f64, i8, u8});
    ConvProblem problem{{}, {}, {}, {}, pass};
    ConvOptions& options = problem.options;
    options.tf32 = type == f32 && form.one_in(4);
    const bool depthwise = form.one_in(6);
    options.groups =
        static_cast<int>(depthwise ? r.among({3, 8, 20}) : r.among({1, 1, 1, 1, 2, 3, 8}));
    const auto channels = [&] {
      return depthwise             ? 1
             : options.groups == 8 ? r.among({2, 4, 8, 16})
                                   : r.among({1, 3, 4, 8, 13, 24, 32, 40, 64, 64, 72});
    };
    const i64 each = channels(), filters = depthwise && r.one_in(4) ? 2 : channels();
    std::vector<i64> x = {r.between(1, most_images), options.groups * each},
                     w = {options.groups * filters, each};
    const i64 rank = form.among({1, 2, 2, 2, 3});
    const bool pointwise = form.one_in(5);
    for (i64 i = 0; i < rank; ++i) {
      const auto small = [&](std::initializer_list<i64> values) {
        return static_cast<int>(r.among(values));
      };
      const ConvAxis axis =
          pointwise ? ConvAxis{small({1, 1, 2})}
                    : ConvAxis{small({1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 9}), small({0, 1, 1, 3}),
                               small({0, 1, 1, 2}), small({1, 1, 1, 2, 3})};
      w.push_back(pointwise ? 1 : r.between(1, rank == 3 ? 3 : r.one_in(4) ? 7 : 4));
      x.push_back(std::max<i64>(axis.covered_by(w.back()) - axis.before - axis.after, 1) +
                  r.between(0, rank == 1   ? 150
                               : rank == 2 ? 13
                                           : 4));
      options.axes.push_back(axis);
    }
    const Tensor y = conv_result({nullptr, type, x}, {nullptr, type, w}, options);
    options.interleaved = form.one_in(12);
    layout_ = form.among({0, 0, 0, 1, 1, 2});
    problem.x = tensor(type, x, options.interleaved);
    problem.w = tensor(type, w, options.interleaved);
    problem.y = tensor(type, {y.extents.begin(), y.extents.begin() + y.rank}, options.interleaved);
    add_epilogue(problem, type, pass == ConvPass::forward ? w[0] : x[1]);
    return problem;
  }

 private:
  void add_epilogue(ConvProblem& problem, DataType type, i64 channels) {
    Random& r = *form_;
    ConvOptions& options = problem.options;
    Tensor& out = *planner::conv_slots(problem)[Slot::c];
    if (type != DataType::f64 && r.one_in(4)) out.type = DataType::f32;
    const bool plain = r.one_in(2);
    if (plain && is_byte(out.type)) out.type = DataType::i32;
    if (out.type != type) out.data = nullptr;  // its offset may be no whole element now
    if (plain) return;
    options.alpha = is_byte(out.type) ? 1.0 / 512 : r.one_in(2) ? 0.5 : 1;
    options.beta = r.one_in(3) ? -1 : 0;
    options.activation = static_cast<Activation>(r.one_in(2) ? r.between(1, 5) : 0);
    if (r.one_in(2)) {
      options.residual = out;
      if (r.one_in(2)) options.residual.strides.at(r.between(0, out.rank - 1)) = 0;
    }
    if (problem.pass == ConvPass::backward_weight) return;
    if (r.one_in(2)) options.bias = Tensor(nullptr, DataType::f32, {channels});
    if (r.one_in(3)) options.scale = Tensor(nullptr, DataType::f32, {r.one_in(3) ? 1 : channels});
  }

  /// Channels last, channels first, or any order with gaps and reversals.
  Tensor tensor(DataType type, std::vector<i64> extents, bool interleaved) {
    Random& r = *random_;
    if (interleaved) {
      extents.push_back(std::gcd(extents[1], r.among({4, 32})));
      extents[1] /= extents.back();
    }
    const i64 layout = r.one_in(8) ? r.between(0, 2) : layout_;
    std::vector<int> order(extents.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (layout == 0) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    if (layout == 2) r.shuffle(order);
    Tensor result(
        reference::placeholder(0, layout == 2 ? size_of(type) * r.among({0, 0, 1, 4}) : 0), type,
        extents);
    i64 stride = 1;
    for (const int d : order) {
      result.strides.at(d) = layout == 2 && r.one_in(5) ? -stride : stride;
      stride *= extents[d] + (layout == 2 ? r.among({0, 0, 1, 8}) : 0);
    }
    return result;
  }

  Random* form_;
  Random* random_;
  i64 layout_ = 0;
};

}  // namespace heddle::test
