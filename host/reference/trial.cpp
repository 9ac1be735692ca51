#include "reference/trial.hpp"

namespace heddle::reference {
namespace {

bool residual_is_c(const GemmProblem& problem) {
  const Tensor& residual = problem.options.residual;
  return residual.present() && residual.data != nullptr && residual.data == problem.c.data;
}

}  // namespace

Trial::Trial(Device& device, const GemmProblem& shape, std::span<const int> group_sizes,
             std::uint64_t seed, int thinning)
    : device_(&device),
      seed_(seed),
      thinning_(thinning),
      products_(shape, group_sizes),
      residual_is_c_(residual_is_c(shape)) {
  if (!shape.options.functor.empty()) throw Error("the reference cannot evaluate a functor");
  // What lies past the last group is left as poison, though within the tensors.
  const GemmProblem used = products_.used_part();
  GemmProblem problem = shape;
  GemmOptions& options = problem.options;
  for (const Slot slot : all_slots) {
    Tensor& tensor = *tensors_of(problem)[slot];
    if (!tensor.present() || slot == Slot::group_sizes) continue;
    if (slot == Slot::residual && residual_is_c_) {
      tensor.data = problem.c.data;
      patterns_[slot] = patterns_[Slot::c];
      continue;
    }
    const int k_dimension = slot == Slot::a   ? tensor.rank - 1
                            : slot == Slot::b ? tensor.rank - 2
                                              : -1;
    Scratch& scratch = tensors_[slot] = Scratch(device, tensor, k_dimension);
    scratch.use_only(*tensors_of(used)[slot], k_dimension);
    tensor.data = scratch.data();
    patterns_[slot] = pattern(slot, scratch);
    if (slot > Slot::c) scratch.fill(patterns_[slot]);
  }

  if (!group_sizes.empty()) {
    group_sizes_ = Buffer(device, group_sizes.size_bytes());
    device.copy(group_sizes_.data(), group_sizes.data(), group_sizes.size_bytes());
  }
  if (options.grouping != Grouping::none) {
    options.group_sizes = Tensor(group_sizes_.data(), DataType::i32, {std::ssize(group_sizes)});
  }
  products_ = Products(problem, group_sizes);
}

Pattern Trial::pattern(Slot slot, const Scratch& scratch, Data data) const {
  Pattern pattern =
      scratch.pattern(data, hash(seed_, static_cast<int>(slot)), /*negates=*/slot == Slot::b);
  if (slot == Slot::a_metadata) pattern.data = Data::metadata;
  if (slot == Slot::b_group_scales) pattern.data = Data::scales_and_zeros;
  if (slot == Slot::a_zero_points || slot == Slot::b_zero_points || slot == Slot::b_order) {
    pattern.data = Data::indices;
    // An order may also name the column after the last, which stands for zero.
    pattern.range =
        slot == Slot::b_order ? static_cast<u32>(extent_of(problem().a, columns) + 1) : 16;
  }
  return pattern;
}

void Trial::prepare(Data data) {
  for (const Slot slot : {Slot::a, Slot::b}) {
    patterns_[slot] = pattern(slot, tensors_[slot], data);
    tensors_[slot].fill(patterns_[slot]);
  }
  tensors_[Slot::c].poison();
  if (problem().options.beta != 0 || residual_is_c_) tensors_[Slot::c].fill(patterns_[Slot::c]);
}

Verdict Trial::check() {
  device_->synchronize(nullptr);
  const auto [entry, is_new] = expected_.try_emplace(patterns_[Slot::a].data);
  std::vector<Expected>& samples = entry->second;
  if (is_new) samples = expected_samples(products_, patterns_, thinning_);
  return check_output(tensors_[Slot::c], problem().c.type, samples);
}

Verdict Trial::verify(const std::function<void()>& run) {
  prepare(Data::signs);
  run();
  if (Verdict verdict = check(); !verdict.correct()) {
    verdict.fault += ", with inputs of +1 and -1";
    return verdict;
  }
  prepare(Data::random);
  run();
  return check();
}

Verdict Trial::verify(const Plan& plan) {
  return with_guarded_workspace(plan, *device_, [&](const auto& run) { return verify(run); });
}

}  // namespace heddle::reference
