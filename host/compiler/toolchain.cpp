#include "compiler/toolchain.hpp"

#include <regex.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "build_config.hpp"
#include "compiler/headers.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace heddle {

std::string cache_key(const Toolchain& toolchain, const std::string& text) {
  std::string key = toolchain.version + '\n' + embedded_headers_digest() + '\n';
  for (const std::string& option : toolchain.options) key.append(option).append("\n");
  return key + text;
}

std::string version_of_library(const std::string& configured_path) {
  std::filesystem::path path = locate(configured_path);
  try {
    if (!path.is_absolute()) path = SharedLibrary(path).file();
  } catch (const Error& error) {
    throw Error("the compiler " + configured_path +
                " is missing, and LD_LIBRARY_PATH leads to no other: " + error.what());
  }
  // A patch release may keep the name and the size. The start has the build's id and its symbols.
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_to("read " + path.string(), errno);
  std::string start(std::size_t{1} << 16U, '\0');
  file.read(start.data(), std::ssize(start));
  return path.filename().string() + " " + std::to_string(std::filesystem::file_size(path)) + " " +
         std::to_string(std::hash<std::string>{}(start));
}

std::string version_of_program(const std::string& program) {
  return ScratchFolder().run({program, "-v"});
}

Binary compile_with_program(const std::string& program, const std::string& source,
                            const Options& options) {
  ScratchFolder::remove_abandoned();
  const ScratchFolder folder;
  for (const Header& header : embedded_headers()) folder.write(header.name, header.text);
  folder.write("kernel.cpp", source);
  Options command = {program};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"-I.", "kernel.cpp", "-o", "kernel.bin"});
  std::string log = folder.run(command);
  return {read_file(folder.path_of("kernel.bin")), std::move(log)};
}

// POSIX's regular expressions, as <regex> takes longer to compile than the rest of this folder.
int number_in(const std::string& output, const char* pattern) {
  regex_t expression;
  if (regcomp(&expression, pattern, REG_EXTENDED) != 0)
    throw Error(std::string("bad pattern ") + pattern);
  std::array<regmatch_t, 2> match{};
  const bool found = regexec(&expression, output.c_str(), match.size(), match.data(), 0) == 0;
  regfree(&expression);
  if (!found) throw Error("nothing matches '" + std::string(pattern) + "' in:\n" + output);
  return std::stoi(output.substr(match[1].rm_so, match[1].rm_eo - match[1].rm_so));
}

Toolchain emulator_toolchain() {
  static const std::string program = locate(build_config::host_compiler);
  static const std::string version = version_of_program(program);
  return {version,
          {"-std=c++20", "-O1", "-fno-strict-aliasing", "-fvisibility=hidden", "-fPIC", "-shared",
           "-pipe"},
          [](const std::string& source, const Options& options) {
            return compile_with_program(program, source, options);
          }};
}

}  // namespace heddle
