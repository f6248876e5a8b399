#include "optimized/cpu/x86/assembler.h"

#include <algorithm>
#include <bit>

namespace assay::optimized {
namespace {

constexpr int kFirstResidentMask = 2, kMaskRegisters = 8;

}  // namespace

Assembler::Assembler(void* buffer, std::size_t bytes, Isa isa, int lanes)
    : CodeGenerator(bytes, buffer), isa_(isa), lanes_(lanes) {
  setDefaultJmpNEAR(true);
}

Scratch Assembler::scratch_from(int first) const {
  return {vector(first), vector(first + 1), vector(first + 2), vector(first + 3)};
}

Xmm Assembler::packed(const Vector& vector, Index size) const {
  const Index bytes = lanes_ * size;
  if (bytes == 64) return vector;
  return bytes == 32 ? Xbyak::Ymm(vector.getIdx()) : low_xmm(vector);
}

Xbyak::Address Assembler::real(double x) {
  return bits(std::bit_cast<std::uint32_t>(static_cast<float>(x)));
}

Xbyak::Opmask Assembler::mask(int begin, int end) {
  const std::uint32_t set = (1U << end) - (1U << begin);
  const auto place = std::find(resident_masks_.begin(), resident_masks_.end(), set);
  const int index = kFirstResidentMask + static_cast<int>(place - resident_masks_.begin());
  if (index == kMaskRegisters) {
    kmovw(k1, table({set}));
    return k1;
  }
  if (place == resident_masks_.end()) resident_masks_.push_back(set);
  return Xbyak::Opmask(index);
}

void Assembler::compare_floats(const Vector& x, const Vector& a, Source b, std::uint8_t predicate) {
  if (!wide()) return vcmpps(x, a, b, predicate);
  vcmpps(k1, a, b, predicate);
  vpmovm2d(x, k1);
}

void Assembler::equal_integers(const Vector& x, const Vector& a, Source b) {
  if (!wide()) return vpcmpeqd(x, a, b);
  vpcmpeqd(k1, a, b);
  vpmovm2d(x, k1);
}

void Assembler::greater_integers(const Vector& x, const Vector& a, Source b) {
  if (!wide()) return vpcmpgtd(x, a, b);
  vpcmpgtd(k1, a, b);
  vpmovm2d(x, k1);
}

void Assembler::select(const Vector& x, const Vector& a, Source b, const Vector& chooser) {
  if (!wide()) return vblendvps(x, a, b, chooser);
  vpmovd2m(k1, chooser);
  vblendmps(x | k1, a, b);
}

void Assembler::advance(const Reg64& pointer, Index bytes) {
  if (bytes == 0) return;
  if (bytes == static_cast<std::int32_t>(bytes)) return add(pointer, static_cast<int>(bytes));
  add(pointer, table({static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(bytes >> 32)}));
}

// Which masks the kernel needs is known only at its end, so that is where it goes to load them.
void Assembler::enter_kernel() {
  for (const Reg64& saved : callee_saved()) push(saved);
  if (!wide()) return;
  jmp(load_masks_);
  L(body_);
}

void Assembler::leave_kernel() {
  const auto saved = callee_saved();
  for (auto it = saved.rbegin(); it != saved.rend(); ++it) pop(*it);
  vzeroupper();
  ret();
  if (wide()) {
    L(load_masks_);
    int index = kFirstResidentMask;
    for (const std::uint32_t set : resident_masks_) kmovw(Xbyak::Opmask(index++), table({set}));
    jmp(body_);
  }
  instruction_bytes_ = getSize();
  for (auto& [words, label] : constants_) {
    align(std::min<std::size_t>(std::bit_ceil(4 * words.size()), 64));
    L(label);
    for (const std::uint32_t word : words) dd(word);
  }
}

}  // namespace assay::optimized
