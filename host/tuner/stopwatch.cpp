#include "tuner/stopwatch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tuner/limits.hpp"

namespace heddle::tuner {
namespace {

/// Each copy costs a node in every graph. These cover twice an H100's L2 from 100 KB a problem.
constexpr double most_copies = 1024;

double spanned_bytes(const Tensor& tensor) {
  double elements = 1;
  for (int d = 0; d < tensor.rank; ++d) {
    elements += static_cast<double>(std::abs((tensor.extents[d] - 1) * tensor.strides[d]));
  }
  return elements * size_of(tensor.type);
}

int count_copies(const BySlot<const Tensor*>& tensors, double bytes, const DeviceInfo& device) {
  double spanned = 0;
  for (const Tensor* tensor : tensors) spanned += tensor == nullptr ? 0 : spanned_bytes(*tensor);
  const double wanted = 2 * static_cast<double>(device.l2_bytes) / (bytes + 1) + 1;
  const double room = static_cast<double>(device.memory_bytes) / 8 / spanned;
  return static_cast<int>(std::max(1.0, std::min({wanted, room, most_copies})));
}

BySlot<const Tensor*> rotated_tensors(const GemmProblem& problem) {
  BySlot<const Tensor*> tensors = tensors_of(problem);
  for (const Slot slot : all_slots) {
    if (!tensors[slot]->present() || slot == Slot::group_sizes) tensors[slot] = nullptr;
  }
  return tensors;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Contender contender_for(const Plan& plan, Device& device) {
  const auto workspace = plan.workspace_bytes() == 0
                             ? std::make_shared<Buffer>()
                             : std::make_shared<Buffer>(device, plan.workspace_bytes());
  return {[plan, workspace](const GemmPointers& pointers, Stream stream) {
    plan.run(pointers, workspace->data(), stream);
  }};
}

reference::Pattern random_pattern(Slot slot, const reference::Scratch& scratch) {
  return scratch.pattern(reference::Data::random, static_cast<int>(slot));
}

Stopwatch::Stopwatch(const reference::Trial& trial)
    : Stopwatch(trial.device(), rotated_tensors(trial.problem()), trial.products().bytes(),
                h100_floor_us(trial.products()), [&](Slot slot, const reference::Scratch& scratch) {
                  return trial.pattern(slot, scratch);
                }) {}

Stopwatch::Stopwatch(
    Device& device, const BySlot<const Tensor*>& tensors, double bytes, double floor_us,
    const std::function<reference::Pattern(Slot, const reference::Scratch&)>& pattern)
    : device_(&device), stream_(device_->create_stream(), [device = device_](Stream stream) {
        device->destroy_stream(stream);
      }) {
  const int count = count_copies(tensors, bytes, device_->info());
  copies_.resize(count);
  cache_is_cold_ = count * bytes > 2 * static_cast<double>(device_->info().l2_bytes);

  std::vector<BySlot<void*>> data(count);
  for (const Slot slot : all_slots) {
    if (tensors[slot] == nullptr) continue;
    if (slot == Slot::residual && tensors[slot]->data == tensors[Slot::c]->data) {
      for (auto& copy : data) copy[slot] = copy[Slot::c];
      continue;
    }
    const reference::Scratch& scratch = tensors_.emplace_back(*device_, *tensors[slot], -1, count);
    scratch.fill(pattern(slot, scratch));
    for (int copy = 0; copy < count; ++copy) data[copy][slot] = scratch.data(copy);
  }
  std::ranges::transform(data, copies_.begin(), pointers_from);

  // A lap is one graph. It is long enough to hide the gap between two, and ends on the last copy.
  constexpr double shortest_lap_us = 600;
  const double turn_us = count * floor_us;
  runs_per_lap_ = count * static_cast<int>(std::ceil(shortest_lap_us / turn_us));
}

struct Stopwatch::Runner {
  std::function<void()> lap;
  int laps_per_slice = 1;
  std::vector<double> times_us{};
};

Stopwatch::Runner Stopwatch::warm_up(const Contender& contender, double slice_us) const {
  Stream stream = stream_.get();
  Runner runner{[this, &contender, stream] {
    for (int run = 0; run < runs_per_lap_; ++run) {
      contender.run(copies_[run % copies_.size()], stream);
    }
  }};
  if (contender.capturable) {
    const std::shared_ptr<const Graph> graph = device_->capture(stream, runner.lap);
    runner.lap = [graph, stream] { graph->replay(stream); };
  }
  runner.lap();
  const double lap_us = device_->time_us(stream, runner.lap);
  runner.laps_per_slice = static_cast<int>(std::clamp(std::round(slice_us / lap_us), 1.0, 16.0));
  return runner;
}

std::vector<double> Stopwatch::median_us(std::span<const Contender> contenders,
                                         double budget_us) const {
  constexpr double longest_slice_us = 4000;
  constexpr std::size_t most_rounds = 25;
  constexpr double rounds_wanted = 6;
  const double slice_us = std::min(
      longest_slice_us, budget_us / rounds_wanted / static_cast<double>(contenders.size()));
  std::vector<Runner> runners;
  for (const Contender& contender : contenders) runners.push_back(warm_up(contender, slice_us));

  double spent_us = 0;
  for (std::size_t round = 0; round < most_rounds && spent_us < budget_us; ++round) {
    for (Runner& runner : runners) {
      // An untimed lap keeps the GPU busy while the host launches the timed ones, and takes
      // whatever state the one before left behind.
      runner.lap();
      const double time_us = device_->time_us(stream_.get(), [&runner] {
        for (int lap = 0; lap < runner.laps_per_slice; ++lap) runner.lap();
      });
      const double lap_us = time_us / runner.laps_per_slice;
      runner.times_us.push_back(lap_us / runs_per_lap_);
      spent_us += lap_us + time_us;
    }
  }
  std::vector<double> medians(runners.size());
  std::ranges::transform(runners, medians.begin(), median, &Runner::times_us);
  return medians;
}

}  // namespace heddle::tuner
