// The tile kernel on AMX: up to two by two tiles of sums, each of 16 rows by 16 columns. They pass
// through the stack to vector registers, a few rows at a time, and end as any other kernel's do.
// That happens between the products of the next tile, so both units have work. The call's cursor
// is therefore that of the tile which is ending, and the products keep their own on the stack.
//
// The height is the call's, and one palette serves every height: the lower half ends at the tile's
// last row, and so repeats rows of the upper half, or takes rows from before the tile.
#include <utility>

#include "optimized/cpu/x86/prefetcher.h"
#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

using Xbyak::Label;
using Xbyak::Tmm;

constexpr int kRowBytes = 64, kPaletteBytes = 64;
constexpr int kOverlappedRows = 4;  // Their ending takes about as long as a step's four products.

// The stack, from rsp up. Before the sums there is room for the rows from before a short tile.
constexpr int kSumsPitch = 2 * kRowBytes;
constexpr int kLowerA = 0, kToUpperA = 8, kPanel = 16, kSums = kRowBytes + kAmxSide * kSumsPitch;
constexpr int kFrameBytes = kSums + kMaxAmxRows * kSumsPitch;

enum Half { kLower, kUpper };

int sums_tile(int half, int vector) { return 2 * half + vector; }
int a_tile(int half) { return 4 + half; }
int b_tile(int vector) { return 6 + vector; }

std::vector<std::uint32_t> palette(int half_rows, int steps) {
  std::vector<std::uint32_t> words(kPaletteBytes / 4);
  const auto shape = [&](int tile, std::uint32_t rows, std::uint32_t bytes) {
    words[4 + tile / 2] |= bytes << tile % 2 * 16;
    words[12 + tile / 4] |= rows << tile % 4 * 8;
  };
  words[0] = 1;
  for (int i = 0; i < 2; ++i) {
    shape(sums_tile(i, 0), half_rows, kRowBytes);
    shape(sums_tile(i, 1), half_rows, kRowBytes);
    shape(a_tile(i), half_rows, steps * 4);
    shape(b_tile(i), steps, kRowBytes);
  }
  return words;
}

class AmxEmitter {
 public:
  AmxEmitter(Assembler& code, const TileSpec& spec)
      : code_(code), spec_(spec), product_(*spec.product) {}

  void emit() {
    Assembler& c = code_;
    Label configured, release, done;
    const int setup = half_rows_ << 8 | product_.instruction_steps;
    c.enter_kernel();
    c.mov(c.rax, call_field(c, offsetof(TileCall, unit_setup)));
    c.cmp(count(), 0);
    c.je(release);
    c.cmp(c.qword[c.rax], setup);
    c.je(configured);
    c.ldtilecfg(c.table(palette(half_rows_, product_.instruction_steps)));
    c.mov(c.qword[c.rax], setup);
    c.L(configured);
    c.mov(caller_stack_, c.rsp);
    c.sub(c.rsp, kFrameBytes);
    c.and_(c.rsp, -kRowBytes);
    emit_tiles();
    c.mov(c.rsp, caller_stack_);
    c.jmp(done);
    c.L(release);
    c.tilerelease();
    c.mov(c.qword[c.rax], 0);
    c.L(done);
    c.leave_kernel();
  }

 private:
  Xbyak::Address count() const { return call_field(code_, offsetof(TileCall, count)); }
  Xbyak::Address pitch() const { return call_field(code_, offsetof(TileCall, row_pitch)); }
  Xbyak::Address local(int offset) const { return code_.qword[code_.rsp + offset]; }

  void emit_tiles() {
    Assembler& c = code_;
    Label next, drain, store, done;
    aim_at_first_tile();
    c.xor_(rows_left_, rows_left_);
    c.xor_(sums_, sums_);  // Until there are any.
    c.L(next);
    multiply();
    c.L(drain);
    finish_all(kMaxTileRows);
    finish_all(1);
    c.cmp(count(), 0);
    c.je(done);
    c.test(sums_, sums_);
    c.je(store);
    move_ending_on();
    c.L(store);
    store_sums();
    c.sub(count(), 1);
    c.je(drain);
    move_products_on();
    c.jmp(next);
    c.L(done);
  }

