// One way to compute a GEMM. Each family of kernels offers its own, and the planner takes the
// cheapest.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "planner/launch_list.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

class Method {
 public:
  virtual ~Method() = default;
  /// Tuning files hold it, so it must keep its meaning.
  virtual std::string name() const = 0;
  virtual double estimate_us() const = 0;
  /// The terms of the estimate, in words.
  virtual std::string reason() const = 0;
  virtual void lower(const NormalGemm& piece, LaunchList& list) const = 0;
};

using Methods = std::vector<std::unique_ptr<Method>>;

/// The planner weighs the staples. The tuner and a named choice have all methods.
enum class Breadth { staples, all };

struct Offers {
  Breadth breadth = Breadth::staples;
  /// If this is a plan's name, methods with another family, tile or preparation may be left out.
  std::string_view sought{};
  Methods methods{};
  /// Why a method that the options asked for was not offered.
  const char* refusal = nullptr;

  /// Whether the plan that is sought, if any, may be of the family whose names start so.
  bool wants(std::string_view family) const { return sought.empty() || sought.starts_with(family); }
};

}  // namespace heddle::planner
