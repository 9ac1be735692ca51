#pragma once

#include <stdexcept>

namespace heddle {

/// What every bad call raises. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace heddle
