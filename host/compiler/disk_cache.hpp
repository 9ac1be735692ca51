#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "compiler/binary.hpp"

namespace heddle {

/// Compiled kernels in a folder that many processes may share. Nothing here fails: an entry that
/// cannot be trusted is a miss, and one that cannot be written is dropped.
class DiskCache {
 public:
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t max_bytes = 1U << 30U)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  std::optional<Binary> find(std::string_view key) const;
  /// Makes room by removing the entries that were used longest ago.
  void store(std::string_view key, const Binary& binary) const;
  /// Of the processes that miss one key at the same time, one calls `make` and the others wait for
  /// its entry. Raises only what `make` raises.
  Binary find_or_make(std::string_view key, const std::function<Binary()>& make) const;

 private:
  void make_folder() const;
  std::filesystem::path path_of(std::string_view key) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t max_bytes_;
};

}  // namespace heddle
