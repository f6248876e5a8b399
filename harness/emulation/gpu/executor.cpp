#include "harness/emulation/gpu/executor.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <exception>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>

#include "harness/emulation/gpu/hopper.h"
#include "harness/emulation/gpu/stacks.h"

namespace assay::emulation::gpu {
namespace {

using boost::context::fiber;

constexpr int kCopyBytes = 16;

Stacks& this_threads_stacks() {
  thread_local Stacks stacks;
  return stacks;
}

// What a thread stops for.
struct Stop {
  enum class Kind { multiply, load_matrices, together, await, barrier, end } kind = Kind::end;
  const void* what = nullptr;  // The instruction, its name, or the barrier's file.
  int line = 0;  // Of the barrier. Or whether ldmatrix transposes, or an mbarrier plus its parity.

  bool operator==(const Stop&) const = default;
};

std::string describe(const Stop& stop) {
  if (stop.kind == Stop::Kind::end) return "has ended";
  if (stop.kind == Stop::Kind::multiply) return "is at a matrix instruction";
  if (stop.kind == Stop::Kind::load_matrices) return "is at ldmatrix";
  if (stop.kind == Stop::Kind::await) return "waits for an mbarrier";
  if (stop.kind == Stop::Kind::together)
    return fmt::format("is at {}", static_cast<const char*>(stop.what));
  const std::string_view file = static_cast<const char*>(stop.what);
  return fmt::format("waits at the barrier of {}:{}", file.substr(file.rfind('/') + 1), stop.line);
}

}  // namespace

// The threads of one block after another. There is no scheduler between them: the thread that
// stops works out whose turn it is, and switches straight to that one.
class Block {
 public:
  Block(const Grid& grid, std::uint64_t seed, const std::function<void(Thread&)>& kernel)
      : grid_(grid),
        random_(seed),
        shared_(grid.shared_bytes),
        threads_(grid.threads),
        waves_(grid.threads / grid.wave_size),
        awaited_(waves_.size(), kNothing),
        registers_(grid.wave_size),
        fibres_(grid.threads + 1) {
    std::iota(waves_.begin(), waves_.end(), 0);
    for (int i = 0; i < grid.threads; ++i) {
      Thread& thread = threads_[i];
      thread.block_ = this;
      thread.shared_ = shared_.data();
      thread.shared_bytes_ = grid.shared_bytes;
      thread.thread_ = i;
      fibres_[i] =
          fiber(std::allocator_arg, stacks_.lend(i), [this, &thread, &kernel](fiber&& from) {
            fibres_[previous_] = std::move(from);
            return live(thread, kernel);
          });
    }
  }

  // Threads that a fault left inside their kernel are unwound by their fibres' destructors.
  ~Block() {
    closing_ = true;
    for (int i = 0; i < grid_.threads && !fault_; ++i) switch_to(i);
    for (int i = 0; i < grid_.threads; ++i) {
      stacks_.announce(i);
      fibres_[i] = {};
    }
    stacks_.announce_host();
  }

  // Steps through the blocks by a stride that has no factor in common with their number.
  void run_all() {
    Index number = below(grid_.blocks), stride = 1 + below(grid_.blocks);
    while (std::gcd(stride, grid_.blocks) != 1) ++stride;
    for (Index done = 0; done < grid_.blocks; ++done, number = (number + stride) % grid_.blocks) {
      std::fill(shared_.begin(), shared_.end(), kPoison);
      for (Thread& thread : threads_) {
        thread.block_number_ = number;
        thread.copies_.clear();
      }
      begin_round();
      switch_to(next_thread());
      if (fault_) std::rethrow_exception(fault_);
      hopper_.finish();
    }
  }

  int wave_size() const { return grid_.wave_size; }

  Hopper& hopper() { return hopper_; }

