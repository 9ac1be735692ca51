#include "tuner/kernel_set.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "compiler/binary.hpp"
#include "heddle/compiler.hpp"

namespace heddle::tuner {

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  std::vector<std::future<void>> workers(std::min(count, cores));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
}

void KernelSet::add(const KernelSource& source) {
  if (failures_.try_emplace(source.text).second) waiting_.push_back(source);
}

void KernelSet::add(const std::vector<LaunchRecord>& launches) {
  for (const LaunchRecord& launch : launches) add(launch.source);
}

void KernelSet::compile(const std::function<void(std::size_t, std::size_t)>& progress) {
  const std::vector<KernelSource> sources = std::exchange(waiting_, {});
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(sources.size(), [&](std::size_t index) {
    std::string failure;
    try {
      compile_in_child(sources[index], target_);
      heddle::compile(sources[index], target_);
    } catch (const Error& error) {
      failure = error.what();
    }
    const std::scoped_lock lock(mutex);
    failures_[sources[index].text] = failure;
    if (progress) progress(++done, sources.size());
  });
}

void KernelSet::require(const std::vector<LaunchRecord>& launches) const {
  for (const LaunchRecord& launch : launches) {
    const auto found = failures_.find(launch.source.text);
    if (found != failures_.end() && !found->second.empty()) throw Error(found->second);
  }
}

}  // namespace heddle::tuner
