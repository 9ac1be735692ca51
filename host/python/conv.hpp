// heddle.conv, its two gradients and heddle.conv_transpose.
#pragma once

#include <nanobind/nanobind.h>

namespace heddle::python {

void define_convolutions(nanobind::module_& module);

}  // namespace heddle::python
