// No code is generated here, so a machine's host is shown nothing, and there is nothing to seal.
#include <stdexcept>
#include <vector>

#include "optimized/cpu/neon/kernels.h"
#include "optimized/cpu/target/target.h"

namespace assay::optimized {

struct KernelLibrary::State {
  std::vector<std::unique_ptr<InterpretedKernel>> kernels;

  template <class Spec>
  const InterpretedKernel* add(const Spec& spec) {
    return kernels.emplace_back(neon::make_kernel(spec)).get();
  }
};

KernelLibrary::KernelLibrary(const Machine& /*machine*/) : state_(new State) {}
KernelLibrary::~KernelLibrary() = default;

int KernelLibrary::lanes() const { return lanes_of(Isa::neon); }
bool KernelLibrary::flushes_subnormals() const { return false; }

TileKernel KernelLibrary::kernel(const TileSpec& spec) { return {nullptr, state_->add(spec)}; }
CopyKernel KernelLibrary::kernel(const CopySpec& spec) { return {nullptr, state_->add(spec)}; }

DequantiseKernel KernelLibrary::kernel(const DequantiseSpec& spec) {
  return {nullptr, state_->add(spec)};
}

NibbleKernel KernelLibrary::kernel(const NibbleSpec& /*spec*/) {
  throw std::logic_error("neon has no nibble_instruction, so nothing may ask for its kernel");
}

void KernelLibrary::seal() {}

}  // namespace assay::optimized
