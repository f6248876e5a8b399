// Byte products are taken with the zero points still on, and put right afterwards. Over n terms,
//   sum (a - za) (b - zb) = sum a b - za (sum b - n zb) - zb sum a.
// Packing stores sum b behind each segment. Both sums run over the very segments that the tile
// multiplied, so a border needs no case of its own. All of it is exact modulo 2^32.
#include "optimized/cpu/x86/memory.h"
#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

class Compensator {
 public:
  Compensator(Assembler& code, const Tile& tile, const ProductSpec& spec)
      : code_(code), tile_(tile), spec_(spec), a_zero_(spec.a_zero), b_zero_(spec.b_zero) {}

  void emit() {
    Assembler& c = code_;
    Xbyak::Label done;
    c.mov(segment_, call_field(c, offsetof(TileCall, segments)));
    c.cmp(segment_, call_field(c, offsetof(TileCall, segments_end)));
    c.je(done);
    for (int vector = 0; a_zero_.present() && vector < tile_.vectors(); ++vector)
      subtract_column_sums(vector);
    if (b_zero_.present()) {
      c.cmp(c.byte[c.rdi + offsetof(TileCall, b_is_offset)], 0);
      c.je(done);
      for (int row = 0; row < tile_.rows; ++row) subtract_row_sum(row);
    }
    c.L(done);
  }

 private:
  template <class Emit>
  void for_each_segment(Emit emit) {
    Assembler& c = code_;
    Xbyak::Label next;
    c.mov(segment_, call_field(c, offsetof(TileCall, segments)));
    c.L(next);
    emit();
    c.add(segment_, sizeof(Segment));
    c.cmp(segment_, call_field(c, offsetof(TileCall, segments_end)));
    c.jne(next);
  }

  void load_zero_point(const Vector& target, const ZeroPoint& zero, int row, int vector) {
    Assembler& c = code_;
    if (!zero.operand) return c.vmovups(target, c.bits(zero.shift));
    c.mov(address_, call_field(c, offsetof(TileCall, tensors)));
    c.mov(address_, c.ptr[address_ + zero.operand->tensor * sizeof(void*)]);
    if (zero.operand->addressing == Addressing::channel) {
      c.mov(count_, cursor_field(c, offsetof(TileCursor, rows)));
      c.mov(count_, row_field(c, count_, row, offsetof(Row, channel)));
      c.add(count_, cursor_field(c, offsetof(TileCursor, channel)));
      c.lea(address_, c.ptr[address_ + count_ * 4]);
      c.advance(address_, zero.lane_stride * vector * tile_.lanes * 4);
    }
    load_packed(c, target, {address_, 4, tile_.lanes_in(vector), zero.lane_stride}, scratch_[3]);
    if (zero.shift != 0) c.vpaddd(target, target, c.bits(zero.shift));
  }

  void subtract_column_sums(int vector) {
    Assembler& c = code_;
    const auto& [total, factor, terms, unused] = scratch_;
    c.zero(total);
    c.xor_(c.eax, c.eax);
    c.mov(address_, cursor_field(c, offsetof(TileCursor, b)));
    for_each_segment([&, total = total] {
      c.mov(count_, c.ptr[segment_ + offsetof(Segment, b)]);
      c.vpaddd(total, total, c.ptr[address_ + count_ + spec_.b_sums + vector * tile_.lanes * 4]);
      if (b_zero_.present()) c.add(c.rax, call_field(c, offsetof(TileCall, segment_terms)));
    });
    if (b_zero_.present()) {
      c.vmovd(low_xmm(terms), c.eax);
      c.vpbroadcastd(terms, low_xmm(terms));
      load_zero_point(factor, b_zero_, 0, vector);
      c.vpmulld(factor, factor, terms);
      c.vpsubd(total, total, factor);
    }
    for (int row = 0; row < tile_.rows; ++row) {
      if (row == 0 || a_zero_.operand->addressing == Addressing::channel) {
        load_zero_point(factor, a_zero_, row, vector);
        c.vpmulld(factor, factor, total);
      }
      c.vpsubd(tile_.sum(row, vector), tile_.sum(row, vector), factor);
    }
  }

  // Adds up `lanes` steps of A at a time, while that many remain.
  void add_steps(const Vector& total, int lanes) {
    Assembler& c = code_;
    const DataType other = spec_.a_type == DataType::u8 ? DataType::s8 : DataType::u8;
    Xbyak::Label again, done;
    c.L(again);
    c.cmp(count_, lanes);
    c.jl(done);
    load_packed(c, scratch_[1], {address_, 4, lanes}, scratch_[1]);
    multiply_of(*find_recipe(c.isa(), Tier::dot_products, Lane::byte_quads, spec_.a_type, other))
        .emit(c, total, scratch_[1], scratch_[2]);
    c.add(address_, lanes * 4);
    c.sub(count_, lanes);
    c.jmp(again);
    c.L(done);
  }

  void subtract_row_sum(int row) {
    Assembler& c = code_;
    const Vector &total = scratch_[0], &other = scratch_[1];
    c.zero(total);
    c.vmovups(scratch_[2], c.bits(0x01010101));
    c.mov(c.rax, cursor_field(c, offsetof(TileCursor, rows)));
    c.mov(c.rax, row_field(c, c.rax, row, offsetof(Row, a)));
    c.add(c.rax, cursor_field(c, offsetof(TileCursor, a)));
    for_each_segment([&] {
      c.mov(address_, c.ptr[segment_ + offsetof(Segment, a)]);
      c.add(address_, c.rax);
      c.mov(count_, c.ptr[segment_ + offsetof(Segment, steps)]);
      for (const int lanes : {tile_.lanes, 4, 1}) add_steps(total, lanes);
    });
    for (const std::uint8_t exchange : {0x4e, 0xb1}) {
      c.vpshufd(other, total, exchange);
      c.vpaddd(total, total, other);
      if (!c.wide() && exchange != 0x4e) continue;
      c.wide() ? c.vshuff32x4(other, total, total, exchange) : c.vperm2f128(other, total, total, 1);
      c.vpaddd(total, total, other);
    }
    for (int vector = 0; vector < tile_.vectors(); ++vector) {
      if (vector == 0 || b_zero_.lane_stride != 0) {
        load_zero_point(other, b_zero_, row, vector);
        c.vpmulld(other, other, total);
      }
      c.vpsubd(tile_.sum(row, vector), tile_.sum(row, vector), other);
    }
  }

  Assembler& code_;
  const Tile& tile_;
  const ProductSpec& spec_;
  const ZeroPoint &a_zero_, &b_zero_;
  const Scratch scratch_ = code_.last_registers();
  const Reg64 segment_ = code_.rbx, address_ = code_.rsi, count_ = code_.rcx;
};

}  // namespace

void emit_compensation(Assembler& code, const Tile& tile, const ProductSpec& spec) {
  if (spec.a_zero.present() || spec.b_zero.present()) Compensator(code, tile, spec).emit();
}

}  // namespace assay::optimized
