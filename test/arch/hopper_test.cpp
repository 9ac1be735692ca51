// wgmma, TMA and clusters, against the layouts of the PTX manual.
#include "arch/harness.hpp"

namespace heddle::testing_arch {
namespace {

/// Where a byte lies once rows of `span` bytes are swizzled. A span of 16 is no swizzle.
int swizzled(int byte, int span) { return byte ^ (byte / 128 % (span / 16) * 16); }

KernelSource wgmma_kernel() {
  return probe_kernel("wgmma_probe", R"(
// The input is the image of shared memory, and the numbers are four pairs of descriptors into it.
template <class T, class Sum, int N, bool TransposedA, bool TransposedB>
HEDDLE_DEVICE void multiply(const Probe& probe) {
  Vec<Sum, N / 2> c{};
  c.set(0, Sum(100));  // the first step must overwrite it
  const u64 base = (shared_address(shared_memory()) & 0x3ffff) / 16;
  pin_registers(c);
  wgmma_fence();
  HEDDLE_UNROLL
  for (int step = 0; step < 4; ++step) {
    wgmma<T, N, TransposedA, TransposedB>(c, probe.numbers[2 * step] + base, probe.numbers[2 * step + 1] + base, step > 0);
  }
  wgmma_commit();
  wgmma_wait<0>();
  pin_registers(c);
  write(probe, c);
}
template <Target>
HEDDLE_DEVICE void run(const Probe& probe) {
  copy_input_to_shared(probe, 128);
  async_proxy_fence();
  block_sync();
  switch (probe.which) {
    case 0: return multiply<f16, float, 8, false, false>(probe);
    case 1: return multiply<f16, float, 256, false, false>(probe);
    case 2: return multiply<bf16, float, 48, true, false>(probe);
    case 3: return multiply<f16, float, 128, false, true>(probe);
    case 4: return multiply<bf16, float, 80, true, true>(probe);
    case 5: return multiply<f16, f16, 64, true, true>(probe);
    default: return multiply<f16, f16, 16, false, false>(probe);
  }
})");
}

/// A 16-bit operand as TMA would leave it: slabs of `span` bytes of its contiguous dimension.
struct Operand {
  static constexpr int depth = 64;
  int start, rows, span;
  bool mn_major;

  int slab_bytes() const { return span * (mn_major ? depth : rows); }
  int unswizzled_byte(int row, int k) const {
    const int along = 2 * (mn_major ? row : k);
    return start + along / span * slab_bytes() + (mn_major ? k : row) * span + along % span;
  }
  u64 descriptor(int step) const {
    u64 leading = slab_bytes() / 16;
    u64 stride = 8 * span / 16;
    if (span == 16 && mn_major) std::swap(leading, stride);
    if (span != 16 && !mn_major) leading = 1;
    const u64 mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    return mode << 62 | stride << 32 | leading << 16 |
           static_cast<u64>(unswizzled_byte(0, 16 * step) / 16);
  }
  template <class T>
  void store(Words& image, const SmallIntegers& values) const {
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k < depth; ++k)
        put(image, swizzled(unswizzled_byte(row, k), span) / 2, T(values(row, k)));
    }
  }
};

KernelSource tma_kernel() {
  return probe_kernel("tma_probe", R"(
// The numbers are the box's corner, then its bytes. Each block writes out the box that it got.
template <int Rank>
HEDDLE_DEVICE void fetch(const Probe& probe, Mbarrier* full) {
  int corner[Rank];
  for (int i = 0; i < Rank; ++i) corner[i] = static_cast<int>(probe.numbers[i]);
  tma_prefetch(&probe.map, corner);
  if (block_count() == 1) {
    tma_load(shared_memory(), &probe.map, corner, full, CacheHint::evict_first);
  } else {
    tma_load(shared_memory(), &probe.map, corner, full, CacheHint::normal, true, 0b11);
  }
}
template <Target>
HEDDLE_DEVICE void run(const Probe& probe) {
  const int bytes = static_cast<int>(probe.numbers[5]);
  auto* full = reinterpret_cast<Mbarrier*>(shared_memory() + bytes);
  Mbarrier* ready = full + 1;
  if (thread_index() == 0) {
    tma_prefetch_map(&probe.map);
    mbarrier_init(full, 1);
    mbarrier_init(ready, block_count());
    mbarrier_init_fence();
  }
  cluster_sync<true>();
  wait_for_earlier_kernels();
  if (elect_one()) {
    mbarrier_arrive_expecting(full, bytes);
    mbarrier_arrive_at(ready, 0);
    if (block_index() == 0) {
      mbarrier_wait(ready, 0);
      if (probe.which == 2) fetch<2>(probe, full);
      if (probe.which == 3) fetch<3>(probe, full);
      if (probe.which == 5) fetch<5>(probe, full);
    }
  }
  wave_sync();
  mbarrier_wait(full, 0);
  release_later_kernels();
  cluster_sync<true>();
  const int other = block_count() - 1 - block_index();
  for (int byte = 16 * thread_index(); byte < bytes; byte += 16 * 32) {
    Global::store(probe.output + (other * bytes + byte) / 4, load_peer_shared(shared_memory() + byte, other));
  }
  cluster_sync<true>();
})");
}

class Hopper : public OnDevice {
 protected:
  bool suits(const TargetInfo& target) const override { return target.tma; }

