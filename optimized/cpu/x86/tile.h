// What the parts of a tile kernel agree on: where the call and the accumulators are.
#pragma once

#include <algorithm>
#include <cstddef>

#include "optimized/cpu/x86/recipes.h"

namespace assay::optimized {

// The TileCall stays in rdi, and the rows of A in r8 upwards.
// The accumulators are the first vector registers, row by row.
struct Tile {
  int rows = 0, columns = 0, lanes = 0;

  int vectors() const { return static_cast<int>(ceil_div(columns, lanes)); }
  int lanes_in(int vector) const { return std::min(lanes, columns - vector * lanes); }

  Vector sum(int row, int vector) const {
    const int index = row * vectors() + vector;
    return lanes == kMostLanes ? Xbyak::Zmm(index) : Xbyak::Ymm(index);
  }

  template <class Visit>
  void for_each_sum(Visit visit) const {
    for (int i = 0; i < rows * vectors(); ++i) visit(sum(0, i));
  }
};

inline Reg64 row_pointer(int row) { return Reg64(8 + row); }

inline Xbyak::Address call_field(Assembler& code, std::size_t offset) {
  return code.qword[code.rdi + offset];
}

inline Xbyak::Address cursor_field(Assembler& code, std::size_t offset) {
  return call_field(code, offsetof(TileCall, at) + offset);
}

// `table` holds the cursor's row address.
inline Xbyak::Address row_field(Assembler& code, const Reg64& table, int row, std::size_t offset) {
  return code.qword[table + row * sizeof(Row) + offset];
}

// Only bf16 has values that become subnormal in f32, and its multiplies flush them.
inline const Multiply& use_multiply(Assembler& code, const ProductSpec& spec) {
  const Multiply& multiply = multiply_of(*spec.recipe);
  code.flushes_subnormals |= multiply.a == DataType::bf16;
  return multiply;
}

// Each leaves its result in the accumulators or the output, and may overwrite any other register
// but rdi and r8 upwards.
void emit_product(Assembler& code, const Tile& tile, const ProductSpec& spec);
void emit_compensation(Assembler& code, const Tile& tile, const ProductSpec& spec);
void emit_epilogue(Assembler& code, const Tile& tile, const EpilogueSpec& spec);
void emit_ending(Assembler& code, const Tile& tile,
                 const TileSpec& spec);                          // All after the product.
void emit_cursor_step(Assembler& code, const TileCursor& step);  // All of it but `a`.

void emit_amx_kernel(Assembler& code, const TileSpec& spec);

}  // namespace assay::optimized
