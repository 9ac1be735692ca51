// A GPU, or the emulator standing in for one.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "heddle/arch/error.hpp"
#include "heddle/arch/launch_shape.hpp"
#include "heddle/arch/tensor_map.hpp"
#include "heddle/target_name.hpp"

namespace heddle {

struct DeviceInfo {
  TargetName target;
  std::string name;  ///< as the driver gives it, or "emulator"
  int ordinal = 0;
  int processors = 0;
  std::size_t l2_bytes = 0;
  std::size_t memory_bytes = 0;
};

/// A typical card of a target, for planning without one.
DeviceInfo typical_device(const TargetName& target);

/// C++ text that includes heddle's headers and ends by naming a type `Kernel` in the global
/// namespace (see heddle/arch/entry.hpp). The compiler appends the entry point.
struct KernelSource {
  std::string name;  ///< an identifier; the entry point is called so, and profilers show it
  std::string text;
};

/// A kernel loaded on a device. It lives as long as the device.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
  /// `arguments` points to the kernel's one `Arguments` struct, which is copied before this
  /// returns.
  virtual void launch(const LaunchShape& shape, const void* arguments, std::size_t bytes,
                      Stream stream) const = 0;
};

/// Launches captured from a stream.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void replay(Stream stream) const = 0;
};

/// Every member is safe to call from any thread, and raises Error on failure.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  /// Compiles the source, or finds it in memory or in the disk cache. Allowed during graph capture.
  virtual const LoadedKernel& load(const KernelSource& source) = 0;
  virtual TensorMap encode(const TensorMapSpec& spec) = 0;

  /// Aligned to 256 bytes.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// In stream order, and allowed during graph capture.
  virtual void* allocate_on(std::size_t bytes, Stream stream) = 0;
  virtual void release_on(void* memory, Stream stream) noexcept = 0;
  /// Whether kernels on this device can read and write the address.
  virtual bool reaches(const void* address) = 0;

  // These two are finished when they return. Either side of a copy may be host memory.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(void* memory, unsigned char byte, std::size_t bytes) = 0;

  /// Within the device's memory, in stream order.
  virtual void copy_on(void* to, const void* from, std::size_t bytes, Stream /*stream*/) {
    copy(to, from, bytes);
  }

  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream stream) noexcept = 0;
  virtual void synchronize(Stream stream) = 0;

  /// Records what `enqueue` puts on the stream. The emulator has no graphs, and raises.
  virtual std::unique_ptr<Graph> capture(Stream stream, const std::function<void()>& enqueue) = 0;
  /// The microseconds between two events around what `enqueue` puts on the stream. Waits for it.
  virtual double time_us(Stream stream, const std::function<void()>& enqueue) = 0;
};

/// The target that HEDDLE_TARGET names, else the calling thread's current GPU, else emu:sm_90a.
Device& default_device();
/// The emulator as "emu:gfx942" and the like, or the GPU if it is of the named kind.
Device& device_for(std::string_view target);
/// The GPUs of this machine. Without a driver there are none.
int gpu_count();
Device& gpu(int ordinal);
/// What each vendor's driver, or its absence, says where `gpu_count` is zero.
std::string why_no_gpu();

/// Memory on a device, released with this object.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, std::size_t bytes)
      : memory_(device.allocate(bytes), Release{&device}), bytes_(bytes) {}

  void* data() const { return memory_.get(); }
  std::size_t bytes() const { return bytes_; }

 private:
  struct Release {
    Device* device;
    void operator()(void* memory) const noexcept { device->release(memory); }
  };
  std::unique_ptr<void, Release> memory_{nullptr, Release{nullptr}};
  std::size_t bytes_ = 0;
};

}  // namespace heddle
