#include "optimized/gpu/algorithms/cost.h"

#include <algorithm>

#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::optimized::gpu {
namespace {

constexpr double kLaunch = 3000, kMemoryLatency = 400;

// What one compute unit does in a nanosecond.
constexpr double kChunkFetches = 2.5, kElementFetches = 6, kOutputs = 8, kDepthwiseTerms = 8;
constexpr double kPlainSpeedUp = 3;

double multiply_adds_in_nanosecond(Architecture architecture, AtomKind atom) {
  const Instruction instruction = instruction_of(architecture, atom);
  if (instruction == Instruction::fma) return 150;
  if (instruction == Instruction::mma) {
    const int bytes = atom < AtomKind::s8 ? 2 : operand_bytes(atom);  // sm_90 widens f8 on the way.
    return (architecture == Architecture::sm_80 ? 2600.0 : 4000.0) / bytes;
  }
  if (instruction == Instruction::wmma) return architecture == Architecture::gfx1100 ? 1100 : 2200;
  if (atom == AtomKind::f32) return 180;
  if (architecture == Architecture::gfx950) return 5600.0 / operand_bytes(atom);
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
  const bool streams = part.loop != Loop::gathering;

  // A transposed chunk and one that is tested against windows both take more instructions.
  double chunks = 0, elements = 0;
  for (const int side : {0, 1}) {
    const double lines = side == 0 ? memory.tile.rows : memory.tile.columns;
    const bool straight = part.fetch[side] == Fetch::chunks;
    if (streams) {
      chunks += lines * memory.chunks * (straight && part.loop == Loop::dense ? 1 : 1.1);
    } else {
      elements += lines * (straight ? memory.chunks * kQuad : depth);
    }
  }
  const double multiplying = outputs * depth / multiply_adds_in_nanosecond(architecture, atom);
  const auto steps = static_cast<double>(ceil_div(part.depth_in_split, memory.step_depth()));
  const double fetching = chunks / kChunkFetches;
  const double overlapped = std::max(multiplying, fetching) + std::min(multiplying, fetching) / 4;
  const double waits = streams ? 1.0 / std::max(memory.stages - 1, 1) : elements / kQuad / threads;
  const double finishing = outputs / (part.plain ? kPlainSpeedUp : 1);
  return {steps * (overlapped + elements / kElementFetches) + finishing / kOutputs,
          kMemoryLatency * (1 + steps * waits + finishing / 16 / threads)};
}

// wgmma reaches half as much again as mma.sync, and its fetches cost the waves nothing.
BlockCost warpgroup_cost(int kernel, const Part& part) {
  const double outputs = kWarpgroupRows * columns_of_kernel(kernel);
  const double rate =
      1.5 * multiply_adds_in_nanosecond(Architecture::sm_90, atom_of_kernel(kernel));
  const double finishing = outputs / (part.plain ? kPlainSpeedUp : 1) / kOutputs;
  return {outputs * static_cast<double>(part.depth_in_split) / rate + finishing, kMemoryLatency};
}

BlockCost block_cost(const DeviceInfo& device, int kernel, const Job& job, const Part& part) {
  if (kernel >= kFirstWarpgroupKernel) return warpgroup_cost(kernel, part);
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