  void aim_at_first_tile() {
    Assembler& c = code_;
    c.mov(height_, call_field(c, offsetof(TileCall, height)));
    c.mov(c.rcx, half_rows_);
    c.sub(c.rcx, height_);
    c.imul(c.rcx, pitch());
    c.mov(local(kToUpperA), c.rcx);
    c.mov(c.rax, cursor_field(c, offsetof(TileCursor, rows)));
    c.mov(c.rax, row_field(c, c.rax, 0, offsetof(Row, a)));
    c.add(c.rax, cursor_field(c, offsetof(TileCursor, a)));
    c.sub(c.rax, c.rcx);
    c.mov(local(kLowerA), c.rax);
    c.mov(c.rax, cursor_field(c, offsetof(TileCursor, b)));
    c.mov(local(kPanel), c.rax);
  }

  void move_products_on() {
    Assembler& c = code_;
    if (spec_.step.rows != 0) {
      c.mov(c.rax, height_);
      c.imul(c.rax, pitch());
      c.add(local(kLowerA), c.rax);
    } else {
      c.mov(c.rax, spec_.step.b);
      c.add(local(kPanel), c.rax);
    }
  }

  void move_ending_on() {
    Assembler& c = code_;
    TileCursor step = spec_.step;
    if (std::exchange(step.rows, 0) == 0) {  // Finishing has moved on through the rows.
      c.imul(c.rax, height_, sizeof(Row));
      c.sub(cursor_field(c, offsetof(TileCursor, rows)), c.rax);
    }
    emit_cursor_step(c, step);
  }

  void jump_without_upper_half(const Label& target) {
    code_.cmp(height_, half_rows_);
    code_.jle(target);
  }

  void multiply() {
    Assembler& c = code_;
    for (int i = 0; i < 2 * vectors_; ++i) c.tilezero(Tmm(sums_tile(i / vectors_, i % vectors_)));
    Label next_segment, done;
    c.mov(segment_, call_field(c, offsetof(TileCall, segments)));
    c.L(next_segment);
    c.cmp(segment_, call_field(c, offsetof(TileCall, segments_end)));
    c.je(done);
    c.mov(a_, c.ptr[segment_ + offsetof(Segment, a)]);
    c.add(a_, local(kLowerA));
    c.mov(b_, c.ptr[segment_ + offsetof(Segment, b)]);
    c.add(b_, local(kPanel));
    c.mov(steps_, c.ptr[segment_ + offsetof(Segment, steps)]);
    c.add(segment_, sizeof(Segment));
    multiply_while_ending(next_segment);
    multiply_alone();
    c.jmp(next_segment);
    c.L(done);
  }

  // Goes to `end` if the segment runs out before the last tile's rows do.
  void multiply_while_ending(const Label& end) {
    Assembler& c = code_;
    Label again, multiplied, done;
    c.L(again);
    c.cmp(rows_left_, kOverlappedRows);
    c.jl(done);
    load_step_registers();
    multiply_half(kLower);
    jump_without_upper_half(multiplied);
    multiply_half(kUpper);
    c.L(multiplied);
    end_step();
    streams_.save();
    finish_rows(kOverlappedRows);
    c.sub(steps_, product_.instruction_steps);
    c.jg(again);
    c.jmp(end);
    c.L(done);
  }

  void multiply_alone() {
    Assembler& c = code_;
    const auto loop = [&](bool both_halves) {
      Label again;
      c.L(again);
      multiply_half(kLower);
      if (both_halves) multiply_half(kUpper);
      end_step();
      c.sub(steps_, product_.instruction_steps);
      c.jg(again);
    };
    Label one_half, done;
    load_step_registers();
    jump_without_upper_half(one_half);
    loop(true);
    c.jmp(done);
    c.L(one_half);
    loop(false);
    c.L(done);
    streams_.save();
  }

