// Runs a list of launches.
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

  void run(const GemmPointers& given, Scales scales, void* workspace, Stream stream) const;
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

void Plan::State::run(const GemmPointers& given, Scales scales, void* workspace,
                      Stream stream) const {
  const auto& [launches, workspace_bytes] = decision.list;
  const BySlot<const void*> own = by_slot(given);
  SlotPointers pointers{};
  for (int slot = 0; slot < tensor_slots; ++slot)
    pointers[slot] = own[slot] != nullptr ? own[slot] : planned[slot];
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
  state_->run(pointers, state_->planned_scales, workspace, stream);
}

void planner::run_call(const Plan& plan, const Tensor& a, const Tensor& b, const Tensor& c,
                       const GemmOptions& options, void* workspace, Stream stream) {
  plan.state().run(pointers_of(a, b, c, options), {options.alpha, options.beta}, workspace, stream);
}

std::size_t Plan::workspace_bytes() const { return state_->decision.list.workspace_bytes; }
const std::string& Plan::choice() const { return state_->decision.choice; }

Plan plan(const GemmProblem& problem, const PlanOptions& options, Device& device) {
  planner::Decision decision = planner::decide(problem, options, device.info());
  const Scales scales{problem.options.alpha, problem.options.beta};
  Plan::State state{&device, std::move(decision), {}, planner::PointerCheck(problem), {}, scales};
  for (const Launch& launch : state.decision.list.launches)
    state.kernels.push_back(&device.load(launch.source));
  const auto tensors = tensors_of(problem);
  for (int slot = 0; slot < tensor_slots; ++slot) state.planned[slot] = tensors[slot]->data;
  return Plan(std::make_shared<const Plan::State>(std::move(state)));
}

}  // namespace heddle
