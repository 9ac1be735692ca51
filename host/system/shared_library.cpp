#include "system/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "heddle/arch/error.hpp"

namespace heddle {

SharedLibrary::SharedLibrary(const std::string& file, Binding binding)
    : handle_(
          dlopen(file.c_str(), (binding == Binding::lazy ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(dlerror());
}

std::string SharedLibrary::file() const {
  link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) throw Error(dlerror());
  return map->l_name;
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Error(file() + " has no function " + name);
  return address;
}

}  // namespace heddle
