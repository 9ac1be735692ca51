// Says how a failing problem's tensors lie.
#pragma once

#include <fmt/core.h>

#include "heddle/tensor.hpp"
#include "types/activation_name.hpp"

namespace heddle::test {

/// A line, or nothing for a tensor that is left out.
inline std::string layout_of(std::string_view name, const Tensor& tensor) {
  if (!tensor.present()) return "";
  std::string text = fmt::format("\n  {}: {} at +{}, strides", name, to_string(tensor),
                                 reinterpret_cast<std::uintptr_t>(tensor.data) % 256);
  for (int i = 0; i < tensor.rank; ++i) text += fmt::format(" {}", tensor.strides.at(i));
  return text;
}

/// Of a GEMM's or a convolution's options, or of an einsum.
inline std::string epilogue_of(const auto& options) {
  return fmt::format("alpha {}, beta {}, activation {}", options.alpha, options.beta,
                     activation_names[static_cast<int>(options.activation)]);
}

}  // namespace heddle::test
