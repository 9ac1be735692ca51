#include "replay/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "replay/readers.hpp"
#include "replay/shell_line.hpp"
#include "text_lines.hpp"

namespace heddle::profiler::replay {
namespace {

bool starts_with_option(std::string_view line) {
  const std::size_t dashes = line.find_first_not_of('-');
  return (dashes == 1 || dashes == 2) &&
         std::isalpha(static_cast<unsigned char>(line[dashes])) != 0;
}

/// After a backslash, or where a page or an editor has wrapped a long line.
bool continues(std::string_view entry, std::string_view line) {
  if (entry.ends_with('\\')) return true;
  if (!is_lt_trace(entry)) return starts_with_option(line);
  return entry.find(" stream=") == entry.npos && line.find('=') < line.find(' ');
}

}  // namespace

void Workload::read(std::istream& stream, const std::string& name) {
  // A command or a trace waits for the next line, which may belong to it.
  std::string entry, origin;
  read_lines(stream, name, [&](std::int64_t number, std::string_view line) {
    if (line.empty()) return;
    const bool starts_entry = is_lt_trace(line) || has_command(line);
    if (!starts_entry && !entry.empty() && continues(entry, line)) {
      if (entry.ends_with('\\')) entry.pop_back();
      entry.append(" ").append(line.substr(line.starts_with("> ") ? 2 : 0));
      if (entry.size() > longest_line)
        throw Error(fmt::format("{}a line has at most {} bytes, with those that continue it",
                                origin, longest_line));
      return;
    }
    add(origin, entry);
    origin = origin_of(name, number);
    entry = starts_entry ? line : "";
    if (!starts_entry) add(origin, line);
  });
  add(origin, entry);
}

void Workload::add(const std::string& origin, std::string_view line) {
  if (line.ends_with('\\')) line.remove_suffix(1);
  Reading reading{.fp8_is_fnuz = fp8_is_fnuz_};
  try {
    read_lt_log(line, reading);
    read_tunable_op(line, reading);
    read_commands(line, reading);
  } catch (const Error& error) {
    ++lines_not_served_;
    return remark(origin, std::string("not served: ") + error.what());
  }
  for (const std::string& note : reading.notes) remark(origin, "note: " + note);
  for (const std::string& problem : reading.problems) {
    const auto [entry, is_new] = problem_places_.try_emplace(problem, problems_.size());
    if (is_new) problems_.push_back({origin, problem});
    ++problems_[entry->second].count;
  }
  if (problems_.size() > most_problems)
    throw Error(fmt::format("{}a replay has at most {} distinct problems", origin, most_problems));
}

void Workload::remark(const std::string& origin, std::string text) {
  constexpr int most_named = 10;
  // A log may hold a terminal's escape codes.
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
  auto& [named, last] = remark_places_[text];
  if (named < most_named) {
    ++named;
    last = remarks_.size();
    remarks_.push_back({origin, text});
  }
  ++remarks_[last].count;
}

std::vector<SuiteLine> Workload::suite() const {
  std::vector<SuiteLine> lines;
  lines.reserve(problems_.size());
  for (const auto& [origin, text, count] : problems_)
    lines.push_back({origin, count == 1 ? text : fmt::format("{} --count {}", text, count)});
  return lines;
}

std::vector<std::string> Workload::remarks() const {
  std::vector<std::string> lines;
  lines.reserve(remarks_.size());
  for (const auto& [origin, text, count] : remarks_)
    lines.push_back(origin +
                    (count == 1 ? text : fmt::format("{} (and {} more)", text, count - 1)));
  return lines;
}

}  // namespace heddle::profiler::replay
