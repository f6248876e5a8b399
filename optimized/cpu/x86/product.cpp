// The multiplying half of a tile kernel: the loops over segments and steps.
#include <map>
#include <optional>
#include <utility>

#include "optimized/cpu/x86/conversions.h"
#include "optimized/cpu/x86/cross_terms.h"
#include "optimized/cpu/x86/prefetcher.h"
#include "optimized/cpu/x86/quantised_reader.h"
#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {
namespace {

class ProductEmitter {
 public:
  ProductEmitter(Assembler& code, const Tile& tile, const ProductSpec& spec)
      : code_(code),
        tile_(tile),
        spec_(spec),
        instruction_(use_multiply(code, spec)),
        across_(spec.pattern == Pattern::along_depth ? tile.columns : tile.vectors()) {
    if (spec.quantised) quantised_.emplace(code, *spec.quantised, across_);
  }

  void emit() {
    Assembler& c = code_;
    for (int i = 0; i < tile_.rows * across_; ++i) c.zero(Xmm(i));

    Xbyak::Label next, done;
    c.mov(segment_, call_field(c, offsetof(TileCall, segments)));
    c.cmp(segment_, call_field(c, offsetof(TileCall, segments_end)));
    c.je(done);
    if (quantised_) quantised_->enter(a_);
    streams_.load();
    c.L(next);
    c.mov(a_, c.ptr[segment_ + offsetof(Segment, a)]);
    c.mov(b_, c.ptr[segment_ + offsetof(Segment, b)]);
    c.add(b_, cursor_field(c, offsetof(TileCursor, b)));
    emit_segment();
    c.add(segment_, sizeof(Segment));
    c.cmp(segment_, call_field(c, offsetof(TileCall, segments_end)));
    c.jne(next);
    streams_.save();
    if (quantised_) quantised_->leave();
    c.L(done);
    if (spec_.pattern == Pattern::along_depth) add_lanes();
    if (instruction_.lane == Lane::integers_as_f32)
      tile_.for_each_sum([&](const Vector& sum) { c.vcvtps2dq(sum, sum); });
  }

 private:
  Vector sum(int row, int column) const { return code_.vector(row * across_ + column); }
  Vector spare(int index) const { return code_.vector(tile_.rows * across_ + index); }

  // sum += a * b, in two halves, so that two products can start before either is added. The product
  // may overwrite an operand.
  void multiply(const Vector& sum, const Vector& product, const Vector& a,
                const Xbyak::Operand& b) {
    instruction_.emit(code_, instruction_.accumulates ? sum : product, a, b);
  }

  void accumulate(const Vector& sum, const Vector& product) {
    if (!instruction_.accumulates) code_.vpaddd(sum, sum, product);
  }

  void emit_segment() {
    if (spec_.a_row != 0) return emit_sliding_segment();
    if (spec_.fixed_steps > 0) {
      for (int step = 0; step < spec_.fixed_steps; ++step) {
        streams_.prefetch(step, spec_.fixed_steps);
        emit_step(step, 1);
      }
      return;
    }
    code_.mov(steps_, code_.ptr[segment_ + offsetof(Segment, steps)]);
    if (quantised_) return emit_blocks();
    const int width = steps_together(spec_, tile_.lanes);
    emit_loop(kUnroll, width);
    emit_loop(1, width);
    if (spec_.pattern == Pattern::along_depth) emit_loop(1, 1);
    if (spec_.variant == &kCrossTerms) subtract_cross_terms();
  }

  void emit_blocks() {
    Assembler& c = code_;
    Xbyak::Label next_block, next_steps;
    c.L(next_block);
    quantised_->begin_block(b_, spare(0), spare(1), spare(2));
    c.L(next_steps);
    for (int step = 0; step < QuantisedPanel::kSteps; ++step) {
      streams_.prefetch(step % kUnroll, kUnroll);
      emit_step(step, 1);
    }
    c.advance(a_, QuantisedPanel::kSteps * spec_.a_step);
    c.advance(b_, spec_.quantised->steps_bytes());
    c.sub(steps_, QuantisedPanel::kSteps);
    c.test(steps_, spec_.quantised->block - 1);
    c.jne(next_steps);
    c.cmp(steps_, 0);
    c.jg(next_block);
  }

  // Runs while at least `unroll` times `width` steps remain.
  void emit_loop(int unroll, int width) {
    Assembler& c = code_;
    const int steps = unroll * width;
    Xbyak::Label again, done;
    c.sub(steps_, steps);
    c.jl(done);
    if (unroll > 1) c.align(32);
    c.L(again);
    for (int i = 0; i < unroll; ++i) {
      if (unroll > 1) streams_.prefetch(i, unroll);
      emit_step(i * width, width);
    }
    c.advance(a_, steps * spec_.a_step);
    c.advance(b_, steps * spec_.b_step);
    c.sub(steps_, steps);
    c.jge(again);
    c.L(done);
    if (steps > 1) c.add(steps_, steps);
  }

  RegExp a_address(int step, int row) const { return row_pointer(row) + a_ + step * spec_.a_step; }

