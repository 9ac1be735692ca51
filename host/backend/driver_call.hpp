#pragma once

#include <string>

#include "heddle/arch/error.hpp"
#include "system/shared_library.hpp"

namespace heddle {

template <class Function>
class DriverCall;

/// A function of a GPU driver. Calling it raises an Error unless its status is zero.
template <class Status, class... Parameters>
class DriverCall<Status(Parameters...)> {
 public:
  using Explain = const char* (*)(Status);

  DriverCall(const SharedLibrary& library, const char* name, Explain explain)
      : function_(library.find<Status(Parameters...)>(name)), name_(name), explain_(explain) {}

  void operator()(Parameters... parameters) const {
    const Status status = function_(parameters...);
    if (status != Status{}) [[unlikely]]
      raise(status);
  }

  /// For clean-up and for questions, where failure is no error. Returns whether it succeeded.
  bool attempt(Parameters... parameters) const noexcept {
    return function_(parameters...) == Status{};
  }

 private:
  [[noreturn]] void raise(Status status) const {
    throw Error(std::string(name_) + " failed: " + explain_(status));
  }

  Status (*function_)(Parameters...);
  const char* name_;
  Explain explain_;
};

}  // namespace heddle

/// As HEDDLE_IMPORT, in a struct that also has a static function `explain`. The signature is needed
/// only where a header overloads the name.
#define HEDDLE_DRIVER_CALL_AS(member, name, ...) \
  DriverCall<__VA_ARGS__> member { library, HEDDLE_QUOTE(name), explain }
#define HEDDLE_DRIVER_CALL(member, name) HEDDLE_DRIVER_CALL_AS(member, name, decltype(name))
