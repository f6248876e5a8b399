// All that the algorithms may ask of the processor that they plan for: which recipes it has, what
// fits its registers, and the kernels themselves. x86/ or neon/ answers, and nothing includes them.
#pragma once

#include <memory>
#include <string_view>

#include "optimized/cpu/machine/machine.h"
#include "optimized/cpu/target/kernels.h"

namespace assay::optimized {

// Null where the ISA has none for these types.
const Recipe* find_recipe(Isa isa, Tier tier, Lane lane, DataType a, DataType b);

// Null where the recipe has none.
const Variant* find_variant(Isa isa, const Recipe& recipe, Pattern pattern);

// The choice by which a schedule asks for a variant.
std::string_view variant_choice();

// Whether one instruction fills every lane with an element of the type, as f32.
bool broadcasts_as_f32(Isa isa, DataType type);

// The most vectors in a tile.
int accumulators(Isa isa);

// Whether a tile that is `across` vectors wide has its sums and operands in registers.
bool fits_registers(Isa isa, const Recipe& recipe, Pattern pattern, Index rows, Index across);

// The least cycles in which such a tile takes one instruction's steps.
double step_cycles(const Recipe& recipe, double rows, double across);

// Whether this CPU runs the vector code that is compiled ahead of time, as no interpreter does.
bool runs_compiled_vectors();

// The instruction of a NibbleKernel, or "" where the ISA has no such kernel.
std::string_view nibble_instruction(Isa isa, bool bytes);

// Owns a plan's generated code. Equal specifications share a kernel.
class KernelLibrary {
 public:
  explicit KernelLibrary(const Machine& machine);
  ~KernelLibrary();
  KernelLibrary(const KernelLibrary&) = delete;
  KernelLibrary& operator=(const KernelLibrary&) = delete;

  int lanes() const;
  bool flushes_subnormals() const;  // Whether any kernel so far does.

  TileKernel kernel(const TileSpec& spec);
  CopyKernel kernel(const CopySpec& spec);
  DequantiseKernel kernel(const DequantiseSpec& spec);
  NibbleKernel kernel(const NibbleSpec& spec);

  // Makes the kernels executable, and no longer writable. None can be added afterwards.
  void seal();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay::optimized
