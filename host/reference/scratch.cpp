#include "reference/scratch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <memory>

#include "reference/job_kernel_text.hpp"

namespace heddle::reference {
namespace {

constexpr std::int64_t alignment = 256;
constexpr std::int64_t guard_bytes = 4096;

std::int64_t aligned(std::int64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

/// Leaves out the dimensions along which the address stays the same. That of u4 counts bytes.
Layout layout_of(const Tensor& tensor, int k_dimension) {
  Layout layout;
  for (int d = 0; d < tensor.rank; ++d) {
    std::int64_t extent = tensor.extents[d], stride = tensor.strides[d];
    if (tensor.type == DataType::u4) stride == 1 ? extent = (extent + 1) / 2 : stride /= 2;
    if (extent == 0) return {.count = 0};
    if (extent == 1 || stride == 0) continue;
    layout.dimensions[layout.rank++] = {extent, stride, d == k_dimension};
    layout.count *= extent;
  }
  std::ranges::sort(std::span(layout.dimensions, layout.rank), {},
                    [](const Layout::Dimension& dimension) { return std::abs(dimension.stride); });
  return layout;
}

Layout flat(std::int64_t count) { return {count, 1, {{count, 1, false}}}; }

/// The emulator's memory is the host's, where one plain loop is far quicker than a kernel.
std::int64_t workers_for(const Job& job, const DeviceInfo& device) {
  if (device.target.emulated) return 1;
  constexpr std::int64_t elements_per_block = std::int64_t{16} * job_threads;
  const std::int64_t most_blocks = std::int64_t{4} * device.processors;
  return std::min(job.layout.count / elements_per_block + 1, most_blocks) * job_threads;
}

void run(const Job& job, Device& device) {
  if (device.info().target.emulated) {
    job.run(0, 1);
    return;
  }
  static const KernelSource source = job_kernel();
  const int blocks = static_cast<int>(workers_for(job, device.info()) / job_threads);
  device.load(source).launch({.blocks = blocks, .threads = job_threads}, &job, sizeof job, nullptr);
  device.synchronize(nullptr);
}

/// From the device's pool: a plain allocation takes a GPU's driver longer than a small job does.
auto borrow(Device& device, std::size_t bytes) {
  const auto release = [&device](void* memory) { device.release_on(memory, nullptr); };
  return std::unique_ptr<void, decltype(release)>(device.allocate_on(bytes, nullptr), release);
}

template <class Result>
std::vector<Result> results_of(Job job, std::size_t count, Device& device) {
  std::vector<Result> results(count);
  const auto on_device = borrow(device, count * sizeof(Result));
  job.results = on_device.get();
  run(job, device);
  device.copy(results.data(), on_device.get(), count * sizeof(Result));
  return results;
}

}  // namespace

KernelSource job_kernel() { return {"heddle_reference_job", job_kernel_text}; }

double decode(std::uint64_t bits, Format format) {
  if (format == Format::i32) return static_cast<std::int32_t>(bits);
  if (is_integer(format))
    return static_cast<double>(bits) - (format == Format::i8 && bits > 127 ? 256 : 0);
  if (is_nan(bits, format)) return std::numeric_limits<double>::quiet_NaN();
  const auto [exponent_bits, mantissa_bits, bias] = fields_of(format);
  const int top = (1 << exponent_bits) - 1,
            exponent = static_cast<int>(bits >> mantissa_bits) & top;
  const std::uint64_t one = std::uint64_t{1} << mantissa_bits,
                      mantissa = (bits & (one - 1)) + (exponent > 0 ? one : 0);
  const bool infinite = exponent == top && format != Format::e4m3 && !is_fnuz(format);
  const double size = infinite ? std::numeric_limits<double>::infinity()
                               : std::ldexp(static_cast<double>(mantissa),
                                            std::max(exponent, 1) - bias - mantissa_bits);
  return bits >> (bits_in(format) - 1) != 0 ? -size : size;
}

const void* placeholder(int slot, std::int64_t offset) {
  return bit_cast<const void*>((std::int64_t{slot + 1} << 44) + offset);
}

Scratch::Scratch(Device& device, const Tensor& shape, int k_dimension, std::int64_t copies)
    : device_(&device), format_(shape.type), layout_(layout_of(shape, k_dimension)) {
  std::int64_t below = 0;
  std::int64_t above = 0;
  bool overlaps = false;
  for (const Layout::Dimension& dimension : std::span(layout_.dimensions, layout_.rank)) {
    overlaps = overlaps || std::abs(dimension.stride) <= below + above;
    (dimension.stride < 0 ? below : above) += (dimension.extent - 1) * std::abs(dimension.stride);
    if (dimension.is_k) k_stride_ = dimension.stride;
  }
  // Where elements share an address, the value there cannot depend on k.
  if (overlaps) k_stride_ = 0;

  const int element = bytes_of(format_);
  const std::int64_t misalignment = bit_cast<std::int64_t>(shape.data) % alignment;
  origin_bytes_ = guard_bytes + aligned(below * element) + misalignment;
  copy_bytes_ = aligned((below + above + 1) * element);
  if (copies > 1) {
    layout_.dimensions[layout_.rank++] = {copies, copy_bytes_ / element, false};
    layout_.count *= copies;
  }
  buffer_ = Buffer(device, copies * copy_bytes_ + 2 * (guard_bytes + alignment));
  poison();
}

void Scratch::use_only(const Tensor& corner, int k_dimension) {
  layout_ = layout_of(corner, k_dimension);
}

void* Scratch::data(std::int64_t copy) const {
  return static_cast<char*>(buffer_.data()) + origin_bytes_ + copy * copy_bytes_;
}

Pattern Scratch::pattern(Data data, std::uint64_t seed, bool negates) const {
  constexpr double usual_sum = 60;
  double one_in = 2;
  for (const Layout::Dimension& dimension : std::span(layout_.dimensions, layout_.rank)) {
    if (dimension.is_k)
      one_in =
          std::max(one_in, std::ceil(std::sqrt(static_cast<double>(dimension.extent) / usual_sum)));
  }
  return {format_, data, seed, k_stride_, negates, static_cast<u32>(one_in)};
}

void Scratch::fill(const Pattern& pattern) const {
  Job job = on_elements(Task::fill);
  job.pattern = pattern;
  run(job, *device_);
}

void Scratch::poison() const { run(on_everything(Task::poison), *device_); }

Scratch::Census Scratch::census() const {
  const Tally inside = tally(on_elements(Task::tally));
  const Tally all = tally(on_everything(Task::tally));
  // A byte may rightly have the poison's value, so only the samples show one that was not written.
  return {bytes_of(format_) == 1 ? 0 : size() - inside.written, inside.nans,
          all.written - inside.written};
}

std::vector<std::uint64_t> Scratch::gather(std::span<const std::int64_t> offsets) const {
  if (offsets.empty()) return {};
  const auto on_device = borrow(*device_, offsets.size_bytes());
  device_->copy(on_device.get(), offsets.data(), offsets.size_bytes());
  Job job = on_elements(Task::gather);
  job.layout = flat(std::ssize(offsets));
  job.offsets = static_cast<const std::int64_t*>(on_device.get());
  return results_of<std::uint64_t>(job, offsets.size(), *device_);
}

Job Scratch::on_elements(Task task) const { return {task, data(), {format_}, layout_}; }

Job Scratch::on_everything(Task task) const {
  const auto count = static_cast<std::int64_t>(buffer_.bytes()) / bytes_of(format_);
  return {task, buffer_.data(), {format_}, flat(count)};
}

Tally Scratch::tally(const Job& job) const {
  Tally sum;
  for (const Tally& part : results_of<Tally>(job, workers_for(job, device_->info()), *device_)) {
    sum.written += part.written;
    sum.nans += part.nans;
  }
  return sum;
}

}  // namespace heddle::reference