  void stop(const Thread& thread, const Stop& stop, const LaneRegisters& registers = {},
            const Thread::WaveAction* action = nullptr) {
    action_ = action;
    registers_[thread.thread_ & (grid_.wave_size - 1)] = registers;
    if (lanes_stopped_ == 0) {
      wave_stop_ = stop;
    } else if (stop != wave_stop_) {
      diverge(thread, stop, "an earlier lane of its wave", wave_stop_);
    }
    if (++lanes_stopped_ == grid_.wave_size && !resolve_wave(thread, stop))
      return switch_to(host());
    switch_to(next_thread());
  }

 private:
  static constexpr int kNothing = -1;

  int host() const { return grid_.threads; }

  Index below(Index limit) {
    random_ += 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (random_ ^ random_ >> 30) * 0xbf58476d1ce4e5b9;
    return static_cast<Index>(((mixed ^ mixed >> 27) * 0x94d049bb133111eb >> 16) % limit);
  }

  fiber live(Thread& thread, const std::function<void(Thread&)>& kernel) {
    try {
      while (!closing_) {
        kernel(thread);
        stop(thread, {Stop::Kind::end});
      }
    } catch (const std::exception&) {
      fault_ = std::current_exception();
    }
    hand_over(host());
    return std::move(fibres_[host()]);
  }

  void begin_round() {
    for (std::size_t i = waves_.size(); i > 1; --i) {
      std::swap(waves_[i - 1], waves_[below(static_cast<Index>(i))]);
    }
    lane_twist_ = static_cast<int>(below(grid_.wave_size));
    waves_stopped_ = 0;
  }

  int next_thread() const {
    return waves_[waves_stopped_] * grid_.wave_size + (lanes_stopped_ ^ lane_twist_);
  }

  // All of a wave's lanes have stopped. Returns false where that ends the block.
  bool resolve_wave(const Thread& thread, const Stop& stop) {
    lanes_stopped_ = 0;
    if (stop.kind == Stop::Kind::multiply) {
      if (multiply(*static_cast<const MatrixInstruction*>(stop.what), registers_)) return true;
      throw KernelFault("the two halves of a wave gave WMMA different factors");
    }
    if (stop.kind == Stop::Kind::load_matrices) {
      load_matrices(registers_, stop.line != 0);
      return true;
    }
    if (stop.kind == Stop::Kind::together) {
      if (*action_) (*action_)(registers_);
      return true;
    }
    if (stop.kind == Stop::Kind::await) {
      awaited_[waves_[waves_stopped_]] = stop.line;
      pass_turn();
      return find_wave_that_can_run();
    }
    if (waves_stopped_ == 0) block_stop_ = stop;
    if (stop != block_stop_) diverge(thread, stop, "another wave", block_stop_);
    if (++waves_stopped_ < waves_.size()) return find_wave_that_can_run();
    begin_round();
    return stop.kind == Stop::Kind::barrier;
  }

  void pass_turn() {
    const auto first = waves_.begin() + static_cast<Index>(waves_stopped_);
    std::rotate(first, first + 1, waves_.end());
  }

  bool find_wave_that_can_run() {
    for (std::size_t tried = waves_stopped_; tried < waves_.size(); ++tried, pass_turn()) {
      int& awaited = awaited_[waves_[waves_stopped_]];
      if (awaited != kNothing && !hopper_.has_completed(awaited & ~1, awaited & 1)) continue;
      awaited = kNothing;
      return true;
    }
    throw KernelFault("deadlock: every wave that is left waits for an mbarrier");
  }

  [[noreturn]] static void diverge(const Thread& thread, const Stop& stop, std::string_view other,
                                   const Stop& other_stop) {
    const bool at_barrier =
        stop.kind == Stop::Kind::barrier || other_stop.kind == Stop::Kind::barrier;
    throw KernelFault(fmt::format(
        "divergent {}: thread {} of block {} {}, but {} {}", at_barrier ? "barrier" : "wave",
        thread.thread_, thread.block_number_, describe(stop), other, describe(other_stop)));
  }

  void hand_over(int next) {
    previous_ = std::exchange(current_, next);
    if (next == host()) return stacks_.announce_host();
    stacks_.announce(next);
  }

  void switch_to(int next) {
    if (next == current_) return;
    hand_over(next);
    fiber from = std::move(fibres_[next]).resume();
    fibres_[previous_] = std::move(from);
  }

