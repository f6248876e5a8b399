// The kernels' `gpu` argument on the host: the executor's thread, with each of the kernels' matrix
// instructions named in the executor's terms.
#pragma once

#include "harness/emulation/gpu/executor.h"
#include "optimized/gpu/kernels/entry.h"

namespace assay::gpu_sim {

using emulation::gpu::Family;
using emulation::gpu::MatrixInstruction;
using emulation::gpu::Thread;
using optimized::gpu::Architecture;
using optimized::gpu::AtomKind;
using optimized::gpu::Word;
using optimized::gpu::Words;

template <Architecture kArchitecture, AtomKind kKind, Family kFamily, int kDepth>
inline constexpr MatrixInstruction kInstruction{
    kFamily, operand_type(kArchitecture, kKind, 0), operand_type(kArchitecture, kKind, 1), kDepth,
    // Its 16-bit forms flush subnormals, in and out.
    (kArchitecture == Architecture::gfx90a) && operand_bytes(kKind) == 2};

class SimulatedGpu : public Thread {
 public:
  explicit SimulatedGpu(const Thread& thread) : Thread(thread) {}

  template <DataType kType>
  static Word narrow_pair(float low, float high) {
    return encode(kType, low) | encode(kType, high) << 16;
  }
  static float widen_f16(std::uint16_t code) {
    return static_cast<float>(decode(DataType::f16, code));
  }

  void copy_async(int offset, const std::byte* address, bool reads, bool wanted) {
    if (wanted) Thread::copy_async(offset, reads ? address : nullptr);
  }

  template <int kPending>
  void wait_for_copies() {
    Thread::wait_for_copies(kPending);
  }

  // Hints to AMD's compiler.
  static void wait_for_reads() {}
  template <int kChunks>
  static void interleave() {}

  template <Architecture kArchitecture, AtomKind kKind>
  void mfma(const Word* a, const Word* b, void* sums) {
    constexpr int kDepth = 16 * mfma_words(kArchitecture, kKind) / operand_bytes(kKind);
    multiply(kInstruction<kArchitecture, kKind, Family::cdna, kDepth>, a, b, sums);
  }

  template <Architecture kArchitecture, AtomKind kKind>
  void wmma(const Word* a, const Word* b, void* sums) {
    constexpr Family kFamily =
        kArchitecture == Architecture::gfx1100 ? Family::rdna3 : Family::rdna4;
    multiply(kInstruction<kArchitecture, kKind, kFamily, 16>, a, b, sums);
  }

  template <AtomKind kKind>
  void mma(const Words& a, Word b0, Word b1, void* sums) {
    const Word b[] = {b0, b1};
    multiply(kInstruction<Architecture::sm_90, kKind, Family::nvidia, 32 / operand_bytes(kKind)>,
             a.at, b, sums);
  }

  Words load_matrices(int offset, bool transposed) {
    Words words;
    Thread::load_matrices(offset, words.at, transposed);
    return words;
  }
};

}  // namespace assay::gpu_sim
