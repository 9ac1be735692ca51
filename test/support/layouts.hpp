// Says how a failing problem's tensors lie.
#pragma once

#include <fmt/core.h>

#include "heddle/tensor.hpp"

namespace heddle::test {

/// A line for each that is present.
inline std::string layouts_of(std::initializer_list<const Tensor*> tensors) {
  std::string text;
  for (const Tensor* tensor : tensors) {
    if (!tensor->present()) continue;
    text += fmt::format("\n  {} at +{}, strides", to_string(*tensor),
                        reinterpret_cast<std::uintptr_t>(tensor->data) % 256);
    for (int i = 0; i < tensor->rank; ++i) text += fmt::format(" {}", tensor->strides.at(i));
  }
  return text;
}

}  // namespace heddle::test
