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
  /// If `make` raises, nothing is kept, and the next call for the key tries again.
  template <class Make>
  const Value& get(const std::string& key, const Make& make) {
    const Visit visit(*this, key);
    Slot& slot = visit.place->second;
    const std::scoped_lock lock(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
    int visitors = 0;
  };

  /// The last to leave a slot that has no value removes it.
  struct Visit {
    Visit(OnceMap& visited, const std::string& key) : map(visited) {
      const std::scoped_lock lock(map.mutex_);
      place = map.slots_.try_emplace(key).first;
      ++place->second.visitors;
    }
    ~Visit() {
      const std::scoped_lock lock(map.mutex_);
      if (--place->second.visitors == 0 && !place->second.value) map.slots_.erase(place);
    }

    OnceMap& map;
    std::map<std::string, Slot>::iterator place;
  };

  std::mutex mutex_;
  std::map<std::string, Slot> slots_;
};

}  // namespace heddle
