// Xbyak's generator at one vector width, with the constants, masks and calling convention that
// every kernel needs, and one name for each operation that AVX2 and AVX-512 spell differently.
#pragma once

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "optimized/cpu/target/target.h"

namespace assay::optimized {

using Xbyak::Reg64;
using Xbyak::RegExp;
using Xbyak::Xmm;
using Vector = Xbyak::Ymm;  // Or a Zmm: the register knows its own width.

inline Xmm low_xmm(const Xmm& vector) { return Xmm(vector.getIdx()); }

// Registers that an emitter may overwrite. The epilogue needs them all.
inline constexpr int kScratchRegisters = 4;
using Scratch = std::array<Vector, kScratchRegisters>;

inline constexpr std::uint32_t kSignBit = 0x80000000;

// The quiet predicates of vcmpps, and the modes of vroundps.
enum : std::uint8_t {
  kEqual = 0,
  kUnordered = 3,
  kUnequal = 4,
  kLess = 0x11,
  kAtMost = 0x12,
  kLessOrUnordered = 0x19,
  kAtLeast = 0x1d,
  kGreater = 0x1e
};
enum : std::uint8_t { kToNearest = 8, kDown = 9 };

class Assembler : public Xbyak::CodeGenerator {
 public:
  using Source = const Xbyak::Operand&;

  Assembler(void* buffer, std::size_t bytes, Isa isa, int lanes);

  Isa isa() const { return isa_; }
  bool has(Feature feature) const { return optimized::has(isa_, feature); }
  int lanes() const { return lanes_; }
  bool wide() const { return lanes_ == kMostLanes; }

  Vector vector(int index) const { return wide() ? Xbyak::Zmm(index) : Xbyak::Ymm(index); }
  Scratch scratch_from(int first) const;
  Scratch last_registers() const { return scratch_from(accumulators(isa_)); }

  // The low part of a vector that holds an element of `size` bytes for each lane.
  Xmm packed(const Vector& vector, Index size) const;

  // Constants in memory.
  Xbyak::Address table(const std::vector<std::uint32_t>& words) {
    return ptr[rip + constants_[words]];
  }
  Xbyak::Address bits(std::uint32_t x) { return table(std::vector(lanes_, x)); }
  Xbyak::Address real(double x);

  // A mask of the lanes from `begin` to before `end`. It may last only until the next is asked for.
  Xbyak::Opmask mask(int begin, int end);

  void zero(const Xmm& x) { vxorps(low_xmm(x), low_xmm(x), low_xmm(x)); }
  void bit_and(const Vector& x, const Vector& a, Source b) {
    wide() ? vpandd(x, a, b) : vpand(x, a, b);
  }
  void bit_or(const Vector& x, const Vector& a, Source b) {
    wide() ? vpord(x, a, b) : vpor(x, a, b);
  }
  void bit_xor(const Vector& x, const Vector& a, Source b) {
    wide() ? vpxord(x, a, b) : vpxor(x, a, b);
  }
  void round(const Vector& x, std::uint8_t mode) {
    wide() ? vrndscaleps(x, x, mode) : vroundps(x, x, mode);
  }

  // Each sets a lane to all ones where the comparison holds, and otherwise to zero.
  void compare_floats(const Vector& x, const Vector& a, Source b, std::uint8_t predicate);
  void equal_integers(const Vector& x, const Vector& a, Source b);
  void greater_integers(const Vector& x, const Vector& a, Source b);

  // x = the top bit of `chooser` ? b : a
  void select(const Vector& x, const Vector& a, Source b, const Vector& chooser);

  // Adds any 64-bit number.
  void advance(const Reg64& pointer, Index bytes);

  void enter_kernel();
  void leave_kernel();

  std::span<const std::byte> instructions() const {
    return {getCode<const std::byte*>(), instruction_bytes_};
  }

  bool flushes_subnormals = false;  // Set with each instruction that does.

 private:
  std::array<Reg64, 6> callee_saved() const { return {rbx, rbp, r12, r13, r14, r15}; }

  const Isa isa_;
  const int lanes_;
  std::map<std::vector<std::uint32_t>, Xbyak::Label> constants_;
  std::vector<std::uint32_t> resident_masks_;  // In k2 upwards, for the whole kernel.
  Xbyak::Label load_masks_, body_;
  std::size_t instruction_bytes_ = 0;
};

void emit_tile_kernel(Assembler& code, const TileSpec& spec);
void emit_copy_kernel(Assembler& code, const CopySpec& spec);
void emit_dequantise_kernel(Assembler& code, const DequantiseSpec& spec);

}  // namespace assay::optimized
