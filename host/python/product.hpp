// One call of heddle.matmul or heddle.grouped_matmul.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string_view>

#include "heddle/gemm.hpp"

namespace heddle::python {

namespace nb = nanobind;

/// A handle to None is an argument that was left out.
struct Keywords {
  nb::handle out;
  double alpha;
  double beta;
  nb::handle bias;
  std::optional<std::string_view> activation;
  nb::handle row_bias;
  nb::handle residual;
  nb::handle scale;
  nb::handle row_scale;
  nb::handle out_dtype;
  std::optional<std::string_view> functor;
  bool f16_sums;
  bool flush_subnormals;
  bool tf32;
  bool fast_fp8_sums;
  nb::handle a_block_scales;
  nb::handle b_block_scales;
};

/// `group_sizes` is a null handle for a product without groups.
nb::object multiply(nb::handle a, nb::handle b, nb::handle group_sizes, const Keywords& keywords);

/// A call that is about to run, as an observer sees it.
struct ObservedCall {
  GemmProblem problem;
  Device* device;
  Stream stream;
};

/// A ContextVar. While it holds a function, that is given an ObservedCall before each product.
nb::handle observer_variable();

}  // namespace heddle::python