  void load_a(const Vector& target, int step, int width, int row) {
    const int stride = spec_.pattern == Pattern::along_depth ? 1 : 0;
    const DataType type = instruction_.lane == Lane::f32 ? spec_.a_type : DataType::s32;
    load_as_stored(code_, target, type, {a_address(step, row), size_of(type), width, stride},
                   target, target);
  }

  void load_b(const Vector& target, int step, int width, int index) {
    if (quantised_)
      return quantised_->load(target, b_, step, index, spare(std::min(across_, tile_.rows) + 1),
                              scratch_[3]);
    const bool along_depth = spec_.pattern == Pattern::along_depth;
    const bool narrow_pairs = instruction_.lane == Lane::s16_pairs && size_of(spec_.b_type) == 1;
    const DataType type = instruction_.keeps_narrow() ? DataType::s32 : spec_.b_type;
    const Index size = narrow_pairs ? 2 : size_of(type);
    const RegExp address =
        b_ + step * spec_.b_step + index * (along_depth ? spec_.b_column : tile_.lanes * size);
    const int count = along_depth ? width : spec_.b_padded ? tile_.lanes : tile_.lanes_in(index);
    if (narrow_pairs) {
      const auto widen = [&](const Xbyak::Operand& pairs) {
        spec_.b_type == DataType::s8 ? code_.vpmovsxbw(target, pairs)
                                     : code_.vpmovzxbw(target, pairs);
      };
      if (count == tile_.lanes) return widen(code_.ptr[address]);
      load_packed(code_, target, {address, size, count}, target);
      return widen(code_.packed(target, size));
    }
    load_as_stored(code_, target, type, {address, size, count}, target, target);
  }

  // An outer product. The shorter side stays in registers while the longer one streams past.
  void emit_step(int step, int width) {
    if (spec_.pattern == Pattern::by_group) return emit_grouped_step(step);
    if (spec_.variant == &kCrossTerms) return emit_crossed_steps(step);
    const bool holds_b = across_ <= tile_.rows;
    const int held = std::min(across_, tile_.rows), streamed = std::max(across_, tile_.rows);
    const auto load = [&](const Vector& target, bool is_b, int index) {
      is_b ? load_b(target, step, width, index) : load_a(target, step, width, index);
    };
    for (int h = 0; h < held; ++h) load(spare(h), holds_b, h);
    for (int s = 0; s < streamed; ++s) {
      load(spare(held), !holds_b, s);
      const auto target = [&](int h) { return holds_b ? sum(s, h) : sum(h, s); };
      const auto product = [&](int h) { return h + 1 == held ? spare(held) : scratch_[3]; };
      for (int h = 0, added = 0; h < held; ++h) {
        multiply(target(h), product(h), spare(holds_b ? held : h), spare(holds_b ? h : held));
        for (; h + 2 != held && added <= h; ++added) accumulate(target(added), product(added));
      }
    }
  }

  // The last vector's sums overwrite A.
  void emit_crossed_steps(int step) {
    Assembler& c = code_;
    const auto b = [&](int vector, int second) { return spare(2 * vector + second); };
    const auto left = [&](int vector) { return vector + 1 == across_ ? c.ymm12 : c.ymm14; };
    const auto right = [&](int vector) { return vector + 1 == across_ ? c.ymm13 : c.ymm15; };
    for (int i = 0; i < 2 * across_; ++i)
      load_b(b(i % across_, i / across_), step + i / across_, 1, i % across_);
    for (int row = 0; row < tile_.rows; ++row) {
      load_a(c.ymm12, step, 1, row);
      load_a(c.ymm13, step + 1, 1, row);
      for (int v = 0; v < across_; ++v) {
        c.vpaddw(left(v), c.ymm12, b(v, 1));
        c.vpaddw(right(v), c.ymm13, b(v, 0));
      }
      for (int v = 0; v < across_; ++v) c.vpmaddwd(left(v), left(v), right(v));
      for (int v = 0; v < across_; ++v) c.vpaddd(sum(row, v), sum(row, v), left(v));
    }
  }

  void subtract_cross_terms() {
    for (int v = 0; v < across_; ++v) load_b(spare(v), 0, 1, v);
    for (int row = 0; row < tile_.rows; ++row) {
      load_a(code_.ymm12, 0, 1, row);
      for (int v = 0; v < across_; ++v) {
        code_.vpaddd(code_.ymm13, code_.ymm12, spare(v));
        code_.vpsubd(sum(row, v), sum(row, v), code_.ymm13);
      }
    }
  }

  // Two vectors at a time: neighbouring loads from one cache line do not contend for its banks.
  void emit_grouped_step(int step) {
    for (int first = 0; first < across_; first += 2) {
      const int count = std::min(2, across_ - first);
      for (int i = 0; i < count; ++i) load_b(scratch_[i], step, 1, first + i);
      for (int row = 0; row < tile_.rows; ++row) {
        for (int i = 0; i < count; ++i) multiply_group(step, row, first + i, scratch_[i]);
      }
    }
  }

  void load_grouped(const Vector& target, const Elements& elements) {
    const auto load = instruction_.lane == Lane::integers_as_f32 ? load_as_float : load_as_stored;
    load(code_, target, spec_.a_type, elements, target, target);
  }

