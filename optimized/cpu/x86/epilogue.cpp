// The second half of a tile kernel: the epilogue's steps on the accumulators, then the store.
#include <vector>

#include "optimized/cpu/x86/conversions.h"
#include "optimized/cpu/x86/post_ops.h"
#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

Index member(const Offsets& offsets, Addressing addressing) {
  const Index members[] = {0, offsets.channel, offsets.full, offsets.out, 0};
  return members[static_cast<int>(addressing)];
}

class EpilogueEmitter {
 public:
  EpilogueEmitter(Assembler& code, const Tile& tile, const EpilogueSpec& spec)
      : code_(code), tile_(tile), spec_(spec), epilogue_(spec.epilogue) {}

  void emit() {
    Assembler& c = code_;
    c.mov(rows_, cursor_field(c, offsetof(TileCursor, rows)));

    if (const auto& bias = epilogue_.integer_bias) {
      for_each_value(
          {*bias},
          [&](int vector) { load_packed(c, scratch_[0], elements(*bias, 0, vector), scratch_[1]); },
          [&](const Vector& sum) { c.vpaddd(sum, sum, scratch_[0]); });
    }
    if (epilogue_.integer_sum && !epilogue_.keeps_integer()) {
      tile_.for_each_sum([&](const Vector& sum) { c.vcvtdq2ps(sum, sum); });
    }
    for (const Step& step : epilogue_.steps) emit_step(step);
    locate(epilogue_.out, 0);
    for (int row = 0; row < tile_.rows; ++row) store_row(row);
  }

 private:
  // A step has at most three operands, and at most one of them differs by row.
  Reg64 pointer(std::size_t slot) const {
    return std::array{code_.rdx, code_.rbx, code_.rbp}[slot];
  }

  // Points a register at the operand's element for the first column of a row whose offset is 0.
  void locate(const Operand& operand, std::size_t slot) {
    Assembler& c = code_;
    constexpr Offsets kInCursor{0, 0, offsetof(TileCursor, out), offsetof(TileCursor, full),
                                offsetof(TileCursor, channel)};
    if (operand.addressing == Addressing::gathered) {
      c.mov(pointer(slot), call_field(c, offsetof(TileCall, gathered)));
      return c.advance(pointer(slot), static_cast<Index>(operand.tensor) * kGatheredPitch);
    }
    c.mov(c.rax, call_field(c, offsetof(TileCall, tensors)));
    c.mov(pointer(slot), c.ptr[c.rax + operand.tensor * sizeof(void*)]);
    if (operand.addressing == Addressing::scalar) return;
    c.mov(c.rax, cursor_field(c, member(kInCursor, operand.addressing)));
    c.lea(pointer(slot), c.ptr[pointer(slot) + c.rax * static_cast<int>(size_of(operand.type))]);
  }

  Index lane_stride(const Operand& operand) const {
    return operand.addressing == Addressing::gathered
               ? 1
               : member(spec_.lane_stride, operand.addressing);
  }

  bool differs_by_row(const Operand& operand) const {
    return member(spec_.differs_by_row, operand.addressing) != 0;
  }

  void select_row(const Operand& operand, int row) {
    constexpr Offsets kInRow{0, 0, offsetof(Row, out), offsetof(Row, full), offsetof(Row, channel)};
    if (differs_by_row(operand))
      code_.mov(row_offset_, row_field(code_, rows_, row, member(kInRow, operand.addressing)));
  }

  Elements elements(const Operand& operand, std::size_t slot, int vector) {
    const Index size = size_of(operand.type), stride = lane_stride(operand);
    const Index skipped = Index{vector} * tile_.lanes * stride * size;
    RegExp first = pointer(slot);
    if (differs_by_row(operand)) first = first + row_offset_ * static_cast<int>(size);
    if (skipped < kMaxKernelStride) return {first + skipped, size, tile_.lanes_in(vector), stride};
    code_.lea(code_.rax, code_.ptr[first]);
    code_.advance(code_.rax, skipped);
    return {code_.rax, size, tile_.lanes_in(vector), stride};
  }

