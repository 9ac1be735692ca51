// Random problems through each kind of kernel, on every target.
#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <functional>

#include "emulator/emulator.hpp"
#include "gemm/devices.hpp"
#include "gemm/pinned_kernel.hpp"
#include "reference/trial.hpp"

namespace heddle::test {
namespace {

using reference::Trial;

/// The address of each element, in row-major order.
std::vector<char*> addresses_of(const Tensor& tensor) {
  std::vector<char*> addresses = {static_cast<char*>(tensor.data)};
  for (int d = 0; d < tensor.rank; ++d) {
    std::vector<char*> longer;
    for (char* address : addresses) {
      for (i64 i = 0; i < tensor.extents.at(d); ++i)
        longer.push_back(address + i * tensor.strides.at(d) * size_of(tensor.type));
    }
    addresses = std::move(longer);
  }
  return addresses;
}

std::string bits_of(const Tensor& tensor, Device& device) {
  const std::vector<char*> addresses = addresses_of(tensor);
  const auto [lowest, highest] = std::ranges::minmax(addresses);
  std::string memory(highest - lowest + size_of(tensor.type), 0), bits;
  device.synchronize(nullptr);
  device.copy(memory.data(), lowest, memory.size());
  for (const char* address : addresses) bits.append(memory, address - lowest, size_of(tensor.type));
  return bits;
}

/// The same for the emulator, where it touches no page but the elements'.
std::string bits_of_sparse(const Tensor& tensor) {
  std::string bits;
  for (const char* address : addresses_of(tensor)) bits.append(address, size_of(tensor.type));
  return bits;
}

constexpr i64 far_elements = i64{5} << 30;

/// Lengthens the longest stride until offsets fit no 32 bits. Alignment stays as it is.
std::optional<Tensor> stretched(Tensor tensor) {
  const auto reach = [&](int d) {
    return tensor.extents.at(d) > 1 ? std::abs(tensor.strides.at(d)) : 0;
  };
  int longest = 0;
  for (int d = 1; d < tensor.rank; ++d) longest = reach(d) > reach(longest) ? d : longest;
  if (reach(longest) <= 1 || addresses_of(tensor).empty()) return {};
  i64& stride = tensor.strides.at(longest);
  stride += (stride < 0 ? -1 : 1) * round_up(far_elements / (tensor.extents.at(longest) - 1), 256);
  return tensor;
}

struct Subject {
  Device* device;
  Family family;

  friend std::ostream& operator<<(std::ostream& out, const Subject& subject) {
    return out << subject.family.name;
  }
};

class Kernel : public testing::TestWithParam<Subject> {
 protected:
  struct Case {
    Shape shape;
    std::string choice;
  };

  /// A large case has more tiles than the device has processors, so that blocks take several.
  Case draw(bool large) {
    const int most_tiles = !large ? 3 : emulated() ? 5 : 24;
    for (int attempt = 0; attempt < 2000; ++attempt) {
      // A long cluster needs more tiles along a side.
      const int tiles = attempt < 100 ? most_tiles : attempt < 400 ? 3 : 6;
      const Shape shape = source_.around(kernel_.tile(), tiles);
      if (const auto choice = kernel_.choice_for(shape.problem, random_)) return {shape, *choice};
    }
    throw std::runtime_error("no random problem reaches the kernel " + kernel_.name());
  }

  bool emulated() const { return device_.info().target.emulated; }
  void reorder_threads() { emulator::settings().seed = random_.between(0, 1 << 30); }

  std::string rerun(Trial& trial, const Plan& plan) {
    trial.prepare(reference::Data::random);
    reorder_threads();
    plan.run();
    return bits_of(trial.problem().c, device_);
  }

  /// Moves each operand that the kernel allows to strides past 4 GiB, in memory that is mapped but
  /// hardly touched. The result must keep its bits. Returns whether any was moved.
  bool check_far_apart(Trial& trial, const std::string& choice, const std::string& expected) {
    trial.prepare(reference::Data::random);
    GemmProblem problem = trial.problem();
    std::vector<Buffer> memory;
    for (Tensor* tensor : {&problem.a, &problem.b, &problem.c}) {
      const Tensor near = *tensor;
      const std::optional<Tensor> far = stretched(near);
      if (!far) continue;
      *tensor = *far;
      if (!kernel_.serves(problem, choice)) {
        *tensor = near;
        continue;
      }
      const i64 side = 2 * far_elements * size_of(near.type);
      tensor->data = static_cast<char*>(memory.emplace_back(device_, 2 * side).data()) + side +
                     reinterpret_cast<std::uintptr_t>(near.data) % 256;
      const std::vector<char*> from = addresses_of(near), to = addresses_of(*tensor);
      for (std::size_t i = 0; i < from.size(); ++i) std::memcpy(to[i], from[i], size_of(near.type));
    }
    if (memory.empty()) return false;
    if (GetParam().family.residual == Residual::output) problem.options.residual = problem.c;
    kernel_.plan(problem, choice).run();
    EXPECT_TRUE(bits_of_sparse(problem.c) == expected) << "far apart:" << to_string(problem);
    return true;
  }

  Device& device_ = *GetParam().device;
  PinnedKernel kernel_{GetParam().family, device_};
  Random random_{"cases of " + GetParam().family.name + label_of(device_)};
  ProblemSource source_{GetParam().family, random_};
};

TEST_P(Kernel, IsRightAndRepeatsItsBits) {
  bool far_apart = false;
  for (int i = 0; i < cases(emulated() ? 16 : 48); ++i) {
    const auto [shape, choice] = draw(i % 8 == 3);
    SCOPED_TRACE(choice + to_string(shape.problem) + "\n  groups " +
                 testing::PrintToString(shape.group_sizes));
    Trial trial(device_, shape.problem, shape.group_sizes, i);
    const Plan plan = kernel_.plan(trial.problem(), choice);
    reorder_threads();
    ASSERT_EQ(trial.verify(plan).fault, "");
    if (i % 8 != 7 && (far_apart || !emulated())) continue;
    const std::string bits = bits_of(trial.problem().c, device_);
    ASSERT_TRUE(rerun(trial, plan) == bits) << "a second run gave other bits";
    if (emulated()) far_apart |= check_far_apart(trial, choice, bits);
  }
  EXPECT_EQ(far_apart, emulated());
}

std::vector<Subject> subjects() {
  std::vector<Subject> all;
  for (Device* device : tested_devices()) {
    for (const Family& family : families_of(device->info().target.target))
      all.push_back({device, family});
  }
  // These share their instructions with sm_80, but not its limits.
  for (const char* name : {"emu:sm_86", "emu:sm_89", "emu:sm_100", "emu:sm_120"}) {
    Device& device = device_for(name);
    all.push_back({&device, plain_family(device.info().target.target)});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Gemm, Kernel, testing::ValuesIn(subjects()), [](const auto& test) {
  return label_of(*test.param.device) + "_" + test.param.family.name;
});

}  // namespace
}  // namespace heddle::test