  /// A row of a failure is a thread.
  template <class T, class Sum>
  void check_wgmma(int which, int n, bool transposed_a, bool transposed_b) {
    for (const int span : {16, 32, 64, 128}) {
      SCOPED_TRACE(testing::Message()
                   << "case " << which << " of the kernel, n = " << n << ", MN-major A "
                   << transposed_a << ", B " << transposed_b << ", span " << span);
      const SmallIntegers a(64, Operand::depth, random_);
      const SmallIntegers b(n, Operand::depth, random_);
      const Operand a_tile{0, 64, span, transposed_a};
      const Operand b_tile{8192, n, span, transposed_b};
      Words image;
      a_tile.store<T>(image, a);
      b_tile.store<T>(image, b);
      Probe probe{.which = which};
      for (int step = 0; step < 4; ++step) {
        probe.numbers[2 * step] = a_tile.descriptor(step);
        probe.numbers[2 * step + 1] = b_tile.descriptor(step);
      }
      Words expected;
      for (int thread = 0; thread < 128; ++thread) {
        for (int i = 0; i < n / 2; ++i) {
          const int row = thread / 32 * 16 + thread % 32 / 4 + i / 2 % 2 * 8;
          const int column = i / 4 * 8 + thread % 4 * 2 + i % 2;
          put(expected, thread * n / 2 + i, Sum(a.dot(row, b, column, 0)));
        }
      }
      expect_output(wgmma_kernel(), {.threads = 128, .shared_bytes = 8192 + 32768}, probe, image,
                    expected, expected.size() / 128);
    }
  }

  /// Loads a box of a packed tensor of 16-bit elements. A row of a failure is 128 bytes.
  void check_tma(const std::vector<int>& extents, const std::vector<int>& box,
                 const std::vector<int>& corner, int swizzle_bytes, int blocks) {
    SCOPED_TRACE(testing::Message()
                 << "box " << testing::PrintToString(box) << " at "
                 << testing::PrintToString(corner) << ", swizzle " << swizzle_bytes);
    const int rank = static_cast<int>(extents.size());
    TensorMapSpec spec{.element_bytes = 2, .rank = rank, .swizzle_bytes = swizzle_bytes};
    Probe probe{.which = rank};
    int elements = 1;
    int in_box = 1;
    for (int i = 0; i < rank; ++i) {
      spec.extents[i] = extents[i];
      spec.stride_bytes[i] = 2 * elements;
      spec.box[i] = box[i];
      probe.numbers[i] = static_cast<u64>(corner[i]);
      elements *= extents[i];
      in_box *= box[i];
    }
    Words tensor;
    for (int i = 0; i < elements; ++i) put(tensor, i, static_cast<u16>(i + 1));
    const Buffer memory = upload(tensor);
    spec.base = memory.data();
    probe.map = device().encode(spec);
    probe.numbers[5] = 2 * in_box;

    Words expected;
    for (int place = 0; place < in_box; ++place) {
      i64 value = 1;
      bool inside = true;
      for (int i = 0, rest = place; i < rank; rest /= box[i++]) {
        const int coordinate = corner[i] + rest % box[i];
        inside = inside && coordinate >= 0 && coordinate < extents[i];
        value += coordinate * spec.stride_bytes[i] / 2;
      }
      const int stored_at = swizzled(2 * place, std::max(swizzle_bytes, 16)) / 2;
      for (int block = 0; block < blocks; ++block)
        put(expected, block * in_box + stored_at, static_cast<u16>(inside ? value : 0));
    }
    const LaunchShape shape{.blocks = blocks,
                            .threads = 32,
                            .shared_bytes = 2 * in_box + 16,
                            .cluster = blocks,
                            .starts_early = true};
    expect_output(tma_kernel(), shape, probe, {0}, expected, 32);
  }
};

TEST_P(Hopper, MultipliesKMajorOperands) {
  check_wgmma<f16, float>(0, 8, false, false);
  check_wgmma<f16, float>(1, 256, false, false);
  check_wgmma<f16, f16>(6, 16, false, false);
}

TEST_P(Hopper, MultipliesMnMajorOperands) {
  check_wgmma<bf16, float>(2, 48, true, false);
  check_wgmma<f16, float>(3, 128, false, true);
  check_wgmma<bf16, float>(4, 80, true, true);
  check_wgmma<f16, f16>(5, 64, true, true);
}

TEST_P(Hopper, LoadsSwizzledBoxesAndFillsWithZeros) {
  for (const int swizzle_bytes : {0, 32, 64, 128}) {
    const int width = swizzle_bytes == 0 ? 24 : swizzle_bytes / 2;
    for (const auto& corner : {std::vector{8, 3}, {-8, -5}, {80, 30}, {96, 0}}) {
      check_tma({88, 40}, {width, 16}, corner, swizzle_bytes, 1);
    }
  }
  check_tma({40, 6, 5}, {32, 4, 4}, {16, 3, -1}, 64, 1);
  check_tma({16, 3, 4, 3, 2}, {16, 2, 2, 2, 2}, {0, 2, 1, -1, 0}, 32, 1);
}

TEST_P(Hopper, MulticastsWithinACluster) { check_tma({88, 40}, {64, 16}, {32, 30}, 128, 2); }

INSTANTIATE_TEST_SUITE_P(On, Hopper, testing::Values("sm_90a", "gpu"), device_name);

}  // namespace
}  // namespace heddle::testing_arch
