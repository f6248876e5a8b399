// The frame of a tile kernel: the loop over tiles, and partial sums on their way in and out.
#include "optimized/cpu/x86/memory.h"
#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

// Calls visit(accumulator, its place among the partial sums), which can be read in whole vectors.
template <class Visit>
void for_each_partial_sum(Assembler& code, const Tile& tile, Visit visit) {
  code.mov(code.rsi, cursor_field(code, offsetof(TileCursor, rows)));
  code.mov(code.rdx, cursor_field(code, offsetof(TileCursor, sums)));
  for (int row = 0; row < tile.rows; ++row) {
    code.mov(code.rax, row_field(code, code.rsi, row, offsetof(Row, sums)));
    for (int vector = 0; vector < tile.vectors(); ++vector) {
      visit(tile.sum(row, vector),
            Elements{code.rdx + code.rax + vector * tile.lanes * sizeof(float), 4,
                     tile.lanes_in(vector)});
    }
  }
}

void skip_unless(Assembler& code, std::size_t flag, const Xbyak::Label& target) {
  code.cmp(code.byte[code.rdi + flag], 0);
  code.je(target);
}

void store_sums(Assembler& code, const Tile& tile) {
  for_each_partial_sum(code, tile,
                       [&](const Vector& sum, const Elements& at) { store_packed(code, at, sum); });
}

void emit_tile(Assembler& code, const Tile& tile, const TileSpec& spec) {
  if (spec.product) {
    emit_product(code, tile, *spec.product);
  } else {
    for_each_partial_sum(code, tile, [&](const Vector& sum, const Elements& at) {
      code.vmovups(sum, code.ptr[at.address]);
    });
  }
  emit_ending(code, tile, spec);
}

void load_row_pointers(Assembler& code, int rows) {
  if (rows == 0) return;
  code.mov(code.rax, cursor_field(code, offsetof(TileCursor, rows)));
  code.mov(code.rcx, cursor_field(code, offsetof(TileCursor, a)));
  for (int row = 0; row < rows; ++row) {
    code.mov(row_pointer(row), row_field(code, code.rax, row, offsetof(Row, a)));
    code.add(row_pointer(row), code.rcx);
  }
}

void move_cursor(Assembler& code, std::size_t field, Index step) {
  if (step == 0) return;
  code.mov(code.rax, step);
  code.add(cursor_field(code, field), code.rax);
}

}  // namespace

void emit_ending(Assembler& code, const Tile& tile, const TileSpec& spec) {
  if (spec.product) emit_compensation(code, tile, *spec.product);
  if (!spec.several_passes)
    return spec.finish ? emit_epilogue(code, tile, *spec.finish) : store_sums(code, tile);

  Xbyak::Label added, keep, done;
  skip_unless(code, offsetof(TileCall, add_sums), added);
  for_each_partial_sum(code, tile, [&](const Vector& sum, const Elements& at) {
    const auto part = code.ptr[at.address];
    spec.product->recipe->sums_integers() ? code.vpaddd(sum, sum, part)
                                          : code.vaddps(sum, sum, part);
  });
  code.L(added);
  if (spec.finish) {
    skip_unless(code, offsetof(TileCall, finish), keep);
    emit_epilogue(code, tile, *spec.finish);
    code.jmp(done);
  }
  code.L(keep);
  store_sums(code, tile);
  code.L(done);
}

void emit_cursor_step(Assembler& code, const TileCursor& step) {
  move_cursor(code, offsetof(TileCursor, b), step.b);
  move_cursor(code, offsetof(TileCursor, sums), step.sums);
  move_cursor(code, offsetof(TileCursor, rows), step.rows);
  move_cursor(code, offsetof(TileCursor, out), step.out);
  move_cursor(code, offsetof(TileCursor, full), step.full);
  move_cursor(code, offsetof(TileCursor, channel), step.channel);
}

// Between tiles, every load counts: they queue behind the last tile's, and delay the next.
void emit_tile_kernel(Assembler& code, const TileSpec& spec) {
  if (spec.product && spec.product->recipe->tier == Tier::matrices)
    return emit_amx_kernel(code, spec);
  const TileCursor& step = spec.step;
  const int pointers = !spec.product ? 0 : spec.product->a_row != 0 ? 1 : spec.rows;
  Xbyak::Label new_rows, same_rows, done;
  code.enter_kernel();
  code.L(new_rows);
  load_row_pointers(code, pointers);
  code.L(same_rows);
  emit_tile(code, {spec.rows, spec.columns, code.lanes()}, spec);
  code.sub(call_field(code, offsetof(TileCall, count)), 1);
  code.jle(done);
  emit_cursor_step(code, step);
  for (int row = 0; row < pointers; ++row) code.advance(row_pointer(row), step.a);
  code.jmp(step.rows != 0 ? new_rows : same_rows);
  code.L(done);
  code.leave_kernel();
}

}  // namespace assay::optimized
