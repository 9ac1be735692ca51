// The lines of C++ that instantiate a kernel.
#pragma once

#include <string>

#include "heddle/device.hpp"
#include "heddle/kernel/strided_arguments.hpp"

namespace heddle::planner {

// Each value as a C++ expression.
std::string text_of(Number number);
std::string text_of(const WindowForm& form);
std::string text_of(const MatrixForm& form);
std::string text_of(const CodingForm& form);
std::string text_of(const EpilogueForm& form);
std::string text_of(const Config& config);

std::string_view name_of(LoaderKind loader);

/// Names `kernel<arguments>`, from heddle/kernel/`header`.hpp, as Kernel. A user's `functor`, if
/// there is one, is placed before it and added to the arguments.
KernelSource instantiate(std::string name, std::string_view header, std::string_view kernel,
                         std::string_view arguments, std::string_view functor = {});

}  // namespace heddle::planner
