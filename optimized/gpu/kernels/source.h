// One source, three builds: HIP, CUDA and the host. Kernels reach the machine only through their
// argument `gpu`, whose type gives
//
//   thread(), block()                  where this thread is
//   barrier()                          waits for the whole block
//   load<T>(offset), store(offset, x)  shared memory, by byte offset
//   read<T>(address), write(address, x), add_atomically(address, x)    global memory
//   narrow_pair<type>(x, y), widen_f16(code)    conversions, to nearest
//   copy_async, commit_copies, wait_for_copies, load_matrices, mma      on NVIDIA
//   mfma or wmma                       on AMD
//   mbarriers, tensor copies and wgmma  on Hopper, as runtime/hopper.h lists them
#pragma once

#include <cstdint>
#include <cstring>

#include "problems/tensor/index.h"

// Inlined, sizes become constants on a device. The host keeps one copy for all instances.
#if defined(__HIP__) || defined(__CUDACC__)
#include "optimized/gpu/runtime/hip_or_cuda.h"
#define ASSAY_DEVICE __device__ __forceinline__
#define ASSAY_DEVICE_LARGE ASSAY_DEVICE
#define ASSAY_UNROLLED _Pragma("unroll")
#define ASSAY_ROLLED _Pragma("unroll 1")
#else
#define ASSAY_DEVICE inline
#define ASSAY_DEVICE_LARGE __attribute__((noinline))
#define ASSAY_UNROLLED
#define ASSAY_ROLLED
#endif

namespace assay::optimized::gpu {

struct Job;

using Word = std::uint32_t;

// 16 bytes of a factor, or four values with one word for each.
struct alignas(16) Words {
  Word at[4];
};

template <class To, class From>
ASSAY_DEVICE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

ASSAY_DEVICE int log2_of(int power_of_two) {
#if defined(__CUDA_ARCH__)
  return 31 - __clz(power_of_two);
#else
  return 31 - __builtin_clz(power_of_two);
#endif
}

// The same value, which the compiler can no longer hoist out of a loop with all that follows from
// it. That would fill the registers with what is cheap to work out again. On AMD it also moves to
// a vector register, of which there are more.
template <class Integer>
ASSAY_DEVICE Integer opaque(Integer value) {
#if defined(__HIP_DEVICE_COMPILE__)
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// Likewise for the kernel's argument, whose fields would otherwise spill AMD's scalar registers.
ASSAY_DEVICE const Job& opaque(const Job& job) {
#if defined(__HIP_DEVICE_COMPILE__)
  auto* argument = __builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(argument));
  return *(const Job*)argument;
#else
  return job;
#endif
}

// A value that all lanes share, which AMD's compiler then keeps in a scalar register.
ASSAY_DEVICE Word uniform(Word value) {
#if defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_readfirstlane(value);
#else
  return value;
#endif
}

ASSAY_DEVICE Index uniform(Index value) {
  return static_cast<Index>(std::uint64_t{uniform(static_cast<Word>(value >> 32))} << 32 |
                            uniform(static_cast<Word>(value)));
}

// The low halves of two words, or their high halves, side by side. The values are AMD's own.
inline constexpr Word kLowHalves = 0x05040100, kHighHalves = 0x07060302;

ASSAY_DEVICE Word halves_of(Word first, Word second, Word which) {
#if defined(__HIP_DEVICE_COMPILE__)
  return __builtin_amdgcn_perm(second, first, which);
#else
  if (which == kHighHalves) return first >> 16 | (second & 0xffff0000);
  return (first & 0xffff) | second << 16;
#endif
}

template <class T>
ASSAY_DEVICE T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ASSAY_DEVICE T greatest(T a, T b) {
  return a < b ? b : a;
}

}  // namespace assay::optimized::gpu
