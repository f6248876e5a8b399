// Runs a GPU kernel on the host, with a fibre for each of a block's threads.
//
// One wave runs at a time, all the way to its next barrier, and the order of blocks, waves and
// lanes keeps changing. Shared memory starts poisoned. So a kernel that lacks a barrier reads stale
// data or poison on every run, where a GPU would show that only now and then.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "harness/emulation/gpu/matrix.h"

namespace assay::emulation::gpu {

// Something that a GPU would not allow, or whose result it leaves undefined.
class KernelFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// NaN in every float type but the fnuz ones, where it is the lowest number.
inline constexpr std::byte kPoison{0xff};

struct Grid {
  Index blocks = 1;
  int threads = 32, wave_size = 32;
  int shared_bytes = 0;
};

class Block;
class Hopper;

// All that a kernel's thread can do. Any of it may throw KernelFault.
class Thread {
 public:
  int thread() const { return thread_; }
  Index block() const { return block_number_; }

  void barrier(const char* file = __builtin_FILE(), int line = __builtin_LINE());

  template <class T>
  T load(int offset) const {
    T value;
    std::memcpy(&value, shared(offset, sizeof value), sizeof value);
    return value;
  }

  template <class T>
  void store(int offset, const T& value) {
    std::memcpy(shared(offset, sizeof value), &value, sizeof value);
  }

  template <class T>
  T read(const std::byte* address) const {
    T value;
    std::memcpy(&value, aligned(address, sizeof value), sizeof value);
    return value;
  }

  template <class T>
  void write(std::byte* address, const T& value) {
    std::memcpy(aligned(address, sizeof value), &value, sizeof value);
  }

  // In f32 it flushes subnormals, as NVIDIA's does.
  template <class T>
  void add_atomically(std::byte* address, T value) {
    const auto flushed = [](T x) {
      if constexpr (std::is_integral_v<T>) return x;
      return std::fpclassify(x) == FP_SUBNORMAL ? 0 : x;
    };
    write(address, flushed(flushed(read<T>(address)) + flushed(value)));
  }

  // cp.async of 16 bytes, or of zeros from a null address. The destination holds poison until the
  // thread has put the copy in a group, and waited for all but `pending` later groups.
  void copy_async(int offset, const std::byte* address);
  void commit_copies() { ++groups_; }
  void wait_for_copies(int pending);

  // The whole wave must reach these together.
  void multiply(const MatrixInstruction& instruction, const void* a, const void* b, void* d);
  void load_matrices(int offset, void* words, bool transposed = false);

  // The last lane to arrive calls `action`, with the registers of all. `what` names it in a fault.
  using WaveAction = std::function<void(std::span<const LaneRegisters>)>;
  void together(const char* what, const WaveAction& action = {},
                const LaneRegisters& registers = {});

  // mbarrier.try_wait in a loop. Every other wave that can run does so first.
  void await(int offset, int parity);
  Hopper& hopper() const;

 private:
  friend class Block;

  struct Copy {
    std::byte* to;
    const std::byte* from;
    int group;
  };

  std::byte* shared(int offset, int bytes) const {
    if (offset < 0 || offset > shared_bytes_ - bytes || offset % bytes != 0) [[unlikely]] {
      fail_shared_access(offset, bytes);
    }
    return shared_ + offset;
  }

  template <class Byte>
  Byte* aligned(Byte* address, int bytes) const {
    if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) [[unlikely]] {
      fail_global_access(bytes);
    }
    return address;
  }

  [[noreturn]] void fail_shared_access(int offset, int bytes) const;
  [[noreturn]] void fail_global_access(int bytes) const;

  Block* block_ = nullptr;
  std::byte* shared_ = nullptr;
  int shared_bytes_ = 0, thread_ = 0, groups_ = 0;
  Index block_number_ = 0;
  std::vector<Copy> copies_;
};

// The seed decides every order. Throws what a thread threw.
void launch(const Grid& grid, std::uint64_t seed, const std::function<void(Thread&)>& kernel);

}  // namespace assay::emulation::gpu