  Stacks& stacks_ = this_threads_stacks();
  Grid grid_;
  std::uint64_t random_;
  std::vector<std::byte> shared_;
  Hopper hopper_{shared_};
  std::vector<Thread> threads_;
  std::vector<int> waves_;    // In the order of this round.
  std::vector<int> awaited_;  // By each wave.
  std::vector<LaneRegisters> registers_;
  const Thread::WaveAction* action_ = nullptr;
  std::size_t waves_stopped_ = 0;
  int lanes_stopped_ = 0, lane_twist_ = 0;
  Stop wave_stop_, block_stop_;
  int current_ = grid_.threads, previous_ = grid_.threads;
  bool closing_ = false;
  std::exception_ptr fault_;
  std::vector<fiber> fibres_;  // Of each thread and then the host, but for the one that is running.
};

void Thread::barrier(const char* file, int line) {
  block_->stop(*this, {Stop::Kind::barrier, file, line});
}

void Thread::copy_async(int offset, const std::byte* address) {
  std::byte* const to = shared(offset, kCopyBytes);
  std::fill_n(to, kCopyBytes, kPoison);
  copies_.push_back({to, aligned(address, kCopyBytes), groups_});
}

void Thread::wait_for_copies(int pending) {
  auto copy = copies_.begin();
  for (; copy != copies_.end() && copy->group < groups_ - pending; ++copy) {
    if (copy->from == nullptr) {
      std::memset(copy->to, 0, kCopyBytes);
    } else {
      std::memcpy(copy->to, copy->from, kCopyBytes);
    }
  }
  copies_.erase(copies_.begin(), copy);
}

void Thread::multiply(const MatrixInstruction& instruction, const void* a, const void* b, void* d) {
  if (instruction.lanes() != block_->wave_size()) {
    throw KernelFault(fmt::format("a matrix instruction for {} lanes in a wave of {}",
                                  instruction.lanes(), block_->wave_size()));
  }
  block_->stop(*this, {Stop::Kind::multiply, &instruction}, {a, b, d});
}

void Thread::load_matrices(int offset, void* words, bool transposed) {
  if (block_->wave_size() != 32) throw KernelFault("ldmatrix in a wave that has not 32 lanes");
  block_->stop(*this, {Stop::Kind::load_matrices, nullptr, transposed ? 1 : 0},
               {shared(offset, kCopyBytes), nullptr, words});
}

void Thread::together(const char* what, const WaveAction& action, const LaneRegisters& registers) {
  block_->stop(*this, {Stop::Kind::together, what}, registers, &action);
}

void Thread::await(int offset, int parity) {
  shared(offset, sizeof(std::uint64_t));
  block_->stop(*this, {Stop::Kind::await, nullptr, offset + parity});
}

Hopper& Thread::hopper() const { return block_->hopper(); }

void Thread::fail_shared_access(int offset, int bytes) const {
  const bool inside = offset >= 0 && offset <= shared_bytes_ - bytes;
  throw KernelFault(
      fmt::format("{} shared access: thread {} of block {} reached for {} bytes at offset {} of {}",
                  inside ? "misaligned" : "out-of-range", thread_, block_number_, bytes, offset,
                  shared_bytes_));
}

void Thread::fail_global_access(int bytes) const {
  throw KernelFault(fmt::format("misaligned global access: thread {} of block {} moved {} bytes",
                                thread_, block_number_, bytes));
}

void launch(const Grid& grid, std::uint64_t seed, const std::function<void(Thread&)>& kernel) {
  if (grid.blocks < 1 || grid.threads < 1 || grid.threads > 1024 ||
      (grid.wave_size != 32 && grid.wave_size != 64) || grid.threads % grid.wave_size != 0) {
    throw KernelFault(fmt::format("cannot launch {} blocks of {} threads in waves of {}",
                                  grid.blocks, grid.threads, grid.wave_size));
  }
  Block(grid, seed, kernel).run_all();
}

}  // namespace assay::emulation::gpu
