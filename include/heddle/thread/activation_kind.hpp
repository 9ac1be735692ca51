#pragma once

namespace heddle {

enum class Activation { none, relu, relu6, gelu, gelu_tanh, silu };

}  // namespace heddle
