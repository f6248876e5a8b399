// The seam through which generated code is shown, or run on a CPU that lacks its instructions.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "optimized/cpu/machine/isa.h"
#include "problems/tensor/index.h"

namespace assay::optimized {

// A System V leaf function, at its final address. Its constants follow its instructions, and both
// last as long as the plan.
struct GeneratedCode {
  Isa isa = Isa::avx2;
  std::string name;
  std::span<const std::byte> instructions;
};

class InterpretedKernel {
 public:
  virtual ~InterpretedKernel() = default;

  // With the first five integer arguments. Many threads call it at once.
  virtual void call(const std::array<Index, 5>& arguments) const = 0;
};

class CodeHost {
 public:
  virtual ~CodeHost() = default;

  // Sees each kernel while its plan is made. Null means that the CPU runs it.
  virtual std::unique_ptr<InterpretedKernel> adopt(const GeneratedCode& code) = 0;
};

}  // namespace assay::optimized
