#include "replay/shell_line.hpp"

#include <optional>

#include "replay/readers.hpp"

namespace heddle::profiler::replay {
namespace {

using Reader = void (*)(const Invocation&, Reading&);

constexpr std::pair<std::string_view, Reader> tools[] = {
    {"ckProfiler", read_ck_profiler},
    {"cutlass_profiler", read_cutlass_profiler},
    {"hipblaslt-bench", read_hipblaslt_bench},
    {"rocblas-bench", read_rocblas_bench},
    {"MIOpenDriver", read_miopen_driver}};

struct Program {
  std::size_t begin;
  std::string_view rest;
  Reader read;
};

/// The first tool's name that ends a word and has more words after it.
std::optional<Program> find_program(std::string_view line) {
  for (std::size_t end = line.find(' '); end != line.npos; end = line.find(' ', end + 1)) {
    std::string_view head = line.substr(0, end);
    if (head.ends_with('"') || head.ends_with('\'')) head.remove_suffix(1);
    if (head.ends_with(".exe")) head.remove_suffix(4);
    for (const auto& [name, read] : tools) {
      if (head.ends_with(name)) return Program{head.size() - name.size(), line.substr(end), read};
    }
  }
  return std::nullopt;
}

/// Takes the words of one command off the text, up to a comment, a redirection or another command.
std::vector<std::string> take_words(std::string_view& text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char next = text.front();
    std::string& word = words.back();
    if (next == quote) {
      quote = 0;
    } else if (quote != 0) {
      word += next;
    } else if (next == '"' || next == '\'') {
      // One that is never closed ends a quoted command, as in sh -c "...".
      if (text.find(next, 1) == text.npos) break;
      quote = next;
    } else if (next == '#' && word.empty()) {
      text = {};
      break;
    } else if (std::string_view("|&;>`").find(next) != text.npos) {
      if (next == '>' && (word == "1" || word == "2")) word.clear();
      break;
    } else if (next != ' ') {
      word += next;
    } else if (!word.empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

bool has_command(std::string_view line) { return find_program(line).has_value(); }

void read_commands(std::string_view line, Reading& reading) {
  const bool commented = line.starts_with('#');
  while (const std::optional program = find_program(line)) {
    const std::string_view prefix = line.substr(0, program->begin);
    line = program->rest;
    const std::vector<std::string> words = take_words(line);
    line = line.substr(0, line.find(" #"));
    if (commented) throw Error("it is a comment; if the # is a prompt, remove it");
    if (!words.empty()) program->read({prefix, words}, reading);
  }
}

}  // namespace heddle::profiler::replay
