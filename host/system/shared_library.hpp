#pragma once

#include <string>
#include <type_traits>

namespace heddle {

/// A library loaded at run time. It stays loaded until the process ends.
class SharedLibrary {
 public:
  /// A function that the library calls and nothing defines ends the process if it is bound lazily.
  enum class Binding { lazy, at_once };

  /// Raises an Error with the loader's message.
  explicit SharedLibrary(const std::string& file, Binding binding = Binding::lazy);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }
  /// Where the loader found it.
  std::string file() const;

 private:
  void* address_of(const char* name) const;
  void* handle_;
};

}  // namespace heddle

#define HEDDLE_QUOTE(name) #name
/// Declares `member` as the function `name` of the enclosing struct's `library`. A vendor's header
/// may define `name` as a macro for a versioned symbol.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator
#define HEDDLE_IMPORT(member, name) \
  std::add_pointer_t<decltype(name)> member = library.find<decltype(name)>(HEDDLE_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
