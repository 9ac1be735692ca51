// All that the CUDA and HIP backends do alike: memory, streams, graphs and events.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <mutex>
#include <type_traits>
#include <utility>

#include "backend/backend.hpp"
#include "compiler/binary.hpp"
#include "system/once_map.hpp"

namespace heddle {

/// `Api` holds a driver's functions, types and constants under shared names. Its `Scope` makes the
/// GPU of a `Context` the calling thread's current one for a while.
template <class Api>
class GpuDevice : public Device {
 protected:
  using Context = Api::Context;
  using Scope = Api::Scope;

  GpuDevice(DeviceInfo info, Context context) : info_(std::move(info)), context_(context) {}

  /// A Scope for calls that put nothing into a stream being captured. Without it, the driver
  /// refuses them while any thread captures in global mode, and spoils that capture.
  class BesideCapture {
   public:
    explicit BesideCapture(Context context) noexcept : scope_(context) { exchange(); }
    ~BesideCapture() { exchange(); }
    BesideCapture(const BesideCapture&) = delete;
    BesideCapture& operator=(const BesideCapture&) = delete;

   private:
    void exchange() { api().exchange_capture_mode.attempt(&mode_); }
    Scope scope_;
    std::remove_const_t<decltype(Api::relaxed_capture)> mode_ = Api::relaxed_capture;
  };

  static const Api& api() { return Api::get(); }
  Context context() const { return context_; }
  virtual std::unique_ptr<LoadedKernel> make_kernel(typename Api::Function function) const = 0;

 public:
  const DeviceInfo& info() const final { return info_; }

  const LoadedKernel& load(const KernelSource& source) final {
    return *kernels_.get(key_of(source), [&] {
      const Binary& binary = binary_of(source, info_.target);
      const BesideCapture scope(context_);
      typename Api::Module module = nullptr;
      api().load_module(&module, binary.code.data());
      typename Api::Function function = nullptr;
      api().find_function(&function, module, source.name.c_str());
      return make_kernel(function);
    });
  }

  void* allocate(std::size_t bytes) final { return allocate_with(api().allocate, bytes); }

  void release(void* memory) noexcept final {
    const BesideCapture scope(context_);
    api().release.attempt(pointer(memory));
  }

  void* allocate_on(std::size_t bytes, Stream stream) final {
    const auto from_pool = [&](Pointer* memory, std::size_t size) {
      api().allocate_from_pool(memory, size, pool(), native(stream));
    };
    return allocate_with(from_pool, bytes);
  }

  void release_on(void* memory, Stream stream) noexcept final {
    const BesideCapture scope(context_);
    api().release_to_pool.attempt(pointer(memory), native(stream));
  }

  // The drivers' plain copies and fills may return early, so both wait for the default stream.
  void copy(void* to, const void* from, std::size_t bytes) final {
    if (bytes == 0) return;
    const BesideCapture scope(context_);
    api().copy(pointer(to), pointer(from), bytes);
    api().synchronize(nullptr);
  }

  void copy_on(void* to, const void* from, std::size_t bytes, Stream stream) final {
    const BesideCapture scope(context_);
    api().copy_on(pointer(to), pointer(const_cast<void*>(from)), bytes, native(stream));
  }

  void fill(void* memory, unsigned char byte, std::size_t bytes) final {
    if (bytes == 0) return;
    const BesideCapture scope(context_);
    api().fill(pointer(memory), byte, bytes);
    api().synchronize(nullptr);
  }

  Stream create_stream() final {
    const BesideCapture scope(context_);
    typename Api::Stream stream = nullptr;
    api().create_stream(&stream, Api::non_blocking);
    return stream;
  }

  void destroy_stream(Stream stream) noexcept final {
    const BesideCapture scope(context_);
    api().destroy_stream.attempt(native(stream));
  }

  void synchronize(Stream stream) final {
    const BesideCapture scope(context_);
    api().synchronize(native(stream));
  }

  std::unique_ptr<Graph> capture(Stream stream, const std::function<void()>& enqueue) final {
    if (stream == nullptr) throw Error("the default stream cannot be captured; create a stream");
    const Scope scope(context_);
    typename Api::Graph graph = nullptr;
    api().begin_capture(native(stream), Api::thread_local_capture);
    try {
      enqueue();
    } catch (...) {
      if (api().end_capture.attempt(native(stream), &graph)) api().destroy_graph.attempt(graph);
      throw;
    }
    api().end_capture(native(stream), &graph);
    return std::make_unique<GpuGraph>(context_, graph);
  }

  double time_us(Stream stream, const std::function<void()>& enqueue) final {
    const Scope scope(context_);
    const Event start = make_event();
    const Event stop = make_event();
    api().record_event(start.get(), native(stream));
    enqueue();
    api().record_event(stop.get(), native(stream));
    api().await_event(stop.get());
    float milliseconds = 0;
    api().elapsed_time(&milliseconds, start.get(), stop.get());
    return 1000.0 * milliseconds;
  }

 private:
  template <auto Call>
  struct Destroy {
    void operator()(auto handle) const { (api().*Call).attempt(handle); }
  };
  template <class Handle, auto Call>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Call>>;
  using Event = Owned<typename Api::Event, &Api::destroy_event>;
  using Pointer = Api::Pointer;

  class GpuGraph final : public Graph {
   public:
    GpuGraph(Context context, Api::Graph graph) : context_(context), graph_(graph) {
      typename Api::Executable executable = nullptr;
      api().instantiate_graph(&executable, graph, 0);
      executable_.reset(executable);
    }

    void replay(Stream stream) const override {
      const Scope scope(context_);
      api().launch_graph(executable_.get(), native(stream));
    }

   private:
    Context context_;
    Owned<typename Api::Graph, &Api::destroy_graph> graph_;
    Owned<typename Api::Executable, &Api::destroy_executable> executable_;
  };

  static Pointer pointer(const void* address) {
    return reinterpret_cast<Pointer>(const_cast<void*>(address));
  }
  static Api::Stream native(Stream stream) { return static_cast<Api::Stream>(stream); }

  void* allocate_with(const auto& call, std::size_t bytes) {
    const BesideCapture scope(context_);
    Pointer memory{};
    try {
      call(&memory, std::max<std::size_t>(bytes, 1));
    } catch (const Error& error) {
      throw Error("cannot allocate " + std::to_string(bytes) + " bytes on " + info_.name + ": " +
                  error.what());
    }
    return reinterpret_cast<void*>(memory);
  }

  static Event make_event() {
    typename Api::Event event = nullptr;
    api().create_event(&event, 0);
    return Event(event);
  }

  /// A pool of heddle's own, since the default one gives its memory back at every synchronization.
  Api::Pool pool() {
    const std::scoped_lock lock(pool_mutex_);
    if (pool_ == nullptr) {
      const auto properties = Api::pool_properties(info_.ordinal);
      api().create_pool(&pool_, &properties);
      std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
      api().set_pool_attribute(pool_, Api::release_threshold, &keep);
    }
    return pool_;
  }

  DeviceInfo info_;
  Context context_;
  OnceMap<std::unique_ptr<LoadedKernel>> kernels_;
  std::mutex pool_mutex_;
  Api::Pool pool_ = nullptr;
};

}  // namespace heddle
