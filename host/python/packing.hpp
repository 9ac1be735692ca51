// heddle.pack_gptq, heddle.pack_awq and heddle.compress.
#pragma once

#include <nanobind/nanobind.h>

#include "heddle/packed.hpp"
#include "python/place.hpp"

namespace heddle::python {

/// What a packer made, and where it lies.
template <class Operand>
struct Packed {
  Operand operand;
  Place place;
};

void define_packing(nanobind::module_& module);

}  // namespace heddle::python
