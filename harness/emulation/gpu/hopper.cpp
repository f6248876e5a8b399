#include "harness/emulation/gpu/hopper.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "harness/emulation/gpu/executor.h"

namespace assay::emulation::gpu {
namespace {

constexpr int kRowBytes = 128;

void require(bool condition, const char* fault) {
  if (!condition) throw KernelFault(fault);
}

// Bits 7 to 9 of an address in shared memory flip its bits 4 to 6.
Index swizzled(Index address) { return address ^ (address >> 3 & 0x70); }

// The driver's own conditions.
void validate(const TensorMap& map) {
  const std::size_t rank = map.sizes.size();
  require(reinterpret_cast<std::uintptr_t>(map.data) % 16 == 0, "a misaligned tensor map");
  require(rank >= 2 && rank <= 5 && map.strides.size() == rank - 1, "a tensor map of a wrong rank");
  for (const Index size : map.sizes)
    require(size > 0 && size <= Index{1} << 32, "a tensor map of a wrong size");
  for (const Index stride : map.strides) {
    require(stride > 0 && stride % 16 == 0 && stride < Index{1} << 40,
            "a tensor map of a wrong stride");
  }
  require(map.box_width * map.element_bytes == kRowBytes,
          "a box that is not as wide as its swizzle");
  require(map.box_height > 0 && map.box_height <= (map.steps.empty() ? 256 : 1024),
          "a box of a wrong height");
  const Index limit = rank == 3 ? 32768 : rank == 4 ? 128 : 16;
  for (std::size_t i = 0; i < map.steps.size(); ++i) {
    require(map.steps[i] >= 1 && map.steps[i] <= 8, "a tensor map of a wrong step");
    require(std::min(map.lower[i], map.upper[i]) >= -limit &&
                std::max(map.lower[i], map.upper[i]) < limit &&
                map.lower[i] < map.sizes[1 + i] + map.upper[i],
            "a tensor map of a wrong corner");
  }
}

// In im2col, pixels step through the box between the corners, and then on to the next image.
void next_row(const TensorMap& map, std::vector<Index>& at) {
  std::size_t axis = 0;
  for (; axis < map.steps.size(); ++axis) {
    at[1 + axis] += map.steps[axis];
    if (at[1 + axis] < map.sizes[1 + axis] + map.upper[axis]) return;
    at[1 + axis] = map.lower[axis];
  }
  ++at[1 + axis];
}

// The canonical layouts of the 128-byte swizzle, in bytes:
//   K-major     8 lines of 128 bytes, and then the stride offset
//   MN-major    64 lines and then the leading offset; 8 depths of 128 bytes and then the stride
//   offset
Index address_in(std::uint64_t descriptor, bool transposed, int bytes, int line, int depth) {
  const auto field = [&](int first) {
    return static_cast<Index>(descriptor >> first & 0x3fff) << 4;
  };
  const Index start = field(0), leading = field(16), stride = field(32);
  if (!transposed)
    return swizzled(start + line / 8 * stride + line % 8 * kRowBytes + depth * bytes);
  return swizzled(start + line / 64 * leading + line % 64 * bytes + depth / 8 * stride +
                  depth % 8 * kRowBytes);
}

const std::vector<float>& values_of(DataType type) {
  thread_local std::map<DataType, std::vector<float>> all;
  std::vector<float>& values = all[type];
  for (auto code = static_cast<std::uint32_t>(values.size()); code < 1U << bits_of(type); ++code) {
    values.push_back(static_cast<float>(decode(type, code)));
  }
  return values;
}

}  // namespace

Cell cell_of_warpgroup_sum(int lane, int sum) {
  return {(lane >> 2) + (sum & 2) * 4, (sum >> 2) * 8 + (lane & 3) * 2 + (sum & 1)};
}

void Hopper::finish() {
  for (const auto& [offset, barrier] : std::exchange(barriers_, {})) {
    require(barrier.copies.empty(), "a block ended with a copy in flight");
  }
  for (const auto& [number, wave] : std::exchange(waves_, {})) {
    require(wave.multiplies.empty(), "a block ended with a wgmma in flight");
  }
}

Hopper::Barrier& Hopper::barrier_at(int offset) {
  const auto found = barriers_.find(offset);
  require(found != barriers_.end(), "an mbarrier was used before it was initialised");
  return found->second;
}

void Hopper::init_barrier(int offset, int arrivals) { barriers_[offset] = {arrivals, arrivals}; }

void Hopper::arrive(int offset, int expected_bytes) {
  Barrier& barrier = barrier_at(offset);
  require(barrier.missing > 0, "an mbarrier had more arrivals in one phase than it expects");
  barrier.bytes += expected_bytes;
  if (--barrier.missing == 0 && barrier.bytes == 0) {
    barrier.missing = barrier.arrivals;
    barrier.parity ^= 1;
  }
}

bool Hopper::has_completed(int offset, int parity) {
  Barrier& barrier = barrier_at(offset);
  if (barrier.parity != parity) return true;
  if (barrier.missing > 0) return false;
  for (const Copy& copy : std::exchange(barrier.copies, {})) {
    land(copy);
    barrier.bytes -= copy.map.box_height * kRowBytes;
  }
  require(barrier.bytes >= 0, "an mbarrier was sent more bytes than it expects");
  if (barrier.bytes > 0) return false;
  barrier.missing = barrier.arrivals;
  barrier.parity ^= 1;
  return true;
}

void Hopper::copy(int offset, int barrier, const TensorMap& map, std::vector<Index> start,
                  std::vector<Index> taps) {
  validate(map);
  const Index bytes = map.box_height * kRowBytes;
  require(offset >= 0 && offset + bytes <= std::ssize(shared_), "a box beyond shared memory");
  require(offset % 1024 == 0, "a box that does not start where its swizzle does");
  require(start.size() == map.sizes.size() && taps.size() == map.steps.size(),
          "a copy of a wrong rank");
  std::fill_n(shared_.begin() + offset, bytes, kPoison);
  barrier_at(barrier).copies.push_back({offset, map, std::move(start), std::move(taps)});
}

void Hopper::land(const Copy& copy) {
  const TensorMap& map = copy.map;
  std::vector<Index> at = copy.start;
  for (Index row = 0; row < map.box_height; ++row, next_row(map, at)) {
    bool inside = true;
    Index from = 0;
    for (std::size_t axis = 1; axis < at.size(); ++axis) {
      const Index coordinate = at[axis] + (axis <= copy.taps.size() ? copy.taps[axis - 1] : 0);
      inside &= coordinate >= 0 && coordinate < map.sizes[axis];
      from += coordinate * map.strides[axis - 1];
    }
    for (Index byte = 0; byte < kRowBytes; ++byte) {
      const Index own = at[0] * map.element_bytes + byte;
      const bool real = inside && own >= 0 && own < map.sizes[0] * map.element_bytes;
      shared_[swizzled(copy.offset + row * kRowBytes + byte)] =
          real ? map.data[from + own] : std::byte{};
    }
  }
}

void Hopper::multiply(int wave, const WarpgroupInstruction& instruction,
                      std::span<const LaneRegisters> lanes) {
  Wave& state = waves_[wave];
  require(state.fenced, "a wgmma without a wgmma.fence since its registers were last free");
  const auto descriptor = [](const void* place) {
    return *static_cast<const std::uint64_t*>(place);
  };
  Multiply made{instruction, descriptor(lanes[0].a), descriptor(lanes[0].b), {}, state.groups};
  for (const std::uint64_t each : {made.a, made.b}) {
    require(each >> 62 == 1 && (each & 0x3fffc000c000c000) == 0 && (each >> 3 & 7) == 0,
            "a descriptor that is not of a whole 128-byte swizzle");
  }
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    require(descriptor(lanes[lane].a) == made.a && descriptor(lanes[lane].b) == made.b,
            "the lanes of a wave gave wgmma different descriptors");
    made.sums[lane] = lanes[lane].d;
  }
  state.multiplies.push_back(made);
}

