// Floats times 4-bit elements. Making an f32 of a nibble is most of the work, and takes under two
// and a half operations for a vector:
//   integers  With every exponent bit set, one mask picks both nibble i and the exponent of
//             2^(23 - 4 i). That gives the power plus the nibble, and a subtraction takes off the
//             power and the zero point.
//   f4_e2m1   Two table look-ups give the bytes of its bf16.
#include <bit>
#include <cmath>

#include "optimized/cpu/x86/nibble_frame.h"

namespace assay::optimized {
namespace {

constexpr int kPlaces = 4;  // The nibbles in half a lane.

float power_for(int place) { return std::ldexp(1.0F, 23 - 4 * place); }

class FloatEmitter : NibbleFrame {
 public:
  using NibbleFrame::NibbleFrame;

  void emit() {
    Assembler& c = code_;
    c.enter_kernel();
    by_table_ ? load_tables() : load_masks();
    emit_kernel([&] {
      for (int vector = 0; vector < vectors_; ++vector) emit_block(vector);
      c.advance(a_, 4 * panel_.block);
      c.advance(b_, panel_.block_bytes());
    });
    c.leave_kernel();
  }

 private:
  Vector sum(int row, int chain) const { return code_.vector(row * chains_ + chain % chains_); }
  Vector mask(int place) const { return code_.vector(4 + place); }
  Vector subtrahend(int place) const { return code_.vector(8 + place); }
  Vector table(int byte) const { return code_.vector(8 + byte); }

  Xbyak::Address term(int row, int load, int step) const {
    return code_
        .ptr[terms_ + row * spec_.a_pitch + Index{4} * (load * QuantisedPanel::kSteps + step)];
  }

  void load_masks() {
    for (int place = 0; place < kPlaces; ++place) {
      code_.vmovups(mask(place),
                    code_.bits(std::bit_cast<std::uint32_t>(power_for(place)) | 0xfU << 4 * place));
      code_.vmovups(subtrahend(place), code_.real(double{power_for(place)} + spec_.offset()));
    }
  }

  void load_tables() {
    for (const int byte : {0, 1}) {
      std::vector<std::uint32_t> words(code_.lanes());
      for (std::uint32_t i = 0; i < 4 * words.size(); ++i)
        words[i / 4] |= (encode(DataType::bf16, decode(panel_.type, i % 16)) >> 8 * byte & 0xff)
                        << i % 4 * 8;
      code_.vmovups(table(byte), code_.table(words));
    }
  }

  // One vector of columns goes through the whole block, so that its zero points stay in registers.
  void emit_block(int vector) {
    Assembler& c = code_;
    if (panel_.zero_point) {
      load_zero_points(x_, vector);
      c.vcvtdq2ps(x_, x_);
      for (int place = 0; place < kPlaces; ++place)
        c.vaddps(subtrahend(place), x_, c.real(power_for(place)));
    }
    for (int i = 0; i < spec_.rows * chains_; ++i) c.zero(c.vector(i));
    c.mov(terms_, a_);
    c.lea(steps_, c.ptr[b_ + panel_.header_bytes()]);
    for_each_chunk([&] {
      for (int load = 0; load < loads_; ++load) {
        prefetch(Index{load} * vectors_ + vector, Index{loads_} * vectors_);
        load_nibbles(nibbles_, steps_, load, vector);
        for (const int half : {0, 1})
          by_table_ ? multiply_by_table(load, half) : multiply_by_masks(load, half);
      }
      c.advance(terms_, 4 * spec_.chunk_steps());
      c.advance(steps_, loads_ * panel_.steps_bytes());
    });
    if (panel_.scale) load_scales(nibbles_, vector, x_, y_);
    for (int row = 0; row < spec_.rows; ++row) scale_and_add(row, vector);
  }

  // `half` is of each lane.
  void multiply_by_masks(int load, int half) {
    Assembler& c = code_;
    if (half == 1) c.vpsrld(nibbles_, nibbles_, 16);
    c.bit_or(y_, nibbles_, c.bits(0x7f800000));
    for (int place = 0; place < kPlaces; ++place) {
      c.bit_and(x_, y_, mask(place));
      c.vsubps(x_, x_, subtrahend(place));
      for (int row = 0; row < spec_.rows; ++row) {
        c.vbroadcastss(factor_, term(row, load, panel_.order[half * kPlaces + place]));
        c.vfmadd231ps(sum(row, place), x_, factor_);
      }
    }
  }

  // `half` is of each byte. Unpacking gives each column two lanes, in one of two vectors.
  void multiply_by_table(int load, int half) {
    Assembler& c = code_;
    const Vector pairs[] = {c.vector(10), c.vector(11)}, values[] = {x_, y_};
    if (half == 1) c.vpsrld(nibbles_, nibbles_, 4);
    c.bit_and(y_, nibbles_, c.bits(0x0f0f0f0f));
    c.vpshufb(x_, table(0), y_);
    c.vpshufb(y_, table(1), y_);
    c.vpunpcklbw(pairs[0], x_, y_);
    c.vpunpckhbw(pairs[1], x_, y_);
    for (const int upper : {0, 1}) {
      for (const int i : {0, 1})
        upper == 1 ? c.bit_and(values[i], pairs[i], c.bits(0xffff0000))
                   : c.vpslld(values[i], pairs[i], 16);
      for (int row = 0; row < spec_.rows; ++row) {
        c.vbroadcastsd(factor_, term(row, load, panel_.order[2 * upper + half]));
        for (const int i : {0, 1}) c.vfmadd231ps(sum(row, 2 * upper + i), values[i], factor_);
      }
    }
  }

  void scale_and_add(int row, int vector) {
    Assembler& c = code_;
    const Vector part = sum(row, 0);
    for (int kept = chains_ / 2; kept > (by_table_ ? 1 : 0); kept /= 2) {
      for (int i = 0; i < kept; ++i) c.vaddps(sum(row, i), sum(row, i), sum(row, kept + i));
    }
    if (by_table_) {
      c.vshufps(x_, part, sum(row, 1), 0xdd);
      c.vshufps(part, part, sum(row, 1), 0x88);
      c.vaddps(part, part, x_);
    }
    panel_.scale ? c.vfmadd213ps(part, nibbles_, total(row, vector))
                 : c.vaddps(part, part, total(row, vector));
    c.vmovups(total(row, vector), part);
  }

  const bool by_table_ = is_float(panel_.type);
  const int chains_ =
      std::max(4 / spec_.rows, by_table_ ? 2 : 1);  // Sums in a row, for the latency.
  const Vector nibbles_ = code_.vector(12), x_ = code_.vector(13), y_ = code_.vector(14),
               factor_ = code_.vector(15);
  const Reg64 terms_ = code_.r12, steps_ = code_.r13;
};

}  // namespace

void emit_floats_by_nibbles(Assembler& code, const NibbleSpec& spec) {
  FloatEmitter(code, spec).emit();
}

}  // namespace assay::optimized
