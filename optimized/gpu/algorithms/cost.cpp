#include "optimized/gpu/algorithms/cost.h"

#include <algorithm>

#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::optimized::gpu {
namespace {

constexpr double kLaunch = 3000, kMemoryLatency = 400;

// What one compute unit does in a nanosecond.
constexpr double kChunkFetches = 2.5, kElementFetches = 6, kOutputs = 8, kDepthwiseTerms = 8;

double multiply_adds_in_nanosecond(Architecture architecture, AtomKind atom) {
  const Instruction instruction = instruction_of(architecture, atom);
  if (instruction == Instruction::fma) return 150;
  if (instruction == Instruction::mma) return 4000.0 / operand_bytes(atom);
  if (atom == AtomKind::f32) return 180;
  return architecture == Architecture::gfx90a ? 700 : 2800.0 / operand_bytes(atom);
}

// A block's share of a compute unit's time, and how long it takes even with the unit to itself.
struct BlockCost {
  double work = 0, latency = 0;
};

BlockCost tile_cost(Architecture architecture, int kernel, const Part& part) {
  const AtomKind atom = atom_of_kernel(kernel);
  const TileMemory memory = tile_memory(architecture, atom, tile_of_kernel(kernel));
  const double outputs = memory.tile.rows * memory.tile.columns, depth = memory.step_depth();
  const double threads = threads_of(architecture, kernel);
  double chunks = 0, elements = 0;
  for (const int side : {0, 1}) {
    const double lines = side == 0 ? memory.tile.rows : memory.tile.columns;
    if (part.fetch[side] <= Fetch::vectors) {
      chunks += lines * memory.chunks;
    } else {
      elements += lines * depth;
    }
  }
  const double multiplying = outputs * depth / multiply_adds_in_nanosecond(architecture, atom);
  const auto steps = static_cast<double>(ceil_div(part.depth_in_split, memory.step_depth()));
  const double fetching = chunks / kChunkFetches;
  const double overlapped = std::max(multiplying, fetching) + std::min(multiplying, fetching) / 4;
  return {steps * (overlapped + elements / kElementFetches) + outputs / kOutputs,
          kMemoryLatency * (steps * (1 + elements / kQuad / threads) + outputs / 16 / threads)};
}

BlockCost block_cost(const DeviceInfo& device, int kernel, const Job& job, const Part& part) {
  if (kernel >= kFirstTileKernel) return tile_cost(device.architecture, kernel, part);
  const double threads = threads_of(device.architecture, kernel);
  if (kernel == kPackKernel) {
    const double elements =
        1.0 * kPackLines * kPackChunks * kChunkBytes / job.sources[0].held.bytes;
    return {elements / kElementFetches, kMemoryLatency * elements / kQuad / threads};
  }
  const auto terms = static_cast<double>(part.depth_in_split);
  return {threads * kQuad * (terms / kDepthwiseTerms + 1 / kOutputs), kMemoryLatency * (terms + 1)};
}

}  // namespace

double estimate(const DeviceInfo& device, const Launch& launch, const std::vector<Part>& parts) {
  double work = 0, longest = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Index end = i + 1 < parts.size() ? parts[i + 1].first_block : launch.blocks;
    const BlockCost cost = block_cost(device, launch.kernel, launch.job, parts[i]);
    work += static_cast<double>(end - parts[i].first_block) * cost.work;
    longest = std::max({longest, cost.work, cost.latency});
  }
  return kLaunch + work / device.compute_units + longest;
}

}  // namespace assay::optimized::gpu
