#pragma once

#include "heddle/thread/activation_kind.hpp"
#include "types/names.hpp"

namespace heddle {

/// In the order of Activation.
inline constexpr std::string_view activation_names[] = {"none", "relu",      "relu6",
                                                        "gelu", "gelu_tanh", "silu"};

inline Activation parse_activation(std::string_view name) {
  return static_cast<Activation>(index_of_name("activation", name, activation_names));
}

}  // namespace heddle
