// The tile kernel on AMX: up to two by two tiles of sums, each of 16 rows by 16 columns. They pass
// through the stack to vector registers, a few rows at a time, and end as any other kernel's do.
//
// The height is the call's, so one kernel serves every region. Each call loads the palette for its
// height and releases the tiles, so a caller's own tile state is never relied on, or left changed
// from the initial one.
#include <utility>

#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

using Xbyak::Tmm;

constexpr int kRowBytes = 64, kPaletteBytes = 64;
constexpr int kSumsPitch = 2 * kRowBytes, kSumsBytes = kMaxAmxRows * kSumsPitch;

int sums_tile(int half, int vector) { return 2 * half + vector; }
int a_tile(int half) { return 4 + half; }
int b_tile(int vector) { return 6 + vector; }

// One for each height from 1 up. A half that the height leaves empty keeps a row, and is not used.
std::vector<std::uint32_t> palettes(int steps) {
  std::vector<std::uint32_t> words(kMaxAmxRows * kPaletteBytes / 4);
  for (int height = 1; height <= kMaxAmxRows; ++height) {
    std::uint32_t* const palette = &words[(height - 1) * kPaletteBytes / 4];
    const auto shape = [&](int tile, std::uint32_t rows, std::uint32_t bytes) {
      palette[4 + tile / 2] |= bytes << tile % 2 * 16;
      palette[12 + tile / 4] |= rows << tile % 4 * 8;
    };
    palette[0] = 1;
    for (int i = 0; i < 2; ++i) {
      const int rows = std::clamp(height - i * kAmxSide, 1, kAmxSide);
      shape(sums_tile(i, 0), rows, kRowBytes);
      shape(sums_tile(i, 1), rows, kRowBytes);
      shape(a_tile(i), rows, steps * 4);
      shape(b_tile(i), steps, kRowBytes);
    }
  }
  return words;
}

class AmxEmitter {
 public:
  AmxEmitter(Assembler& code, const TileSpec& spec)
      : code_(code), spec_(spec), product_(*spec.product) {}

  void emit() {
    Assembler& c = code_;
    c.enter_kernel();
    c.mov(caller_stack_, c.rsp);
    c.sub(c.rsp, kSumsBytes);
    c.and_(c.rsp, -kRowBytes);
    c.mov(height_, call_field(c, offsetof(TileCall, height)));
    c.lea(c.rax, c.table(palettes(product_.instruction_steps)));
    c.imul(c.rcx, height_, kPaletteBytes);
    c.ldtilecfg(c.ptr[c.rax + c.rcx - kPaletteBytes]);

    Xbyak::Label next, done;
    c.L(next);
    emit_tile();
    c.sub(call_field(c, offsetof(TileCall, count)), 1);
    c.jle(done);
    TileCursor step = spec_.step;
    if (std::exchange(step.rows, 0) == 0) {  // Finishing has moved on through the rows.
      c.imul(c.rax, height_, sizeof(Row));
      c.sub(cursor_field(c, offsetof(TileCursor, rows)), c.rax);
    }
    emit_cursor_step(c, step);
    c.jmp(next);
    c.L(done);
    c.tilerelease();
    c.mov(c.rsp, caller_stack_);
    c.leave_kernel();
  }

 private:
  void emit_tile() {
    Assembler& c = code_;
    Xbyak::Label one_half, multiplied;
    c.cmp(height_, kAmxSide);
    c.jle(one_half);
    multiply(2);
    c.jmp(multiplied);
    c.L(one_half);
    multiply(1);
    c.L(multiplied);
    c.mov(sums_, c.rsp);
    c.mov(rows_left_, height_);
    finish_rows(kMaxTileRows);
    finish_rows(1);
  }