  void emit_sliding_segment() {
    std::multimap<Index, std::pair<int, int>> uses;  // By offset in A: the row, and the step.
    for (int row = 0; row < tile_.rows; ++row) {
      for (int step = 0; step < spec_.fixed_steps; ++step)
        uses.emplace(row * spec_.a_row + step * spec_.a_step, std::pair(row, step));
    }
    const Vector a = spare(spec_.fixed_steps);
    const Index size = size_of(spec_.a_type);
    for (int vector = 0; vector < across_; ++vector) {
      streams_.prefetch(vector, across_);
      for (int step = 0; step < spec_.fixed_steps; ++step) load_b(spare(step), step, 1, vector);
      for (auto use = uses.begin(); use != uses.end(); ++use) {
        if (use == uses.lower_bound(use->first)) {
          load_grouped(a, {a_address(0, 0) + use->first + Index{vector} * tile_.lanes * size, size,
                           tile_.lanes_in(vector)});
        }
        code_.vfmadd231ps(sum(use->second.first, vector), a, spare(use->second.second));
      }
    }
  }

  void multiply_group(int step, int row, int vector, const Vector& b) {
    Assembler& c = code_;
    const Vector& a = scratch_[2];
    const int lanes = tile_.lanes_in(vector);
    const RegExp address =
        a_address(step, row) + Index{vector} * tile_.lanes / spec_.group_width * spec_.a_group;
    const Elements elements{address, size_of(spec_.a_type), lanes, spec_.group_width == 1 ? 1 : 0};
    if (elements.fill(c) && elements.size == 4) {
      multiply(sum(row, vector), a, b, c.ptr[address]);
    } else {
      load_grouped(a, elements);
      for (int group = 1; spec_.group_width > 1 && group * spec_.group_width < lanes; ++group)
        load_later_group(a, address + group * spec_.a_group, group);
      multiply(sum(row, vector), a, a, b);
    }
    accumulate(sum(row, vector), a);
  }

  void load_later_group(const Vector& a, const RegExp& address, int group) {
    Assembler& c = code_;
    const auto first = static_cast<int>(group * spec_.group_width);
    if (c.wide()) return c.vbroadcastss(a | c.mask(first, tile_.lanes), c.ptr[address]);
    c.vbroadcastss(scratch_[3], c.ptr[address]);
    c.vblendps(a, a, scratch_[3], 0xf0);
  }

  // Turns a row's vector for each column into one vector of columns.
  void add_lanes() {
    Assembler& c = code_;
    const bool floats = instruction_.lane == Lane::f32;
    const Vector &odd = scratch_[0], &first = scratch_[1], &second = scratch_[2], &t = scratch_[3];
    const auto add = [&](const Vector& target, const Vector& x, const Vector& y) {
      floats ? c.vaddps(target, x, y) : c.vpaddd(target, x, y);
    };
    const auto add_neighbours = [&](const Vector& target, const Vector& x, const Vector& y) {
      if (!c.wide()) return floats ? c.vhaddps(target, x, y) : c.vphaddd(target, x, y);
      c.vshufps(odd, x, y, 0xdd);
      c.vshufps(target, x, y, 0x88);
      add(target, target, odd);
    };
    const auto add_quarters = [&](const Vector& target, const Vector& x, const Vector& y) {
      c.vshuff32x4(odd, x, y, 0xdd);
      c.vshuff32x4(target, x, y, 0x88);
      add(target, target, odd);
    };
    for (int row = 0; row < tile_.rows; ++row) {
      const auto column = [&](int index) { return sum(row, std::min(index, across_ - 1)); };
      const auto add_four = [&](const Vector& target, int from) {
        add_neighbours(target, column(from), column(from + 1));
        add_neighbours(t, column(from + 2), column(from + 3));
        add_neighbours(target, target, t);
      };
      add_four(first, 0);
      if (across_ > 4) add_four(second, 4);
      if (c.wide()) {
        add_quarters(first, first, across_ > 4 ? second : first);
        add_quarters(tile_.sum(row, 0), first, first);
        continue;
      }
      if (across_ > 4) {
        c.vperm2f128(t, first, second, 0x21);
        c.vblendps(first, first, second, 0xf0);
      } else {
        c.vextractf128(low_xmm(t), first, 1);
      }
      add(tile_.sum(row, 0), first, t);
    }
  }

  Assembler& code_;
  const Tile& tile_;
  const ProductSpec& spec_;
  const Multiply& instruction_;
  const Scratch scratch_ = code_.last_registers();
  const int across_;  // Accumulators in a row.
  const Reg64 a_ = code_.rsi, b_ = code_.rdx, steps_ = code_.rcx;
  const Reg64 segment_ = code_.rbx;
  TileStreams streams_{code_, spec_};
  std::optional<QuantisedReader> quantised_;
};

}  // namespace

void emit_product(Assembler& code, const Tile& tile, const ProductSpec& spec) {
  ProductEmitter(code, tile, spec).emit();
}

}  // namespace assay::optimized
