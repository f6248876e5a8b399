// The one kernel behind all packing: it converts, takes off zero points, interleaves and
// transposes.
#include <algorithm>

#include "optimized/cpu/x86/conversions.h"

namespace assay::optimized {
namespace {

using Xbyak::Ymm;

constexpr int kSquare = kFewestLanes;

// Leaves the transpose of ymm0 to ymm7 in ymm8 to ymm15.
void transpose(Assembler& code) {
  for (int i = 0; i < kSquare; i += 2) {
    code.vunpcklps(Ymm(8 + i), Ymm(i), Ymm(i + 1));
    code.vunpckhps(Ymm(9 + i), Ymm(i), Ymm(i + 1));
  }
  for (int i = 0; i < kSquare; ++i) {
    const int first = 8 + i / 4 * 4 + i % 4 / 2;
    code.vshufps(Ymm(i), Ymm(first), Ymm(first + 2), i % 2 == 0 ? 0x44 : 0xee);
  }
  for (int i = 0; i < kSquare; ++i) {
    code.vperm2f128(Ymm(8 + i), Ymm(i % 4), Ymm(4 + i % 4), i < 4 ? 0x20 : 0x31);
  }
}

class CopyEmitter {
 public:
  CopyEmitter(Assembler& code, const CopySpec& spec)
      : code_(code),
        spec_(spec),
        size_(size_of(spec.from)),
        zero_(spec.zero_point.value_or(CopySpec::Strides{})) {}

  void emit() {
    code_.enter_kernel();
    if (spec_.transposes()) emit_lines(kSquare);
    for (int count = spec_.together; count > 0; --count) emit_lines(count);
    code_.leave_kernel();
  }

 private:
  // Copies `count` lines at a time while that many remain.
  void emit_lines(int count) {
    Assembler& c = code_;
    Xbyak::Label next_lines, next_chunk, done;
    c.L(next_lines);
    c.cmp(lines_, count);
    c.jl(done);
    c.mov(source_, c.rdi);
    c.mov(target_, c.rsi);
    c.mov(zero_points_, c.r8);
    c.mov(chunks_, c.rcx);
    c.L(next_chunk);
    emit_chunk(count);
    c.advance(source_, spec_.source.chunk * size_);
    c.advance(target_, spec_.to_chunk);
    c.advance(zero_points_, zero_.chunk * 4);
    c.dec(chunks_);
    c.jg(next_chunk);
    c.advance(c.rdi, count * spec_.source.line * size_);
    c.advance(c.rsi, ceil_div(count, spec_.together) * spec_.to_line);
    c.advance(c.r8, count * zero_.line * 4);
    c.sub(lines_, count);
    c.jmp(next_lines);
    c.L(done);
  }

  void emit_chunk(int lines) {
    for (int lane = 0; lane < spec_.lanes;) {
      if (const int copied = lines == 1 ? copy_without_lanes(lane) : 0) {
        lane += copied;
        continue;
      }
      lines == kSquare ? load_transposed(lane) : load_lines(lane, lines);
      for (int line = 0; line < lines; ++line) convert(line, lane);
      for (int line = 0; line < lines; line += spec_.together) {
        if (spec_.together > 1) interleave(line, std::min(spec_.together, lines - line));
        store(line, lane);
      }
      lane += code_.lanes();
    }
  }

  RegExp address(const Reg64& base, Index bytes) {
    if (bytes < kMaxKernelStride) return base + bytes;
    code_.mov(code_.rax, base);
    code_.advance(code_.rax, bytes);
    return code_.rax;
  }

  RegExp source_at(int line, int lane) {
    return address(source_, (line * spec_.source.line + lane * spec_.source.lane) * size_);
  }

  int lanes_from(int lane) const { return std::min(code_.lanes(), spec_.lanes - lane); }
  Vector value(int line) const { return code_.vector(kSquare + line); }

  // A float that keeps its type is only bits.
  bool converts_floats() const {
    return spec_.to != spec_.from && (is_float(spec_.from) || is_float(spec_.to));
  }

  void load(const Vector& target, const Elements& from, const Vector& t0, const Vector& t1) {
    if (is_float(spec_.from) && !converts_floats())
      return load_widened(code_, target, from, Extend::with_zeros, t0);
    load_as_stored(code_, target, spec_.from, from, t0, t1);
  }