  void multiply(int halves) {
    Assembler& c = code_;
    const Reg64 segment = c.rbx, first_row = c.rbp, steps = c.rcx, b = c.rdx;
    const Reg64 a[] = {c.rsi, c.r8}, a_pitch = c.r9, b_pitch = c.r10, half_pitch = c.r11;
    const Multiply& instruction = use_multiply(c, product_);
    for (int i = 0; i < halves * vectors_; ++i)
      c.tilezero(Tmm(sums_tile(i / vectors_, i % vectors_)));

    Xbyak::Label next_segment, next_step, done;
    c.mov(segment, call_field(c, offsetof(TileCall, segments)));
    c.cmp(segment, call_field(c, offsetof(TileCall, segments_end)));
    c.je(done);
    c.mov(first_row, cursor_field(c, offsetof(TileCursor, rows)));
    c.mov(first_row, row_field(c, first_row, 0, offsetof(Row, a)));
    c.add(first_row, cursor_field(c, offsetof(TileCursor, a)));
    c.mov(a_pitch, call_field(c, offsetof(TileCall, row_pitch)));
    c.imul(half_pitch, a_pitch, kAmxSide);
    c.mov(b_pitch, product_.b_step);
    c.L(next_segment);
    c.mov(a[0], c.ptr[segment + offsetof(Segment, a)]);
    c.add(a[0], first_row);
    c.lea(a[1], c.ptr[a[0] + half_pitch]);
    c.mov(b, c.ptr[segment + offsetof(Segment, b)]);
    c.add(b, cursor_field(c, offsetof(TileCursor, b)));
    c.mov(steps, c.ptr[segment + offsetof(Segment, steps)]);
    c.L(next_step);
    for (int half = 0; half < halves; ++half) {
      c.tileloadd(Tmm(a_tile(half)), c.ptr[a[half] + a_pitch]);
      for (int vector = 0; vector < vectors_; ++vector) {
        if (half == 0) c.tileloadd(Tmm(b_tile(vector)), c.ptr[b + b_pitch + vector * kRowBytes]);
        instruction.emit(c, Xmm(sums_tile(half, vector)), Xmm(a_tile(half)), Xmm(b_tile(vector)));
      }
      c.advance(a[half], product_.instruction_steps * product_.a_step);
    }
    c.advance(b, product_.instruction_steps * product_.b_step);
    c.sub(steps, product_.instruction_steps);
    c.jg(next_step);
    c.add(segment, sizeof(Segment));
    c.cmp(segment, call_field(c, offsetof(TileCall, segments_end)));
    c.jne(next_segment);
    c.L(done);

    c.mov(c.rax, kSumsPitch);
    for (int i = 0; i < halves * vectors_; ++i) {
      const int half = i / vectors_, vector = i % vectors_;
      c.tilestored(c.ptr[c.rsp + c.rax + half * kAmxSide * kSumsPitch + vector * kRowBytes],
                   Tmm(sums_tile(half, vector)));
    }
  }

  // Finishes `rows` at a time, while that many remain.
  void finish_rows(int rows) {
    Assembler& c = code_;
    const Tile tile{rows, spec_.columns, c.lanes()};
    Xbyak::Label again, done;
    c.L(again);
    c.cmp(rows_left_, rows);
    c.jl(done);
    for (int i = 0; i < rows * vectors_; ++i) {
      c.vmovups(tile.sum(i / vectors_, i % vectors_),
                c.ptr[sums_ + i / vectors_ * kSumsPitch + i % vectors_ * kRowBytes]);
    }
    emit_ending(c, tile, spec_);
    c.add(sums_, rows * kSumsPitch);
    c.add(cursor_field(c, offsetof(TileCursor, rows)), rows * sizeof(Row));
    c.sub(rows_left_, rows);
    c.jmp(again);
    c.L(done);
  }

  Assembler& code_;
  const TileSpec& spec_;
  const ProductSpec& product_;
  const int vectors_ = static_cast<int>(ceil_div(spec_.columns, kAmxSide));
  const Reg64 height_ = code_.r12, rows_left_ = code_.r13, sums_ = code_.r14;
  const Reg64 caller_stack_ = code_.r15;
};

}  // namespace

void emit_amx_kernel(Assembler& code, const TileSpec& spec) { AmxEmitter(code, spec).emit(); }

}  // namespace assay::optimized
