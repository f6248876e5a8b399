// What the kernels' `gpu` argument is on any real device; amd.h and nvidia.h add the rest. Only the
// device compiler reads these.
#pragma once

#include <type_traits>

#include "optimized/gpu/instances.h"
#include "optimized/gpu/kernels/source.h"

namespace assay::optimized::gpu {

// Of this pass of the compiler.
#if defined(__gfx90a__)
inline constexpr Architecture kCompiledFor = Architecture::gfx90a;
#elif defined(__gfx942__)
inline constexpr Architecture kCompiledFor = Architecture::gfx942;
#elif defined(__gfx950__)
inline constexpr Architecture kCompiledFor = Architecture::gfx950;
#elif defined(__GFX11__)
inline constexpr Architecture kCompiledFor = Architecture::gfx1100;
#elif defined(__gfx1200__) || defined(__gfx1201__)
inline constexpr Architecture kCompiledFor = Architecture::gfx1201;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
inline constexpr Architecture kCompiledFor = Architecture::sm_90;
#elif defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
inline constexpr Architecture kCompiledFor = Architecture::sm_80;
#else
inline constexpr Architecture kCompiledFor = Architecture::generic;
#endif

extern __shared__ __align__(1024) Words shared_memory[];

class CommonHardware {
  // What moves a T in one instruction.
#if defined(ASSAY_CUDA)
  using Wide = uint4;
#define ASSAY_GLOBAL
#else
  using Wide = Word __attribute__((ext_vector_type(4)));
#define ASSAY_GLOBAL __attribute__((address_space(1)))
#endif
  template <class T>
  using Whole = std::conditional_t<sizeof(T) == 16, Wide, T>;

 public:
  ASSAY_DEVICE int thread() const { return static_cast<int>(threadIdx.x); }
  ASSAY_DEVICE Index block() const { return blockIdx.x; }
  ASSAY_DEVICE void barrier() const { __syncthreads(); }

  // Each goes through a local: nvcc would copy from a reference byte by byte.
  template <class T>
  ASSAY_DEVICE T load(int offset) const {
    const Whole<T> value = *shared<Whole<T>>(offset);
    return bits_as<T>(value);
  }

  template <class T>
  ASSAY_DEVICE void store(int offset, const T value) const {
    *shared<Whole<T>>(offset) = bits_as<Whole<T>>(value);
  }

  template <class T>
  ASSAY_DEVICE T read(const std::byte* address) const {
    const Whole<T> value = *(const ASSAY_GLOBAL Whole<T>*)global(address);
    return bits_as<T>(value);
  }

  template <class T>
  ASSAY_DEVICE void write(std::byte* address, const T value) const {
    *(ASSAY_GLOBAL Whole<T>*)global(address) = bits_as<Whole<T>>(value);
  }
#undef ASSAY_GLOBAL

  template <class T>
  ASSAY_DEVICE void add_atomically(std::byte* address, T value) const {
    atomicAdd(reinterpret_cast<T*>(address), value);
  }

 protected:
  // To nearest even, for a GPU that has no instruction for it.
  static ASSAY_DEVICE Word bf16_pair_by_integers(float low, float high) {
    const auto rounded = [](float x) {
      const Word bits = bits_as<Word>(x);
      return x != x ? 0x7fc00000U : bits + 0x7fff + (bits >> 16 & 1);
    };
    return halves_of(rounded(low), rounded(high), kHighHalves);
  }

 private:
  // On AMD it starts at address 0, which the compiler would find out too late to make use of.
  template <class T>
  static ASSAY_DEVICE auto* shared(int offset) {
#if defined(__HIP_DEVICE_COMPILE__)
    return (__attribute__((address_space(3)))
            T*)static_cast<std::uintptr_t>(static_cast<Word>(offset));
#else
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(shared_memory) + offset);
#endif
  }

  template <class Byte>
  static ASSAY_DEVICE Byte* global(Byte* address) {
#if defined(__CUDA_ARCH__)
    __builtin_assume(__isGlobal(address));
#endif
    return address;
  }
};

}  // namespace assay::optimized::gpu
