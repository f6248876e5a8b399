// The `gpu` argument of the Hopper kernel on the host. Shared memory starts at address 0.
#pragma once

#include "harness/backends/gpu_sim/simulated_gpu.h"
#include "harness/emulation/gpu/hopper.h"

namespace assay::gpu_sim {

class SimulatedHopper : public SimulatedGpu {
  using Job = optimized::gpu::Job;

 public:
  using SimulatedGpu::SimulatedGpu;

  static Word shared_address(int offset) { return offset; }
  int uniform_wave() const { return thread() / 32; }
  void sync_wave() { together("__syncwarp"); }

  // These order, or share out, what the host does not have.
  static void give_registers() {}
  static void take_registers() {}
  static void publish_barriers() {}
  static void pin(const Word* /*sums*/) {}

  void init_barrier(int offset, int arrivals) { hopper().init_barrier(offset, arrivals); }
  void arrive(int offset) { hopper().arrive(offset, 0); }
  void arrive_expecting(int offset, int bytes) { hopper().arrive(offset, bytes); }

  void copy_box(const Job& job, int side, int offset, int barrier, int x, int y, int z) {
    hopper().copy(offset, barrier, map_of(job, side), {x, y, z}, {});
  }

  void copy_pixels(const Job& job, int offset, int barrier, int channel, const Word* at, int image,
                   const Word* tap) {
    const int axes = job.maps[0].rank - 2;
    std::vector<Index> start = {channel};
    for (int i = 0; i < axes; ++i) start.push_back(static_cast<int>(at[i]));
    start.push_back(image);
    hopper().copy(offset, barrier, map_of(job, 0), start, {tap, tap + axes});
  }

  void fence_multiplies() {
    together("wgmma.fence", [this](auto) { hopper().fence(uniform_wave()); });
  }
  void commit_multiplies() {
    together("wgmma.commit_group", [this](auto) { hopper().commit(uniform_wave()); });
  }

  template <int kPending>
  void wait_for_multiplies() {
    together("wgmma.wait_group", [this](auto) { hopper().wait(uniform_wave(), kPending); });
  }

  template <AtomKind kKind, bool kTransposedA, bool kTransposedB, int kSums>
  void multiply_async(std::uint64_t a, std::uint64_t b, Word (&sums)[kSums]) {
    issue({operand_type(Architecture::sm_90, kKind, 0), 2 * kSums, kTransposedA, kTransposedB},
          {&a, &b, sums});
  }

 private:
  void issue(const emulation::gpu::WarpgroupInstruction& instruction,
             const emulation::gpu::LaneRegisters& registers) {
    together(
        "wgmma", [&](auto lanes) { hopper().multiply(uniform_wave(), instruction, lanes); },
        registers);
  }

  static emulation::gpu::TensorMap map_of(const Job& job, int side) {
    const optimized::gpu::TensorMap& map = job.maps[side];
    const int axes = map.by_pixels ? map.rank - 2 : 0;
    return {address_of(job, job.sources[side].place) + map.offset,
            map.element_bytes,
            {map.sizes, map.sizes + map.rank},
            {map.strides, map.strides + map.rank - 1},
            map.box[0],
            map.box[1],
            {map.lower, map.lower + axes},
            {map.upper, map.upper + axes},
            {map.steps + 1, map.steps + 1 + axes}};
  }
};

}  // namespace assay::gpu_sim
