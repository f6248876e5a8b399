// A plan is one way to run one problem, fixed when it is made. Running it generates no code and
// uses only the memory that the caller hands in, so threads can share it.
#pragma once

#include <cstddef>
#include <string>

#include "problems/tensor/index.h"

namespace assay::optimized {

struct Arguments {
  void* const* tensors = nullptr;  // In the order of the problem's signature.
  std::byte* packed = nullptr;     // packed_bytes of them, aligned to 64.
  std::byte* workspace = nullptr;  // workspace_bytes of them, aligned to 64; one for each caller.
  void* stream = nullptr;          // For a GPU: its hipStream_t or cudaStream_t.
};

struct PlanInfo {
  std::string schedule;
  std::string instruction;          // That multiplies; empty where no code is generated.
  bool flushes_subnormals = false;  // As the bf16 instructions do.
  Index packed_bytes = 0;
  Index workspace_bytes = 0;
  std::string packed_layout;    // Plans that agree on this can share packed weights.
  bool truncates_sums = false;  // As the matrix cores of a GPU may.
};

class Plan {
 public:
  virtual ~Plan() = default;

  const PlanInfo& info() const { return info_; }

  // Packs the constant tensors. Call it before `run`, and again when they change.
  virtual void prepare(const Arguments& arguments) const = 0;

  // On the CPU both use the caller's oneTBB arena, and results do not depend on how many threads
  // that has. On a GPU both queue their work on the stream, and return.
  virtual void run(const Arguments& arguments) const = 0;

 protected:
  PlanInfo info_;
};

}  // namespace assay::optimized
