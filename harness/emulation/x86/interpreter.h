// Runs generated kernels, byte for byte as they were emitted, on any x86-64.
#pragma once

#include <functional>
#include <memory>

#include "optimized/cpu/machine/code_host.h"

namespace assay::x86 {

class DecodeCache;
struct Cpu;
struct Instruction;

// Sees each instruction before it runs, on the thread that runs it.
using Watcher = std::function<void(const Cpu&, const Instruction&)>;

// Give it to a plan as Machine::host. Any thread may use it, and kernels may outlive it.
class Interpreter : public optimized::CodeHost {
 public:
  explicit Interpreter(Watcher watcher = {});  // Throws Error where LLVM is absent.
  ~Interpreter() override;

  // Throws Error for an instruction that is unknown or outside the kernel's ISA. A call throws it
  // for a fault, or for a breach of the calling convention. A bad address raises SIGSEGV.
  std::unique_ptr<optimized::InterpretedKernel> adopt(
      const optimized::GeneratedCode& code) override;

 private:
  std::unique_ptr<DecodeCache> cache_;
  Watcher watcher_;
};

// A thread's palette lasts from one kernel to the next, though what its tiles held does not. Call
// this after a plan has run: it throws Error where this thread's tiles were not released.
void require_tiles_released();

}  // namespace assay::x86
