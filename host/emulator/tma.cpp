// TMA loads. The destination is unusable from the issue on, and is filled as late as can be.
#include <algorithm>
#include <cstring>

#include "emulator/instructions.hpp"

namespace heddle::emulator {
namespace {

using State = SharedMemory::State;
constexpr int chunk_bytes = 16;

/// `corner` is null where only the map is used.
TiledMap open_map(const Thread& thread, const TensorMap* map, const int* corner, int rank) {
  require_hopper(thread, "TMA");
  const auto address = reinterpret_cast<u64>(map);
  if (address - reinterpret_cast<u64>(thread.stack.data()) < thread.stack.size()) {
    fault("the tensor map is a local copy; TMA needs the kernel's own argument");
  }
  if (map == nullptr || address % alignof(TensorMap) != 0) fault("null or misaligned tensor map");
  const TiledMap tiled = decode(*map);
  if (corner == nullptr) return tiled;
  if (rank != tiled.rank) fault("{} coordinates for a tensor map of rank {}", rank, tiled.rank);
  const i64 start = i64{corner[0]} * tiled.element_bytes;
  if (start % chunk_bytes != 0) {
    fault("a TMA box starts at a multiple of 16 bytes in its row, not at {}", start);
  }
  return tiled;
}

void check_im2col(const TiledMap& map, const TmaLoad& load) {
  if (map.im2col != (load.taps != nullptr)) fault("the TMA load and its map differ in their mode");
  for (int axis = 0; map.im2col && axis < map.rank - 2; ++axis) {
    const int start = load.corner[axis + 1];
    if (start < map.lower[axis] || start >= map.extents[axis + 1] + map.upper[axis])
      fault("an im2col load starts at {}, outside the map's corners", start);
    if (load.taps[axis] >> (16 / (map.rank - 2)) != 0)
      fault("the im2col offset {} is too large for a map of rank {}", load.taps[axis], map.rank);
  }
}

/// The coordinates of the box's row `index`.
Corner row_of(const BoxCopy& copy, int index) {
  const TiledMap& map = copy.map;
  Corner at = copy.corner;
  if (!map.im2col) {
    for (int axis = 1; axis < map.rank; index /= map.box[axis++]) at[axis] += index % map.box[axis];
    return at;
  }
  for (int axis = 1; axis < map.rank - 1; ++axis) {
    const int lower = map.lower[axis - 1], step = map.steps[axis - 1];
    const i64 places = (map.extents[axis] + map.upper[axis - 1] - lower + step - 1) / step,
              place = (at[axis] - lower) / step + index;
    at[axis] = static_cast<int>(lower + place % places * step + copy.taps[axis - 1]);
    index = static_cast<int>(place / places);
  }
  at[map.rank - 1] += index;
  return at;
}

/// Where the tensor's row starts that the box's row `index` lies in; null outside the extents.
const char* source_row(const BoxCopy& copy, int index) {
  const TiledMap& map = copy.map;
  i64 offset = 0;
  const Corner at = row_of(copy, index);
  for (int axis = 1; axis < map.rank; ++axis) {
    if (at[axis] < 0 || at[axis] >= map.extents[axis]) return nullptr;
    offset += at[axis] * map.stride_bytes[axis];
  }
  return map.base + offset;
}

/// Calls `visit(offset in the box, offset in shared memory)` for each 16 bytes of a range.
template <class Visit>
void for_each_chunk(const BoxCopy& copy, int first, int bytes, Visit visit) {
  for (int place = first; place < first + bytes; place += chunk_bytes) {
    const u32 offset = swizzle(copy.offset + place, copy.map.swizzle_bytes);
    visit(place, copy.receiver->shared.locate(offset, chunk_bytes, chunk_bytes, "TMA load"));
  }
}

void land(const BoxCopy& copy, GlobalMemory& global) {
  const TiledMap& map = copy.map;
  SharedMemory& shared = copy.receiver->shared;
  const int row_bytes = map.row_bytes();
  const i64 start = i64{copy.corner[0]} * map.element_bytes;
  const i64 begin = std::max<i64>(start, 0);
  const i64 end = std::min(start + row_bytes, map.extents[0] * map.element_bytes);
  std::vector<char> row(row_bytes);
  for (int first = 0; first < map.box_bytes(); first += row_bytes) {
    std::ranges::fill(row, 0);
    if (const char* source = source_row(copy, first / row_bytes);
        source != nullptr && begin < end) {
      global.check(source + begin, end - begin, "TMA load");
      std::copy(source + begin, source + end, row.begin() + (begin - start));
    }
    for (int byte = 0; map.rounds_to_tf32 && byte < row_bytes; byte += 4) {
      auto* value = reinterpret_cast<float*>(&row[byte]);
      *value = tf32(*value);
    }
    for_each_chunk(copy, first, row_bytes, [&](int place, u32 offset) {
      std::memcpy(shared.data() + offset, &row[place - first], chunk_bytes);
      shared.mark(offset, chunk_bytes, State::fenced);
    });
  }
}

}  // namespace

void tma_prefetch(Thread& thread, const TensorMap* map, const int* corner, int rank) {
  open_map(thread, map, corner, rank);
}

void tma_load(Thread& thread, const TmaLoad& load) {
  const TiledMap map = open_map(thread, load.map, load.corner, load.rank);
  check_im2col(map, load);
  require_earlier_kernels(thread, "TMA load");
  const auto bytes = static_cast<int>(std::min<i64>(map.box_bytes(), INT32_MAX));
  const u32 offset = thread.block->shared.locate(load.shared, bytes, 128, "TMA load");
  const u32 receivers = load.multicast ? load.receivers : 1U << thread.position.cluster_rank;
  if (receivers == 0) fault("a multicast has no receiver");
  for (int rank = 0; receivers >> rank != 0; ++rank) {
    if ((receivers >> rank & 1) == 0) continue;
    Block& receiver = peer(thread, rank);
    BoxCopy copy{map,       {},     &thread,
                 &receiver, offset, &find_mbarrier(thread, load.barrier, receiver)};
    std::copy_n(load.corner, load.rank, copy.corner.begin());
    if (map.im2col) std::copy_n(load.taps, copy.taps.size(), copy.taps.begin());
    for_each_chunk(copy, 0, bytes, [&](int /*place*/, u32 chunk) {
      receiver.shared.mark(chunk, chunk_bytes, State::in_flight);
    });
    thread.cluster->box_copies.push_back(copy);
  }
}

bool finish_box_copy(Cluster& cluster) {
  std::vector<BoxCopy>& copies = cluster.box_copies;
  std::ranges::shuffle(copies, cluster.launch.random);
  const auto awaited = std::ranges::find_if(
      copies, [](const BoxCopy& copy) { return !copy.barrier->waiting.empty(); });
  if (awaited == copies.end()) return false;
  cluster.culprit = awaited->issuer;
  land(*awaited, cluster.launch.global);
  count_bytes(cluster.scheduler, *awaited->barrier, static_cast<int>(awaited->map.box_bytes()));
  copies.erase(awaited);
  return true;
}

}  // namespace heddle::emulator
