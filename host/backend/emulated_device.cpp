#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>

#include "backend/backend.hpp"
#include "compiler/binary.hpp"
#include "emulator/emulator.hpp"
#include "system/files.hpp"
#include "system/once_map.hpp"
#include "system/shared_library.hpp"

namespace heddle {
namespace {

/// Few, so that a persistent kernel loops even on a small problem.
constexpr int emulated_processors = 4;

class EmulatedKernel final : public LoadedKernel {
 public:
  EmulatedKernel(const KernelSource& source, const TargetName& target) : target_(target.target) {
    // A private copy, which no other process can change after its checksum was checked.
    const ScratchFolder folder;
    folder.write("kernel.so", binary_of(source, target).code);
    const SharedLibrary library(folder.path_of("kernel.so"), SharedLibrary::Binding::at_once);
    library.find<void(const void*)>("heddle_attach")(emulator::interface());
    entry_ = library.find<void(const void*)>(source.name.c_str());
  }

  void launch(const LaunchShape& shape, const void* arguments, std::size_t bytes,
              Stream) const override {
    emulator::launch(target_, shape, entry_, arguments, bytes);
  }

 private:
  Target target_;
  void (*entry_)(const void*);
};

/// Every call is finished when it returns, so all streams are the same.
class EmulatedDevice final : public Device {
 public:
  explicit EmulatedDevice(const TargetName& target) : info_(typical_device(target)) {
    info_.name = "emulator";
    info_.processors = emulated_processors;
    info_.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  }

  const DeviceInfo& info() const override { return info_; }

  const LoadedKernel& load(const KernelSource& source) override {
    return kernels_.get(key_of(source), [&] { return EmulatedKernel(source, info_.target); });
  }
  TensorMap encode(const TensorMapSpec& spec) override { return emulator::encode(spec); }

  void* allocate(std::size_t bytes) override { return emulator::allocate(bytes); }
  void release(void* memory) noexcept override { emulator::release(memory); }
  void* allocate_on(std::size_t bytes, Stream) override { return allocate(bytes); }
  void release_on(void* memory, Stream) noexcept override { release(memory); }

  /// A GPU's memory is mapped but unreadable, so the system is asked to read one byte.
  bool reaches(const void* address) override {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{const_cast<void*>(address), 1};
    return address != nullptr &&
           (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void fill(void* memory, unsigned char byte, std::size_t bytes) override {
    if (bytes > 0) std::memset(memory, byte, bytes);
  }

  Stream create_stream() override { return nullptr; }
  void destroy_stream(Stream) noexcept override {}
  void synchronize(Stream) override {}

  std::unique_ptr<Graph> capture(Stream, const std::function<void()>&) override {
    throw Error("the emulator (" + to_string(info_.target) + ") has no graphs");
  }

  double time_us(Stream, const std::function<void()>& enqueue) override {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

 private:
  DeviceInfo info_;
  OnceMap<EmulatedKernel> kernels_;
};

}  // namespace

std::unique_ptr<Device> open_emulator(const TargetName& target) {
  return std::make_unique<EmulatedDevice>(target);
}

}  // namespace heddle
