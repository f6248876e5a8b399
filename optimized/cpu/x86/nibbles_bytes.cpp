// Bytes times 4-bit integers, by vpdpbusd or else vpmaddubsw. A product is at most 15 * 128, so a
// pair cannot saturate, and the 16 terms that each half of a lane gets from a chunk fit in 16 bits.
// The zero point comes off by starting each sum at -zero point * sum of A.
#include "optimized/cpu/x86/nibble_frame.h"
#include "optimized/cpu/x86/recipes.h"

namespace assay::optimized {
namespace {

using Chunk = NibbleSpec::Chunk;

class ByteEmitter : NibbleFrame {
 public:
  using NibbleFrame::NibbleFrame;

  void emit() {
    Assembler& c = code_;
    c.enter_kernel();
    c.mov(caller_stack_, c.rsp);
    c.sub(c.rsp, 2 * vectors_ * kSlotBytes);
    c.and_(c.rsp, -kSlotBytes);
    c.vmovups(low_halves_, c.bits(0x0f0f0f0f));
    emit_kernel([&] {
      read_header();
      for_each_chunk([&] { emit_chunk(); });
    });
    c.mov(c.rsp, caller_stack_);
    c.leave_kernel();
  }

 private:
  static constexpr int kSlotBytes = 64;

  Xbyak::Address scales(int vector) const {
    return code_.ptr[code_.rsp + Index{vector} * kSlotBytes];
  }
  Xbyak::Address negated_zero_points(int vector) const { return scales(vectors_ + vector); }
  Xbyak::Address of_a(int row, std::size_t offset) const {
    return code_.ptr[a_ + row * spec_.a_pitch + offset];
  }
  Vector sum(int row, int vector) const { return code_.vector(row * vectors_ + vector); }
  Vector weights(int vector, int half) const { return code_.vector(8 + 2 * vector + half); }

  template <class Visit>
  void for_each_sum(Visit visit) const {
    for (int i = 0; i < spec_.rows * vectors_; ++i) visit(i / vectors_, i % vectors_);
  }

  void read_header() {
    Assembler& c = code_;
    for (int vector = 0; vector < vectors_; ++vector) {
      if (panel_.scale) {
        load_scales(x_, vector, y_, z_);
        c.vmovups(scales(vector), x_);
      }
      if (!panel_.zero_point) continue;
      load_zero_points(x_, vector);
      c.vpslld(y_, x_, 16);
      c.bit_or(x_, x_, y_);
      c.vpmullw(x_, x_, c.bits(0xffffffff));
      c.vmovups(negated_zero_points(vector), x_);
    }
    c.advance(b_, panel_.header_bytes());
  }

  void emit_chunk() {
    Assembler& c = code_;
    for_each_sum([&](int row, int vector) {
      c.vpbroadcastd(sum(row, vector), of_a(row, offsetof(Chunk, sums)));
      if (panel_.zero_point)
        c.vpmullw(sum(row, vector), sum(row, vector), negated_zero_points(vector));
      if (dot_ != nullptr) add_halves(sum(row, vector));
    });
    for (int load = 0; load < loads_; ++load) {
      prefetch(load, loads_);
      for (int vector = 0; vector < vectors_; ++vector) {
        const Vector low = weights(vector, 0), high = weights(vector, 1);
        load_nibbles(low, b_, load, vector);
        c.vpsrld(high, low, 4);
        c.bit_and(low, low, low_halves_);
        c.bit_and(high, high, low_halves_);
      }
      for (int i = 0; i < 2 * spec_.rows; ++i) multiply(i / 2, load, i % 2);
    }
    for_each_sum([&](int row, int vector) { scale_and_add(row, vector); });
    c.advance(a_, sizeof(Chunk));
    c.advance(b_, loads_ * panel_.steps_bytes());
  }

  void multiply(int row, int load, int half) {
    Assembler& c = code_;
    c.vpbroadcastd(x_, of_a(row, offsetof(Chunk, terms) + Index{4} * (2 * load + half)));
    if (dot_ != nullptr) {
      for (int v = 0; v < vectors_; ++v) dot_->emit(c, sum(row, v), weights(v, half), x_);
      return;
    }
    const Vector products[] = {y_, z_};
    for (int v = 0; v < vectors_; ++v) c.vpmaddubsw(products[v], weights(v, half), x_);
    for (int v = 0; v < vectors_; ++v) c.vpaddw(sum(row, v), sum(row, v), products[v]);
  }

  void add_halves(const Vector& lanes) { code_.vpmaddwd(lanes, lanes, code_.bits(0x00010001)); }

  void scale_and_add(int row, int vector) {
    Assembler& c = code_;
    const Vector part = sum(row, vector);
    if (vector == 0) c.vbroadcastss(x_, of_a(row, offsetof(Chunk, scale)));
    if (dot_ == nullptr) add_halves(part);
    c.vcvtdq2ps(part, part);
    if (panel_.scale) c.vmulps(part, part, scales(vector));
    c.vfmadd213ps(part, x_, total(row, vector));
    c.vmovups(total(row, vector), part);
  }

  const Multiply* const dot_ = byte_dot_product(code_.isa());
  const Vector x_ = code_.vector(12), y_ = code_.vector(13), z_ = code_.vector(14);
  const Vector low_halves_ = code_.vector(15);
  const Reg64 caller_stack_ = code_.r12;
};

}  // namespace

void emit_bytes_by_nibbles(Assembler& code, const NibbleSpec& spec) {
  ByteEmitter(code, spec).emit();
}

}  // namespace assay::optimized
