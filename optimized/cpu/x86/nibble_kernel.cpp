// Bytes times 4-bit weights, by vpmaddubsw. A product is at most 15 * 128, so a pair cannot
// saturate, and the 16 terms that each half of a lane gets from a chunk fit in 16 bits. The zero
// point comes off by starting each sum at -zero point * sum of A, which may wrap on the way.
#include <cstddef>

#include "optimized/cpu/x86/conversions.h"

namespace assay::optimized {
namespace {

using Chunk = NibbleSpec::Chunk;

class NibbleEmitter {
 public:
  NibbleEmitter(Assembler& code, const NibbleSpec& spec)
      : code_(code), spec_(spec), panel_(spec.panel) {}

  void emit() {
    Assembler& c = code_;
    c.enter_kernel();
    c.mov(caller_stack_, c.rsp);
    c.sub(c.rsp, 2 * kVectors * kSlotBytes);
    c.and_(c.rsp, -kSlotBytes);
    c.mov(a_, field(offsetof(NibbleCall, a)));
    c.mov(b_, field(offsetof(NibbleCall, b)));
    c.mov(sums_, field(offsetof(NibbleCall, sums)));
    c.mov(blocks_, field(offsetof(NibbleCall, blocks)));
    c.mov(stream_, field(offsetof(NibbleCall, stream) + offsetof(Stream, address)));
    c.mov(stride_, field(offsetof(NibbleCall, stream) + offsetof(Stream, stride)));
    c.vmovups(low_halves_, c.bits(0x0f0f0f0f));
    c.zero(x_);
    for_each_sum([&](int row, int vector) { c.vmovups(total(row, vector), x_); });

    Xbyak::Label next_block, next_chunk;
    c.L(next_block);
    read_header();
    c.mov(chunks_, panel_.block / NibbleSpec::kChunkSteps);
    c.L(next_chunk);
    emit_chunk();
    c.dec(chunks_);
    c.jg(next_chunk);
    c.dec(blocks_);
    c.jg(next_block);
    c.mov(field(offsetof(NibbleCall, stream) + offsetof(Stream, address)), stream_);
    c.mov(c.rsp, caller_stack_);
    c.leave_kernel();
  }

 private:
  static constexpr int kVectors = NibbleSpec::kVectors, kSlotBytes = 64;
  static constexpr int kLoads = NibbleSpec::kChunkSteps / QuantisedPanel::kSteps;

  Xbyak::Address field(std::size_t offset) const { return code_.qword[code_.rdi + offset]; }
  Xbyak::Address scales(int vector) const {
    return code_.ptr[code_.rsp + Index{vector} * kSlotBytes];
  }
  Xbyak::Address negated_zero_points(int vector) const { return scales(kVectors + vector); }
  Xbyak::Address of_a(int row, std::size_t offset) const {
    return code_.ptr[a_ + row * spec_.a_pitch + offset];
  }
  Xbyak::Address total(int row, int vector) const {
    return code_.ptr[sums_ + row * spec_.sums_pitch + Index{4} * vector * code_.lanes()];
  }
  Vector sum(int row, int vector) const { return code_.vector(row * kVectors + vector); }
  Vector weights(int vector, int half) const { return code_.vector(8 + 2 * vector + half); }

  template <class Visit>
  void for_each_sum(Visit visit) const {
    for (int i = 0; i < spec_.rows * kVectors; ++i) visit(i / kVectors, i % kVectors);
  }

  void read_header() {
    Assembler& c = code_;
    for (int vector = 0; vector < kVectors; ++vector) {
      const auto load = [&](DataType type, Index offset) {
        const RegExp at = b_ + offset + Index{vector} * c.lanes() * size_of(type);
        load_as_stored(c, x_, type, {at, size_of(type), c.lanes()}, y_, z_);
      };
      if (panel_.scale) {
        load(*panel_.scale, 0);
        c.vmovups(scales(vector), x_);
      }
      if (!panel_.zero_point) continue;
      load(*panel_.zero_point, panel_.zero_points_offset());
      if (spec_.offset() != 0) c.vpaddd(x_, x_, c.bits(spec_.offset()));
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
    });
    for (int load = 0; load < kLoads; ++load) {
      for (Index i = load; i < spec_.prefetches_in_chunk(); i += kLoads) {
        c.prefetcht1(c.ptr[stream_]);
        c.add(stream_, stride_);
      }
      for (int vector = 0; vector < kVectors; ++vector) split_halves(load, vector);
      for (int i = 0; i < 2 * spec_.rows; ++i) multiply(i / 2, load, i % 2);
    }
    for_each_sum([&](int row, int vector) { scale_and_add(row, vector); });
    c.advance(a_, sizeof(Chunk));
    c.advance(b_, kLoads * panel_.steps_bytes());
  }

  void split_halves(int load, int vector) {
    Assembler& c = code_;
    const Vector low = weights(vector, 0), high = weights(vector, 1);
    c.vmovups(low, c.ptr[b_ + load * panel_.steps_bytes() + Index{4} * vector * c.lanes()]);
    if (spec_.offset() != 0) c.bit_xor(low, low, c.bits(0x88888888));
    c.vpsrld(high, low, 4);
    c.bit_and(low, low, low_halves_);
    c.bit_and(high, high, low_halves_);
  }

  void multiply(int row, int load, int half) {
    Assembler& c = code_;
    c.vpbroadcastd(x_, of_a(row, offsetof(Chunk, terms) + Index{4} * (2 * load + half)));
    const Vector products[kVectors] = {y_, z_};
    for (int v = 0; v < kVectors; ++v) c.vpmaddubsw(products[v], weights(v, half), x_);
    for (int v = 0; v < kVectors; ++v) c.vpaddw(sum(row, v), sum(row, v), products[v]);
  }

  void scale_and_add(int row, int vector) {
    Assembler& c = code_;
    const Vector part = sum(row, vector);
    if (vector == 0) c.vbroadcastss(x_, of_a(row, offsetof(Chunk, scale)));
    c.vpmaddwd(part, part, c.bits(0x00010001));
    c.vcvtdq2ps(part, part);
    if (panel_.scale) c.vmulps(part, part, scales(vector));
    c.vfmadd213ps(part, x_, total(row, vector));
    c.vmovups(total(row, vector), part);
  }

  Assembler& code_;
  const NibbleSpec& spec_;
  const QuantisedPanel& panel_;
  const Vector x_ = code_.vector(12), y_ = code_.vector(13), z_ = code_.vector(14);
  const Vector low_halves_ = code_.vector(15);
  const Reg64 a_ = code_.rsi, b_ = code_.rdx, sums_ = code_.r8, blocks_ = code_.r9,
              chunks_ = code_.rcx;
  const Reg64 stream_ = code_.r10, stride_ = code_.r11, caller_stack_ = code_.r12;
};

}  // namespace

std::string_view nibble_instruction(Isa /*isa*/) { return "vpmaddubsw"; }

void emit_nibble_kernel(Assembler& code, const NibbleSpec& spec) {
  NibbleEmitter(code, spec).emit();
}

}  // namespace assay::optimized
