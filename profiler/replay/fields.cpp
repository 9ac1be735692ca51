#include "replay/fields.hpp"

#include <algorithm>
#include <limits>

#include "values.hpp"

namespace heddle::profiler::replay {
namespace {

bool is_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '.' && (word[1] < '0' || word[1] > '9');
}

template <class Parse>
auto parsed(Fields& fields, std::string_view names, Parse parse) {
  const std::optional text = fields.take(names);
  try {
    return text ? std::optional(parse(*text)) : std::nullopt;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", split(names, ' ').front(), error.what()));
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0; begin <= text.size(); begin += parts.back().size() + 1)
    parts.push_back(text.substr(begin, text.find(separator, begin) - begin));
  return parts;
}

int parse_size(std::string_view text) {
  const std::int64_t size = parse_count(text);
  if (size > std::numeric_limits<int>::max())
    throw Error(fmt::format("{} is not under 2^31", size));
  return static_cast<int>(size);
}

Fields::Fields(std::span<const std::string> words) {
  constexpr std::size_t most_words = 256;
  if (words.size() > most_words)
    throw Error(fmt::format("a command has at most {} words", most_words));
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (!is_option(word)) throw Error(fmt::format("'{}' stands where an option should", word));
    if (const std::size_t equals = word.find('='); equals != word.npos) {
      all.push_back({word.substr(0, equals), word.substr(equals + 1)});
    } else {
      all.push_back({word, {}});
      if (i + 1 < words.size() && !is_option(words[i + 1])) all.back().value = words[++i];
    }
  }
}

std::optional<std::string_view> Fields::take(std::string_view names) {
  std::optional<std::string_view> value;
  for (const std::string_view name : split(names, ' ')) {
    for (Field& field : all) {
      if (field.name != name) continue;
      if (value.value_or(field.value) != field.value)
        throw Error(fmt::format("{} is given twice", name));
      field.taken = true;
      value = field.value;
    }
  }
  return value;
}

std::optional<std::int64_t> Fields::count(std::string_view names) {
  return parsed(*this, names, parse_count);
}

int Fields::size(std::string_view names, int otherwise) {
  return parsed(*this, names, parse_size).value_or(otherwise);
}

double Fields::real(std::string_view names, double otherwise) {
  return parsed(*this, names, parse_finite).value_or(otherwise);
}

bool Fields::is_on(std::string_view names) {
  const std::string_view value = text(names, "0");
  return value.empty() || (value != "false" && value.find_first_not_of("0xX.") != value.npos);
}

void Fields::ignore(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    for (Field& field : all) {
      field.taken |= name.ends_with('*') ? field.name.starts_with(name.substr(0, name.size() - 1))
                                         : field.name == name;
    }
  }
}

void Fields::refuse(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    if (is_on(name)) throw Error(fmt::format("replay has no counterpart of {}", name));
  }
}

void Fields::finish() const {
  const auto unknown = std::ranges::find(all, false, &Field::taken);
  if (unknown != all.end())
    throw Error(fmt::format("{} is unknown, and may change the problem", unknown->name));
}

}  // namespace heddle::profiler::replay