  // Evaluates a value of the operands once for all the sums that share it, and applies it to each.
  template <class Evaluate, class Apply>
  void for_each_value(const std::vector<Operand>& operands, Evaluate evaluate, Apply apply) {
    bool by_row = false, by_lane = false;
    for (std::size_t slot = 0; slot < operands.size(); ++slot) {
      by_row |= differs_by_row(operands[slot]);
      by_lane |= lane_stride(operands[slot]) != 0;
      locate(operands[slot], slot);
    }
    const int rows = by_row ? 1 : tile_.rows, vectors = by_lane ? 1 : tile_.vectors();
    for (int row = 0; row < tile_.rows; row += rows) {
      for (const Operand& operand : operands) select_row(operand, row);
      for (int vector = 0; vector < tile_.vectors(); vector += vectors) {
        evaluate(vector);
        for (int i = 0; i < rows * vectors; ++i)
          apply(tile_.sum(row + i / vectors, vector + i % vectors));
      }
    }
  }

  void emit_step(const Step& step) {
    Assembler& c = code_;
    if (is_activation(step.post_op.kind)) {
      return tile_.for_each_sum(
          [&](const Vector& sum) { emit_unary(c, step.post_op, sum, scratch_); });
    }
    std::vector<Operand> operands = step.operands;
    if (step.divisor) operands.push_back(*step.divisor);
    const Vector &second = scratch_[0], &next = scratch_[1];
    const bool starts_with_factor = step.factor != 1 || step.operands.empty();
    const auto evaluate = [&](int vector) {
      if (starts_with_factor) c.vmovups(second, c.real(step.factor));
      for (std::size_t slot = 0; slot < operands.size(); ++slot) {
        const bool first = slot == 0 && !starts_with_factor;
        load_as_float(c, first ? second : next, operands[slot].type,
                      elements(operands[slot], slot, vector), scratch_[2], scratch_[3]);
        if (first) continue;
        slot < step.operands.size() ? c.vmulps(second, second, next)
                                    : c.vdivps(second, second, next);
      }
    };
    for_each_value(operands, evaluate, [&](const Vector& sum) {
      emit_binary(c, step.post_op, sum, scratch_);
      if (step.round_after) c.round(sum, kToNearest);
    });
  }

  void store_row(int row) {
    Assembler& c = code_;
    const DataType type = epilogue_.out.type;
    const bool dense_bytes = !is_float(type) && size_of(type) == 1 && spec_.lane_stride.out == 1;
    select_row(epilogue_.out, row);
    for (int vector = 0; vector < tile_.vectors(); ++vector) {
      const Vector sum = tile_.sum(row, vector);
      const Elements to = elements(epilogue_.out, 0, vector);
      if (epilogue_.keeps_integer()) {
        store_packed(c, to, sum);
      } else if (dense_bytes && !c.wide() && tile_.lanes_in(vector + 1) == tile_.lanes) {
        store_sixteen_bytes(c, type, to.address, sum, tile_.sum(row, ++vector));
      } else {
        if (epilogue_.rounding == Rounding::stochastic && is_float(type) && size_of(type) < 4) {
          const auto first = static_cast<std::uint32_t>(vector * tile_.lanes);
          c.mov(c.rbx, cursor_field(c, offsetof(TileCursor, out)));
          c.add(c.rbx, row_field(c, rows_, row, offsetof(Row, out)));
          c.vmovd(low_xmm(scratch_[0]), c.ebx);
          c.vpbroadcastd(scratch_[0], low_xmm(scratch_[0]));
          c.vpaddd(scratch_[0], scratch_[0], c.table(lane_places(first)));
          round_stochastically(c, type, sum, scratch_[0], scratch_[1]);
        }
        store_float(c, type, to, sum, scratch_);
      }
    }
  }

  std::vector<std::uint32_t> lane_places(std::uint32_t first) const {
    std::vector<std::uint32_t> places(tile_.lanes);
    for (std::uint32_t i = 0; i < places.size(); ++i)
      places[i] = (first + i) * spec_.lane_stride.out;
    return places;
  }

  Assembler& code_;
  const Tile& tile_;
  const EpilogueSpec& spec_;
  const Epilogue& epilogue_;
  const Scratch scratch_ = code_.last_registers();
  const Reg64 rows_ = code_.rsi, row_offset_ = code_.rcx;
};

}  // namespace

void emit_epilogue(Assembler& code, const Tile& tile, const EpilogueSpec& spec) {
  EpilogueEmitter(code, tile, spec).emit();
}

}  // namespace assay::optimized
