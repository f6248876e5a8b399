#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "optimized/cpu/x86/assembler.h"
#include "optimized/cpu/x86/nibble_frame.h"
#include "optimized/cpu/x86/perf_map.h"

namespace assay::optimized {
namespace {

// Room set aside while a kernel is generated. Pages that stay untouched cost nothing.
constexpr Index kKernelBytes = 128 << 10, kStepBytes = 64 << 10, kBlockBytes = 1 << 20;

struct Unmap {
  Index bytes;
  void operator()(std::byte* start) const { munmap(start, bytes); }
};
using Block = std::unique_ptr<std::byte, Unmap>;

}  // namespace

struct KernelLibrary::State {
  Machine machine;
  bool perf_map = wants_perf_map(), flushes_subnormals = false;
  std::vector<Block> blocks;
  Index used = 0;  // Of the last block.
  std::vector<std::unique_ptr<InterpretedKernel>> interpreted;
  std::vector<std::pair<TileSpec, TileKernel>> tiles;
  std::vector<std::pair<CopySpec, CopyKernel>> copies;
  std::vector<std::pair<DequantiseSpec, DequantiseKernel>> dequantisers;
  std::vector<std::pair<NibbleSpec, NibbleKernel>> nibbles;

  std::byte* reserve(Index bytes) {
    if (blocks.empty() || used + bytes > blocks.back().get_deleter().bytes) {
      bytes = std::max(bytes, kBlockBytes);
      void* start =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (start == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "no memory for generated code");
      }
      blocks.emplace_back(static_cast<std::byte*>(start), Unmap{bytes});
      used = 0;
    }
    return blocks.back().get() + used;
  }

  template <class Spec, class Kernel>
  Kernel find_or_emit(std::vector<std::pair<Spec, Kernel>>& known, const Spec& spec, Index room,
                      int lanes, void (*emit)(Assembler&, const Spec&)) {
    for (const auto& [other, kernel] : known) {
      if (other == spec) return kernel;
    }
    Assembler code(reserve(room), room, machine.isa, lanes);
    emit(code, spec);
    used += round_up(static_cast<Index>(code.getSize()), 64);
    Kernel kernel{code.getCode<decltype(Kernel::native)>()};
    flushes_subnormals |= code.flushes_subnormals;
    const auto generated = [&] {
      return GeneratedCode{machine.isa, kernel_name(machine.isa, spec), code.instructions()};
    };
    if (perf_map) add_to_perf_map(generated());
    if (machine.host != nullptr)
      kernel.interpreted = interpreted.emplace_back(machine.host->adopt(generated())).get();
    return known.emplace_back(spec, kernel).second;
  }
};

KernelLibrary::KernelLibrary(const Machine& machine) : state_(new State{machine}) {}
KernelLibrary::~KernelLibrary() = default;

int KernelLibrary::lanes() const { return lanes_of(state_->machine.isa); }
bool KernelLibrary::flushes_subnormals() const { return state_->flushes_subnormals; }

TileKernel KernelLibrary::kernel(const TileSpec& spec) {
  const Index steps = spec.finish ? std::ssize(spec.finish->epilogue.steps) : 0;
  return state_->find_or_emit(state_->tiles, spec, kKernelBytes + steps * kStepBytes, lanes(),
                              emit_tile_kernel);
}

// Transposes go 8 by 8 everywhere, since lines left over from a square are gathered one by one.
CopyKernel KernelLibrary::kernel(const CopySpec& spec) {
  return state_->find_or_emit(state_->copies, spec, kKernelBytes,
                              spec.transposes() ? kFewestLanes : lanes(), emit_copy_kernel);
}

DequantiseKernel KernelLibrary::kernel(const DequantiseSpec& spec) {
  return state_->find_or_emit(state_->dequantisers, spec,
                              kKernelBytes + std::ssize(spec.pre_ops) * kStepBytes, lanes(),
                              emit_dequantise_kernel);
}

NibbleKernel KernelLibrary::kernel(const NibbleSpec& spec) {
  return state_->find_or_emit(state_->nibbles, spec, kKernelBytes, lanes(),
                              spec.bytes ? emit_bytes_by_nibbles : emit_floats_by_nibbles);
}

void KernelLibrary::seal() {
  for (const Block& block : state_->blocks) {
    if (mprotect(block.get(), block.get_deleter().bytes, PROT_READ | PROT_EXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot run generated code");
    }
  }
  state_->tiles = {};
  state_->copies = {};
  state_->dequantisers = {};
  state_->nibbles = {};
}

}  // namespace assay::optimized
