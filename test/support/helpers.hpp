// What tests in any folder may use.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "heddle/arch/error.hpp"

namespace heddle::test {

/// Matches a callable that raises an Error with `text` in its message.
inline auto raises(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

/// Sets an environment variable, or unsets it for a null value, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ~ScopedVariable() { set(before_ ? before_->c_str() : nullptr); }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  void set(const char* value) const {
    if (value == nullptr) {
      unsetenv(name_);
    } else {
      setenv(name_, value, 1);
    }
  }

  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace heddle::test