  void load_lines(int lane, int lines) {
    for (int line = 0; line < lines; ++line) {
      load(value(line), {source_at(line, lane), size_, lanes_from(lane), spec_.source.lane},
           scratch_[0], scratch_[1]);
    }
  }

  void load_transposed(int lane) {
    for (int i = 0; i < kSquare; ++i) {
      i < lanes_from(lane)
          ? load(Ymm(i), {source_at(0, lane + i), size_, kSquare}, value(0), value(1))
          : code_.zero(Ymm(i));
    }
    transpose(code_);
  }

  void convert(int line, int lane) {
    const Vector x = value(line);
    if (spec_.zero_point) {
      const RegExp at = address(zero_points_, (line * zero_.line + lane * zero_.lane) * 4);
      load_packed(code_, scratch_[0], {at, 4, lanes_from(lane), zero_.lane}, scratch_[1]);
      code_.vpsubd(x, x, scratch_[0]);
    }
    if (spec_.flips_sign) code_.bit_xor(x, x, code_.bits(0x80));
    if (!converts_floats()) return;
    if (!is_float(spec_.from)) code_.vcvtdq2ps(x, x);
    if (spec_.together > 1) narrow_in_lanes(code_, spec_.to, x, scratch_);
  }

  void interleave(int first, int lines) {
    const int bits = static_cast<int>(spec_.to_bytes) * 8;
    for (int i = 0; i < lines; ++i) {
      const Vector x = value(first + i);
      const bool may_be_negative = !is_float(spec_.from) && i + 1 < spec_.together;
      if (may_be_negative) code_.bit_and(x, x, code_.bits((1U << bits) - 1));
      if (i == 0) continue;
      code_.vpslld(x, x, i * bits);
      code_.bit_or(value(first), value(first), x);
    }
  }

  void store(int line, int lane) {
    const Index size = spec_.to_bytes * spec_.together;
    const Elements to{address(target_, line / spec_.together * spec_.to_line + lane * size), size,
                      std::min(code_.lanes(), spec_.stored_lanes - lane)};
    converts_floats() && spec_.together == 1
        ? store_float(code_, spec_.to, to, value(line), scratch_)
        : store_truncated(code_, to, value(line), scratch_[0]);
  }

  // Narrow elements that stay so, or bytes on their way to 16 bits, need not pass through 32-bit
  // lanes. Returns how many it copied.
  int copy_without_lanes(int lane) {
    Assembler& c = code_;
    if (spec_.source.lane != 1 || spec_.together > 1 || spec_.flips_sign || spec_.to_bytes == 4 ||
        size_ == 4)
      return 0;
    const RegExp to = target_ + lane * spec_.to_bytes;
    const int words =
        std::min(c.lanes(), static_cast<int>((spec_.lanes - lane) * spec_.to_bytes / 4));
    if (spec_.from == spec_.to && !spec_.zero_point && words > 0) {
      load_packed(c, value(0), {source_at(0, lane), 4, words}, value(0));
      store_packed(c, {to, 4, words}, value(0));
      return words * 4 / static_cast<int>(size_);
    }
    if (is_float(spec_.from) || spec_.to_bytes != 2 || zero_.lane != 0 || words < c.lanes())
      return 0;
    const auto from = c.ptr[source_at(0, lane)];
    spec_.from == DataType::u8 ? c.vpmovzxbw(value(0), from) : c.vpmovsxbw(value(0), from);
    if (spec_.zero_point) {
      c.vpbroadcastw(scratch_[0], c.ptr[zero_points_]);
      c.vpsubw(value(0), value(0), scratch_[0]);
    }
    c.vmovups(c.ptr[to], value(0));
    return 2 * words;
  }

  Assembler& code_;
  const CopySpec& spec_;
  const Index size_;
  const CopySpec::Strides zero_;
  const Scratch scratch_ = code_.scratch_from(0);
  // The arguments stay in rdi, rsi, rdx, rcx and r8, and move from line to line.
  const Reg64 lines_ = code_.rdx, source_ = code_.r9, target_ = code_.r10;
  const Reg64 zero_points_ = code_.r11, chunks_ = code_.rbx;
};

}  // namespace

void emit_copy_kernel(Assembler& code, const CopySpec& spec) { CopyEmitter(code, spec).emit(); }

}  // namespace assay::optimized
