// Finds devices and opens each once. None is ever closed, since a driver may shut down before
// static destructors run.
#include <atomic>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"
#include "system/environment.hpp"
#include "system/once_map.hpp"

namespace heddle {
namespace {

constexpr Vendor vendors[] = {Vendor::nvidia, Vendor::amd};

std::unique_ptr<Platform> platform_of(Vendor vendor) {
#if HEDDLE_WITH_CUDA
  if (vendor == Vendor::nvidia) return cuda_platform();
#endif
#if HEDDLE_WITH_HIP
  if (vendor == Vendor::amd) return hip_platform();
#endif
  throw Error(std::string("heddle was built without ") +
              (vendor == Vendor::nvidia ? "CUDA" : "HIP"));
}

/// The GPUs of one vendor, which may be none.
class Gpus {
 public:
  explicit Gpus(Vendor vendor) {
    try {
      platform_ = platform_of(vendor);
      slots_ = std::vector<Slot>(platform_->count());
    } catch (const Error& error) {
      why_none_ = error.what();
    }
    for (int ordinal = 0; ordinal < count(); ++ordinal) {
      try {
        slots_[ordinal].target = target_of_gpu(platform_->architecture(ordinal));
      } catch (const Error& error) {
        slots_[ordinal].why_unusable = error.what();
      }
    }
  }

  int count() const { return static_cast<int>(slots_.size()); }

  Device& at(int ordinal) {
    Slot& slot = slots_.at(ordinal);
    if (!slot.usable()) throw Error(slot.why_unusable);
    if (slot.device == nullptr) {
      const std::scoped_lock lock(opening_);
      if (slot.device == nullptr) slot.device = platform_->open(ordinal, slot.target).release();
    }
    return *slot.device;
  }

  const std::string& why_none() const { return why_none_; }

  /// An integrated GPU that heddle cannot use may come before a card that it can.
  Device& current() {
    const int current = platform_->current();
    for (int tried = 0; tried < count(); ++tried) {
      if (const int ordinal = (current + tried) % count(); slots_[ordinal].usable())
        return at(ordinal);
    }
    return at(current);
  }

  /// The current GPU if it runs the target's kernels, else the next that does.
  Device& find(const TargetName& wanted) {
    std::string why = why_none_;
    for (int tried = 0; tried < count(); ++tried) {
      const int ordinal = (platform_->current() + tried) % count();
      const Slot& slot = slots_[ordinal];
      if (slot.usable() && slot.target.target == wanted.target) return at(ordinal);
      why += (tried == 0 ? "this machine has " : ", ") + platform_->architecture(ordinal);
    }
    throw Error("there is no device for " + wanted.architecture + " (" + why +
                "); emu:" + wanted.architecture + " emulates one");
  }

 private:
  struct Slot {
    TargetName target;
    std::string why_unusable;
    std::atomic<Device*> device = nullptr;

    bool usable() const { return why_unusable.empty(); }
  };

  std::unique_ptr<Platform> platform_;
  std::string why_none_;
  std::vector<Slot> slots_;
  std::mutex opening_;
};

/// A vendor's driver is loaded only when its GPUs are asked for.
Gpus& gpus_of(Vendor vendor) {
  if (vendor == Vendor::nvidia) {
    static Gpus& nvidia = *new Gpus(vendor);
    return nvidia;
  }
  static Gpus& amd = *new Gpus(vendor);
  return amd;
}

/// The L2 cache in MiB and the memory in GiB of the card whose processors the target table counts.
std::pair<std::size_t, std::size_t> typical_memory(Target target) {
  switch (target) {
    case Target::sm_75: return {4, 16};      // T4
    case Target::sm_80: return {40, 80};     // A100
    case Target::sm_86: return {6, 48};      // A40
    case Target::sm_89: return {72, 24};     // RTX 4090
    case Target::sm_90a: return {50, 80};    // H100
    case Target::sm_100: return {126, 180};  // B200
    case Target::sm_120: return {96, 32};    // RTX 5090
    case Target::gfx90a: return {8, 64};     // MI210
    case Target::gfx942: return {32, 192};   // MI300X, 4 MiB on each chiplet
    case Target::gfx950: return {32, 288};   // MI355X, likewise
    case Target::gfx1030: return {4, 16};    // RX 6900 XT
    case Target::gfx1100: return {6, 24};    // RX 7900 XTX
    case Target::gfx1201: return {8, 16};    // RX 9070 XT
  }
  throw Error("there is no target number " + std::to_string(static_cast<int>(target)));
}

}  // namespace

DeviceInfo typical_device(const TargetName& target) {
  const auto [l2_mib, memory_gib] = typical_memory(target.target);
  return {.target = target,
          .name = "a typical " + target.architecture,
          .processors = describe(target.target).processors,
          .l2_bytes = l2_mib << 20U,
          .memory_bytes = memory_gib << 30U};
}

Device& default_device() {
  if (const std::string_view named = environment("HEDDLE_TARGET"); !named.empty()) {
    return device_for(named);
  }
  for (const Vendor vendor : vendors) {
    if (Gpus& gpus = gpus_of(vendor); gpus.count() > 0) return gpus.current();
  }
  return device_for("emu:sm_90a");
}

Device& device_for(std::string_view target) {
  const TargetName name = parse_target(target);
  if (!name.emulated) return gpus_of(describe(name.target).vendor).find(name);
  static auto& emulators = *new OnceMap<std::unique_ptr<Device>>;
  return *emulators.get(name.architecture, [&] { return open_emulator(name); });
}

int gpu_count() {
  int count = 0;
  for (const Vendor vendor : vendors) count += gpus_of(vendor).count();
  return count;
}

std::string why_no_gpu() {
  return gpus_of(Vendor::nvidia).why_none() + "; " + gpus_of(Vendor::amd).why_none();
}

Device& gpu(int ordinal) {
  int rest = ordinal;
  for (const Vendor vendor : vendors) {
    Gpus& gpus = gpus_of(vendor);
    if (rest >= 0 && rest < gpus.count()) return gpus.at(rest);
    rest -= gpus.count();
  }
  throw Error("there is no GPU " + std::to_string(ordinal) + "; this machine has " +
              std::to_string(gpu_count()));
}

}  // namespace heddle
