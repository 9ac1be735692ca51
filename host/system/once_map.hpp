#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace heddle {

/// Makes each key's value once, and different keys' values in parallel. A value keeps its address.
template <class Value>
class OnceMap {
 public:
  /// If `make` raises, the next call for the key tries again.
  template <class Make>
  const Value& get(const std::string& key, const Make& make) {
    Slot& slot = find(key);
    const std::scoped_lock lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return slots_[key];
  }

  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace heddle