void Hopper::wait(int wave, int pending) {
  Wave& state = waves_[wave];
  for (auto& all = state.multiplies; !all.empty() && all[0].group < state.groups - pending;
       all.pop_front()) {
    execute(wave, all[0]);
  }
  if (pending == 0) state.fenced = false;
}

// The four waves of a group have 16 rows each.
void Hopper::execute(int wave, const Multiply& multiply) const {
  const auto [type, columns, transposed_a, transposed_b] = multiply.instruction;
  const int bytes = static_cast<int>(size_of(type)), depth = 32 / bytes;
  const std::vector<float>& values = values_of(type);
  const auto value = [&](std::uint64_t descriptor, bool transposed, int line, int k) {
    const Index address = address_in(descriptor, transposed, bytes, line, k);
    require(address + bytes <= std::ssize(shared_), "a wgmma beyond shared memory");
    const int low = std::to_integer<int>(shared_[address]);
    return values[bytes == 1 ? low : low | std::to_integer<int>(shared_[address + 1]) << 8];
  };
  std::array<std::array<float, 256>, 16> products{};
  for (int k = 0; k < depth; ++k) {
    std::array<float, 256> b{};
    for (int column = 0; column < columns; ++column)
      b[column] = value(multiply.b, transposed_b, column, k);
    for (int row = 0; row < 16; ++row) {
      const float a = value(multiply.a, transposed_a, wave % 4 * 16 + row, k);
      for (std::size_t column = 0; column < b.size(); ++column)
        products[row][column] += a * b[column];
    }
  }
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < columns / 2; ++i) {
      const Cell cell = cell_of_warpgroup_sum(lane, i);
      const float product = products[cell.row][cell.column];
      std::uint32_t& sum = static_cast<std::uint32_t*>(multiply.sums[lane])[i];
      sum = type == DataType::s8
                ? sum + static_cast<std::int32_t>(product)
                : std::bit_cast<std::uint32_t>(std::bit_cast<float>(sum) + product);
    }
  }
}

}  // namespace assay::emulation::gpu
