// What the two kernels for 4-bit weights share: their registers, and the loop over a panel's
// blocks.
#pragma once

#include <cstddef>

#include "optimized/cpu/x86/conversions.h"
#include "optimized/cpu/x86/prefetcher.h"

namespace assay::optimized {

class NibbleFrame {
 public:
  NibbleFrame(Assembler& code, const NibbleSpec& spec)
      : code_(code), spec_(spec), panel_(spec.panel) {}

 protected:
  // emit_block() must move `a_` and `b_` on to the next block.
  template <class EmitBlock>
  void emit_kernel(EmitBlock emit_block) {
    Assembler& c = code_;
    c.mov(a_, field(offsetof(NibbleCall, a)));
    c.mov(b_, field(offsetof(NibbleCall, b)));
    c.mov(sums_, field(offsetof(NibbleCall, sums)));
    c.mov(blocks_, field(offsetof(NibbleCall, blocks)));
    c.mov(stream_, field(offsetof(NibbleCall, stream) + offsetof(Stream, address)));
    c.mov(stride_, field(offsetof(NibbleCall, stream) + offsetof(Stream, stride)));
    c.zero(c.vector(0));
    for (int i = 0; i < spec_.rows * vectors_; ++i)
      c.vmovups(total(i / vectors_, i % vectors_), c.vector(0));
    Xbyak::Label next_block;
    c.L(next_block);
    emit_block();
    c.dec(blocks_);
    c.jg(next_block);
    c.mov(field(offsetof(NibbleCall, stream) + offsetof(Stream, address)), stream_);
  }

  // emit_chunk() must move its own pointers on.
  template <class EmitChunk>
  void for_each_chunk(EmitChunk emit_chunk) {
    if (panel_.block == spec_.chunk_steps()) return emit_chunk();
    Xbyak::Label next;
    code_.mov(chunks_, panel_.block / spec_.chunk_steps());
    code_.L(next);
    emit_chunk();
    code_.dec(chunks_);
    code_.jg(next);
  }

  // One of `parts` equal parts of a chunk's prefetches.
  void prefetch(Index part, Index parts) {
    for (Index i = part; i < spec_.prefetches_in_chunk(); i += parts) prefetcher_.emit(stride_);
  }

  // Each reads the header that `b_` points at. Zero points become unsigned.
  void load_scales(const Vector& target, int vector, const Vector& t0, const Vector& t1) {
    load_side(target, *panel_.scale, 0, vector, t0, t1);
  }
  void load_zero_points(const Vector& target, int vector) {
    load_side(target, *panel_.zero_point, panel_.zero_points_offset(), vector, target, target);
    if (spec_.offset() != 0) code_.vpaddd(target, target, code_.bits(spec_.offset()));
  }

  // Eight steps of a vector of columns, with integers made unsigned.
  void load_nibbles(const Vector& target, const RegExp& steps, int load, int vector) {
    code_.vmovups(
        target, code_.ptr[steps + load * panel_.steps_bytes() + Index{4} * vector * code_.lanes()]);
    if (spec_.offset() != 0) code_.bit_xor(target, target, code_.bits(0x88888888));
  }

  Xbyak::Address total(int row, int vector) const {
    return code_.ptr[sums_ + row * spec_.sums_pitch + Index{4} * vector * code_.lanes()];
  }

  Assembler& code_;
  const NibbleSpec& spec_;
  const QuantisedPanel& panel_;
  const int vectors_ = NibbleSpec::vectors(spec_.bytes);
  const int loads_ = static_cast<int>(spec_.chunk_steps() / QuantisedPanel::kSteps);  // In a chunk.
  const Reg64 a_ = code_.rsi, b_ = code_.rdx;

 private:
  Xbyak::Address field(std::size_t offset) const { return code_.qword[code_.rdi + offset]; }

  void load_side(const Vector& target, DataType type, Index offset, int vector, const Vector& t0,
                 const Vector& t1) {
    const RegExp at = b_ + offset + Index{vector} * code_.lanes() * size_of(type);
    load_as_stored(code_, target, type, {at, size_of(type), code_.lanes()}, t0, t1);
  }

  const Reg64 sums_ = code_.r8, blocks_ = code_.r9, chunks_ = code_.rcx, stream_ = code_.r10,
              stride_ = code_.r11;
  Prefetcher prefetcher_{code_, stream_, spec_.prefetch};
};

void emit_bytes_by_nibbles(Assembler& code, const NibbleSpec& spec);
void emit_floats_by_nibbles(Assembler& code, const NibbleSpec& spec);

}  // namespace assay::optimized
