#include "heddle/target_name.hpp"

#include <array>
#include <charconv>
#include <vector>

#include "types/names.hpp"

namespace heddle {
namespace {

constexpr std::string_view emulator_prefix = "emu:";
// In the order of AtomKind.
constexpr std::array<std::string_view, 6> atom_names = {"automatic", "dlops", "mma",
                                                        "wgmma",     "mfma",  "wmma"};

/// Every row of the target table and every member of its family.
struct Chips {
  std::vector<std::string_view> names;
  std::vector<Target> targets;

  Chips() {
    for (int row = 0; row < target_count; ++row) {
      const auto target = static_cast<Target>(row);
      const TargetInfo info = describe(target);
      names.emplace_back(info.name);
      for (std::string_view rest = info.family; !rest.empty();) {
        names.push_back(rest.substr(0, rest.find(' ')));
        rest.remove_prefix(std::min(names.back().size() + 1, rest.size()));
      }
      targets.resize(names.size(), target);
    }
  }
};

const Chips& chips() {
  static const Chips all;
  return all;
}

bool is_ampere_or_later(std::string_view architecture) {
  if (!architecture.starts_with("sm_")) return false;
  int number = 0;
  std::from_chars(architecture.begin() + 3, architecture.end(), number);
  return number >= 80;
}

}  // namespace

TargetName parse_target(std::string_view name) {
  const bool emulated = name.starts_with(emulator_prefix);
  if (emulated) name.remove_prefix(emulator_prefix.size());
  const Target target = chips().targets[index_of_name("target", name, chips().names)];
  // Plain sm_90 lacks wgmma, and every chip of that name runs sm_90a.
  return {target, std::string(target == Target::sm_90a ? "sm_90a" : name), emulated};
}

TargetName target_of_gpu(std::string_view architecture) {
  architecture = architecture.substr(0, architecture.find(':'));
  if (std::ranges::count(chips().names, architecture) > 0) return parse_target(architecture);
  // Every chip since Ampere has sm_86's instructions and at least its shared memory.
  if (is_ampere_or_later(architecture)) return {Target::sm_86, std::string(architecture)};
  throw Error("heddle has no kernels for this GPU, which is a " + std::string(architecture) +
              "; HEDDLE_TARGET=emu:sm_90a selects the emulator");
}

std::string to_string(const TargetName& name) {
  return std::string(name.emulated ? emulator_prefix : "") + name.architecture;
}

std::string_view name_of(AtomKind atom) { return atom_names.at(static_cast<std::size_t>(atom)); }

AtomKind parse_atom(std::string_view name) {
  return static_cast<AtomKind>(index_of_name("atom", name, atom_names));
}

}  // namespace heddle
