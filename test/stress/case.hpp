// One problem of any operation, with the plan that it is to run by.
#pragma once

#include <variant>

#include "gemm/random_problem.hpp"
#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"

namespace heddle::test {

struct Case {
  std::variant<Shape, ConvProblem, EinsumProblem> problem;
  PlanOptions options{};
  std::uint64_t seed = 0;  ///< of the emulator's order of threads, and of a GEMM's data

  /// An einsum has none, nor a problem whose options rule out every kernel.
  std::vector<Candidate> candidates(const DeviceInfo& device) const;
  /// The names of those that differ from `choice` only in what their kernels take as arguments.
  std::vector<std::string> variants_of(const std::string& choice, const DeviceInfo& device) const;
  std::vector<KernelSource> kernels(const DeviceInfo& device) const;
  /// Runs it between guard bands. Says what was wrong, if anything.
  std::string fault(Device& device) const;
};

std::string to_string(const Case& subject);

}  // namespace heddle::test
