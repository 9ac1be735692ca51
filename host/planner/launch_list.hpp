// The launches of a plan, with holes for the pointers of each run.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <vector>

#include "heddle/kernel/strided_arguments.hpp"
#include "planner/slots.hpp"

namespace heddle::planner {

struct PointerHole {
  std::size_t offset = 0;  ///< in the arguments
  Address address;
};

struct MapHole {
  std::size_t offset = 0;
  Address address;
  TensorMapSpec spec;
};

struct Launch {
  static constexpr std::size_t max_argument_bytes = 2560;
  KernelSource source;
  LaunchShape shape;
  std::vector<std::byte> arguments;
  std::vector<PointerHole> pointers;
  std::vector<MapHole> maps;
  std::optional<std::size_t> scales;  ///< the offset of alpha and beta
};

/// The name of a plan with no launches.
inline constexpr const char* empty_choice = "nothing";

struct LaunchList {
  std::vector<Launch> launches;
  std::size_t workspace_bytes = 0;
  std::int64_t kept_bytes = 0;  ///< at its start, for tensors that outlive a step
};

/// A kernel's arguments while they are filled in.
template <class Arguments>
class LaunchDraft {
  static_assert(sizeof(Arguments) <= Launch::max_argument_bytes);

 public:
  Arguments arguments{};

  /// `field` is a member of `arguments`.
  template <class T>
  void bind(T* const& field, const Address& address) {
    launch_.pointers.push_back({offset_of(&field), address});
  }
  void bind(const TensorMap& field, const Address& address, const TensorMapSpec& spec) {
    launch_.maps.push_back({offset_of(&field), address, spec});
  }
  void bind(const Scales& field) { launch_.scales = offset_of(&field); }

  /// The kernel may take only the first `bytes` of the arguments.
  Launch finish(KernelSource source, const LaunchShape& shape,
                std::size_t bytes = sizeof(Arguments)) {
    launch_.source = std::move(source);
    launch_.shape = shape;
    launch_.arguments.resize(bytes);
    std::memcpy(launch_.arguments.data(), &arguments, bytes);
    return std::move(launch_);
  }

 private:
  template <class Field>
  std::size_t offset_of(const Field* field) const {
    return reinterpret_cast<std::uintptr_t>(field) - reinterpret_cast<std::uintptr_t>(&arguments);
  }

  Launch launch_;
};

/// Hands out parts of the workspace to one piece of a problem. Pieces run in turn, and share it.
class WorkspaceCursor {
 public:
  explicit WorkspaceCursor(LaunchList& list) : list_(&list), used_(list.kept_bytes) {}

  Address take(std::int64_t bytes) {
    const Address address{Slot::workspace, used_};
    used_ += (bytes + 255) / 256 * 256;
    list_->workspace_bytes = std::max(list_->workspace_bytes, static_cast<std::size_t>(used_));
    return address;
  }
  std::int64_t used() const { return used_; }

 private:
  LaunchList* list_;
  std::int64_t used_;
};

/// A part of the workspace that no later step is given.
inline Address keep(LaunchList& list, std::int64_t bytes) {
  WorkspaceCursor cursor(list);
  const Address address = cursor.take(bytes);
  list.kept_bytes = cursor.used();
  return address;
}

}  // namespace heddle::planner
