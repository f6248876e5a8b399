// Reads a QuantisedPanel for the product. A block's scales and zero points are widened once, onto
// the stack, so that they take no registers from the tile.
#pragma once

#include "optimized/cpu/x86/conversions.h"

namespace assay::optimized {

class QuantisedReader {
 public:
  QuantisedReader(Assembler& code, const QuantisedPanel& panel, int vectors)
      : code_(code), panel_(panel), vectors_(vectors) {}

  void enter(const Reg64& scratch) {
    code_.mov(scratch, code_.rsp);
    code_.sub(code_.rsp, (2 * vectors_ + 1) * kSlotBytes);
    code_.and_(code_.rsp, -kSlotBytes);
    code_.mov(slot(2 * vectors_), scratch);
  }

  void leave() { code_.mov(code_.rsp, slot(2 * vectors_)); }

  // Moves `b` past the header.
  void begin_block(const Reg64& b, const Vector& x, const Vector& t0, const Vector& t1) {
    const auto widen = [&](DataType type, Index offset, int first_slot) {
      for (int vector = 0; vector < vectors_; ++vector) {
        const RegExp at = b + offset + Index{vector} * code_.lanes() * size_of(type);
        load_as_stored(code_, x, type, {at, size_of(type), code_.lanes()}, t0, t1);
        code_.vmovups(slot(first_slot + vector), x);
      }
    };
    if (panel_.scale) widen(*panel_.scale, 0, 0);
    if (panel_.zero_point) widen(*panel_.zero_point, panel_.zero_points_offset(), vectors_);
    code_.advance(b, panel_.header_bytes());
  }

  // Only f8 uses the second scratch register.
  void load(const Vector& x, const Reg64& b, int step, int vector, const Vector& t0,
            const Vector& t1) {
    const Index column = Index{vector} * code_.lanes();
    if (bits_of(panel_.type) == 4) {
      load_nibbles(x, b + 4 * column, step, t0);
    } else {
      load_as_stored(code_, x, panel_.type, {b + step * panel_.columns + column, 1, code_.lanes()},
                     t0, t1);
    }
    if (panel_.zero_point) code_.vpsubd(x, x, slot(vectors_ + vector));
    if (!is_float(panel_.type)) code_.vcvtdq2ps(x, x);
    if (panel_.scale) code_.vmulps(x, x, slot(vector));
  }

 private:
  static constexpr int kSlotBytes = 64;

  void load_nibbles(const Vector& x, const RegExp& address, int step, const Vector& scratch) {
    const bool highest = step + 1 == QuantisedPanel::kSteps;
    code_.vmovups(x, code_.ptr[address]);
    if (panel_.type == DataType::u4) {  // More ports can mask than can shift.
      if (step > 0) code_.vpsrld(x, x, 4 * step);
      if (!highest) code_.bit_and(x, x, code_.bits(0xf));
    } else {
      if (!highest) code_.vpslld(x, x, 28 - 4 * step);
      widen_nibbles(code_, panel_.type, x, scratch);
    }
  }

  Xbyak::Address slot(int index) const { return code_.ptr[code_.rsp + Index{index} * kSlotBytes]; }

  Assembler& code_;
  const QuantisedPanel& panel_;
  const int vectors_;
};

}  // namespace assay::optimized
