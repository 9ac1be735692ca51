// heddle.einsum, heddle.permute and heddle.convert_layout.
#pragma once

#include <nanobind/nanobind.h>

namespace heddle::python {

void define_einsum_and_permutes(nanobind::module_& module);

}  // namespace heddle::python
