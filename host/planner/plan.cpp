// Runs a list of launches.
#include <fmt/core.h>

#include <cstring>

#include "planner/planner.hpp"
#include "planner/pointer_check.hpp"
#include "planner/recent_plans.hpp"

namespace heddle {

using planner::Launch;
using planner::SlotPointers;

struct Plan::State {
  Device* device;
  planner::Decision decision;
  std::vector<const LoadedKernel*> kernels;
  planner::PointerCheck check;
  SlotPointers planned;
  Scales planned_scales;
  BySlot<bool> present{};

  void run(const BySlot<const void*>& given, Scales scales, void* workspace, Stream stream) const;
};

namespace {

void launch(const Launch& launch, const LoadedKernel& kernel, const SlotPointers& pointers,
            Scales scales, Device& device, Stream stream) {
  alignas(TensorMap) std::byte arguments[Launch::max_argument_bytes];
  std::memcpy(&arguments[0], launch.arguments.data(), launch.arguments.size());
  if (launch.scales) std::memcpy(&arguments[*launch.scales], &scales, sizeof(scales));
  for (const planner::PointerHole& hole : launch.pointers) {
    const void* pointer = hole.address.in(pointers);
    std::memcpy(&arguments[hole.offset], static_cast<const void*>(&pointer), sizeof(pointer));
  }
  for (const planner::MapHole& hole : launch.maps) {
    TensorMapSpec spec = hole.spec;
    spec.base = hole.address.in(pointers);
    const TensorMap map = device.encode(spec);
    std::memcpy(&arguments[hole.offset], &map, sizeof(map));
  }
  kernel.launch(launch.shape, &arguments[0], launch.arguments.size(), stream);
}

}  // namespace

void Plan::State::run(const BySlot<const void*>& given, Scales scales, void* workspace,
                      Stream stream) const {
  const std::vector<Launch>& launches = decision.list.launches;
  const std::size_t workspace_bytes = decision.list.workspace_bytes;
  SlotPointers pointers{};
  for (int slot = 0; slot < tensor_slots; ++slot)
    pointers[slot] = given[slot] != nullptr ? given[slot] : planned[slot];
  pointers.back() = workspace;
  check(pointers, workspace == nullptr ? 0 : workspace_bytes, *device);

  const auto release = [&](void* memory) { device->release_on(memory, stream); };
  std::unique_ptr<void, decltype(release)> own_workspace(nullptr, release);
  if (workspace_bytes > 0 && workspace == nullptr) {
    own_workspace.reset(device->allocate_on(workspace_bytes, stream));
    pointers.back() = own_workspace.get();
  }
  for (std::size_t i = 0; i < launches.size(); ++i)
    launch(launches[i], *kernels[i], pointers, scales, *device, stream);
}

void Plan::run(const GemmPointers& pointers, void* workspace, Stream stream) const {
  const BySlot<const void*> given = by_slot(pointers);
  for (const Slot slot : all_slots) {
    if (given[slot] != nullptr && !state_->present[slot])
      throw Error(fmt::format("the run has a pointer to {}, but the plan was made without",
                              slot_names[slot]));
  }
  for (const Slot part : {Slot::a_metadata, Slot::b_group_scales, Slot::b_order}) {
    const Slot whole = part == Slot::a_metadata ? Slot::a : Slot::b;
    if (state_->present[part] && given[whole] != nullptr && given[part] == nullptr)
      throw Error(fmt::format("the run has another packed {}, so it needs {} too",
                              slot_names[whole], slot_names[part]));
  }
  state_->run(given, state_->planned_scales, workspace, stream);
}

void planner::run_call(const Plan& plan, const BySlot<const Tensor*>& tensors, Scales scales,
                       void* workspace, Stream stream) {
  BySlot<const void*> data{};
  for (const Slot slot : all_slots)
    data[slot] = tensors[slot] == nullptr ? nullptr : tensors[slot]->data;
  plan.state().run(data, scales, workspace, stream);
}

std::size_t Plan::workspace_bytes() const { return state_->decision.list.workspace_bytes; }
const std::string& Plan::choice() const { return state_->decision.choice; }

Plan plan(const GemmProblem& problem, const PlanOptions& options, Device& device) {
  planner::Decision decision = planner::decide(problem, options, device.info());
  return planner::plan_of(std::move(decision), planner::PointerCheck(problem), tensors_of(problem),
                          {problem.options.alpha, problem.options.beta}, device);
}

Plan planner::plan_of(Decision decision, PointerCheck check, const BySlot<const Tensor*>& tensors,
                      Scales scales, Device& device) {
  Plan::State state{&device, std::move(decision), {}, std::move(check), {}, scales};
  for (const Launch& launch : state.decision.list.launches)
    state.kernels.push_back(&device.load(launch.source));
  for (int slot = 0; slot < tensor_slots; ++slot) {
    if (tensors[slot] == nullptr) continue;
    state.planned[slot] = tensors[slot]->data;
    state.present[slot] = slot <= static_cast<int>(Slot::c) || tensors[slot]->present();
  }
  return Plan(std::make_shared<const Plan::State>(std::move(state)));
}

}  // namespace heddle