  // Those that an ending overwrites.
  void load_step_registers() {
    Assembler& c = code_;
    c.mov(a_pitch_, pitch());
    c.mov(b_pitch_, product_.b_step);
    c.mov(to_upper_a_, local(kToUpperA));
    streams_.load();
  }

  void multiply_half(Half half) {
    Assembler& c = code_;
    const Multiply& instruction = use_multiply(c, product_);
    if (half == kUpper) c.lea(upper_a_, c.ptr[a_ + to_upper_a_]);
    c.tileloadd(Tmm(a_tile(half)), c.ptr[(half == kUpper ? upper_a_ : a_) + a_pitch_]);
    for (int vector = 0; vector < vectors_; ++vector) {
      if (half == kLower)
        c.tileloadd(Tmm(b_tile(vector)), c.ptr[b_ + b_pitch_ + vector * kRowBytes]);
      instruction.emit(c, Xmm(sums_tile(half, vector)), Xmm(a_tile(half)), Xmm(b_tile(vector)));
    }
  }

  void end_step() {
    Assembler& c = code_;
    streams_.prefetch(0, 1);
    c.advance(a_, product_.instruction_steps * product_.a_step);
    c.advance(b_, product_.instruction_steps * product_.b_step);
  }

  void store_sums() {
    Assembler& c = code_;
    const auto store = [&](Half half, const Reg64& first) {
      for (int vector = 0; vector < vectors_; ++vector)
        c.tilestored(c.ptr[first + c.rax + vector * kRowBytes], Tmm(sums_tile(half, vector)));
    };
    Label stored;
    c.mov(rows_left_, height_);
    c.lea(sums_, c.ptr[c.rsp + kSums]);
    c.mov(c.rax, kSumsPitch);
    c.lea(c.rcx, c.ptr[height_ - half_rows_]);
    c.imul(c.rcx, c.rax);
    c.add(c.rcx, sums_);
    store(kLower, c.rcx);
    jump_without_upper_half(stored);
    store(kUpper, sums_);
    c.L(stored);
  }

  void finish_rows(int rows) {
    Assembler& c = code_;
    const Tile tile{rows, spec_.columns, c.lanes()};
    for (int i = 0; i < rows * vectors_; ++i) {
      c.vmovups(tile.sum(i / vectors_, i % vectors_),
                c.ptr[sums_ + i / vectors_ * kSumsPitch + i % vectors_ * kRowBytes]);
    }
    emit_ending(c, tile, spec_);
    c.add(sums_, rows * kSumsPitch);
    c.add(cursor_field(c, offsetof(TileCursor, rows)), rows * sizeof(Row));
    c.sub(rows_left_, rows);
  }

  // Finishes `rows` at a time, while that many remain.
  void finish_all(int rows) {
    Assembler& c = code_;
    Label again, done;
    c.L(again);
    c.cmp(rows_left_, rows);
    c.jl(done);
    finish_rows(rows);
    c.jmp(again);
    c.L(done);
  }

  Assembler& code_;
  const TileSpec& spec_;
  const ProductSpec& product_;
  TileStreams streams_{code_, product_};
  const int vectors_ = static_cast<int>(ceil_div(spec_.columns, kAmxSide));
  const int half_rows_ = std::min(spec_.rows, kAmxSide);
  const Reg64 a_pitch_ = code_.rbx, b_pitch_ = code_.rcx;
  const Reg64 to_upper_a_ = code_.rdx, upper_a_ = code_.rsi;
  const Reg64 a_ = code_.r8, b_ = code_.r9, steps_ = code_.r10, segment_ = code_.r11;
  const Reg64 height_ = code_.r12, rows_left_ = code_.r13, sums_ = code_.r14;
  const Reg64 caller_stack_ = code_.r15;
};

}  // namespace

void emit_amx_kernel(Assembler& code, const TileSpec& spec) { AmxEmitter(code, spec).emit(); }

}  // namespace assay::optimized
