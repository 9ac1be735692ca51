// The tiled GEMM, with its pre-pass and its reduction, as a method.
#pragma once

#include "planner/cost_model.hpp"
#include "planner/method.hpp"

namespace heddle::planner {

class TiledMethod : public Method {
 public:
  TiledMethod(const TiledChoice& choice, const Estimate& estimate, int processors)
      : choice_(choice), estimate_(estimate), processors_(processors) {}

  std::string name() const override;
  double estimate_us() const override { return estimate_.total_us; }
  std::string reason() const override { return to_string(estimate_); }
  void lower(const NormalGemm& piece, LaunchList& list) const override;

 private:
  TiledChoice choice_;
  Estimate estimate_;
  int processors_;
};

/// Its part of a method's name.
std::string name_of(const Preparation& how);

}  // namespace heddle::planner
