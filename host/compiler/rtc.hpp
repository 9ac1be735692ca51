// NVRTC and hipRTC, whose interfaces differ in their names alone.
#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "compiler/headers.hpp"
#include "compiler/toolchain.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace heddle {

/// One source, compiled with the embedded headers. `Api` holds the library's functions.
template <class Api>
class RtcProgram {
 public:
  RtcProgram(const Api& api, const std::string& source, const Options& options) : api_(api) {
    std::vector<const char*> names, texts, words;
    for (const Header& header : embedded_headers()) {
      names.push_back(header.name);
      texts.push_back(header.text);
    }
    for (const std::string& option : options) words.push_back(option.c_str());

    Handle handle = nullptr;
    check(api.create(&handle, source.c_str(), "kernel.cpp", static_cast<int>(names.size()),
                     texts.data(), names.data()));
    program_.reset(handle);
    const auto status = api.compile(handle, static_cast<int>(words.size()), words.data());
    if (status != Api::success) throw Error(std::string(api.error_text(status)) + "\n" + log());
  }

  std::string log() const { return read_text(api_.log_size, api_.log); }
  Binary binary() const { return {read(api_.code_size, api_.code), log()}; }

  std::string read_text(auto* get_size, auto* get) const {
    const std::string text = read(get_size, get);
    return text.substr(0, text.find('\0'));
  }

 private:
  using Handle = Api::Program;
  struct Destroy {
    const Api* api;
    void operator()(Handle handle) const { (void)api->destroy(&handle); }
  };

  void check(auto status) const {
    if (status != Api::success) throw Error(api_.error_text(status));
  }

  std::string read(auto* get_size, auto* get) const {
    std::size_t size = 0;
    check(get_size(program_.get(), &size));
    std::string content(size, '\0');
    if (size > 0) check(get(program_.get(), content.data()));
    return content;
  }

  const Api& api_;
  std::unique_ptr<std::remove_pointer_t<Handle>, Destroy> program_{nullptr, Destroy{&api_}};
};

}  // namespace heddle
