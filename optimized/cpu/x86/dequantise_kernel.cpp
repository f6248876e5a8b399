// The kernel that turns stored elements of a factor into the terms of its products.
#include <cstddef>

#include "optimized/cpu/x86/conversions.h"
#include "optimized/cpu/x86/post_ops.h"

namespace assay::optimized {
namespace {

class DequantiseEmitter {
 public:
  DequantiseEmitter(Assembler& code, const DequantiseSpec& spec) : code_(code), spec_(spec) {}

  void emit() {
    Assembler& c = code_;
    Xbyak::Label next_line, next_vector;
    c.enter_kernel();
    c.mov(source_.line, field(offsetof(DequantiseCall, source)));
    c.mov(target_.line, field(offsetof(DequantiseCall, target)));
    c.mov(zero_points_.line, field(offsetof(DequantiseCall, zero_points)));
    c.mov(scales_.line, field(offsetof(DequantiseCall, scales)));
    c.mov(lines_, field(offsetof(DequantiseCall, lines)));
    load_sides(false, false);

    c.L(next_line);
    c.mov(source_.vector, source_.line);
    c.mov(target_.vector, target_.line);
    c.mov(vectors_, field(offsetof(DequantiseCall, vectors)));
    for_each_side([&](const Side& side, const Pointers& at, const Vector&) {
      if (side.by_lane) c.mov(at.vector, at.line);
    });
    load_sides(false, true);

    c.L(next_vector);
    load_sides(true, false);
    load_sides(true, true);
    emit_vector();
    c.dec(vectors_);
    c.jg(next_vector);

    c.add(source_.line, field(offsetof(DequantiseCall, source_pitch)));
    c.add(target_.line, field(offsetof(DequantiseCall, target_pitch)));
    for_each_side([&](const Side& side, const Pointers& at, const Vector&) {
      if (side.by_line) c.advance(at.line, side.by_lane ? kGatheredPitch : size_of(side.type));
    });
    c.dec(lines_);
    c.jg(next_line);
    c.leave_kernel();
  }

 private:
  using Side = DequantiseSpec::Side;

  struct Pointers {
    Reg64 line, vector;
  };

  Xbyak::Address field(std::size_t offset) const { return code_.qword[code_.rdi + offset]; }

  // Calls visit(side, its pointers, the register for its values).
  template <class Visit>
  void for_each_side(Visit visit) {
    if (spec_.zero_point) visit(*spec_.zero_point, zero_points_, zero_point_);
    if (spec_.scale) visit(*spec_.scale, scales_, scale_);
  }

  // One element for every lane, or a vector of them, which the pointer then passes.
  void load(const Vector& target, DataType type, const Reg64& pointer, bool by_lane) {
    load_as_stored(code_, target, type, {pointer, size_of(type), code_.lanes(), by_lane ? 1 : 0},
                   scratch_[0], scratch_[1]);
    if (by_lane) code_.advance(pointer, code_.lanes() * bits_of(type) / 8);
  }

  // Those that change just this often.
  void load_sides(bool by_lane, bool by_line) {
    for_each_side([&](const Side& side, const Pointers& at, const Vector& values) {
      if (side.by_lane != by_lane || side.by_line != by_line) return;
      load(values, side.type, by_lane ? at.vector : at.line, by_lane);
    });
  }

  void emit_vector() {
    Assembler& c = code_;
    load(x_, spec_.from, source_.vector, true);
    if (spec_.zero_point) c.vpsubd(x_, x_, zero_point_);
    if (spec_.to_float && !is_float(spec_.from)) c.vcvtdq2ps(x_, x_);
    for (const PostOp& pre_op : spec_.pre_ops) emit_unary(c, pre_op, x_, scratch_);
    if (spec_.scale) c.vmulps(x_, x_, scale_);
    c.vmovups(c.ptr[target_.vector], x_);
    c.advance(target_.vector, Index{4} * c.lanes());
  }

  Assembler& code_;
  const DequantiseSpec& spec_;
  const Scratch scratch_ = code_.scratch_from(0);
  const Vector x_ = code_.vector(4), zero_point_ = code_.vector(5), scale_ = code_.vector(6);
  const Pointers source_{code_.r8, code_.r9}, target_{code_.r10, code_.r11};
  const Pointers zero_points_{code_.r12, code_.r13}, scales_{code_.r14, code_.r15};
  const Reg64 lines_ = code_.rdx, vectors_ = code_.rcx;
};

}  // namespace

void emit_dequantise_kernel(Assembler& code, const DequantiseSpec& spec) {
  DequantiseEmitter(code, spec).emit();
}

}  // namespace assay::optimized
