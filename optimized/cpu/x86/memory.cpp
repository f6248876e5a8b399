#include "optimized/cpu/x86/memory.h"

namespace assay::optimized {
namespace {

constexpr int kXmmBytes = 16;

// Each moves `size` bytes between memory and byte `at` of a register.
void insert(Assembler& code, const Xmm& target, const RegExp& address, Index size, Index at) {
  const auto slot = static_cast<std::uint8_t>(at / size);
  if (size == 4) code.vpinsrd(target, target, code.ptr[address], slot);
  if (size == 2) code.vpinsrw(target, target, code.ptr[address], slot);
  if (size == 1) code.vpinsrb(target, target, code.ptr[address], slot);
}

void extract(Assembler& code, const RegExp& address, const Xmm& source, Index size, Index at) {
  const auto slot = static_cast<std::uint8_t>(at / size);
  if (size == 4 && at == 0) return code.vmovd(code.ptr[address], source);
  if (size == 4) code.vpextrd(code.ptr[address], source, slot);
  if (size == 2) code.vpextrw(code.ptr[address], source, slot);
  if (size == 1) code.vpextrb(code.ptr[address], source, slot);
}

void load_xmm(Assembler& code, const Xmm& target, const RegExp& address, Index bytes) {
  if (bytes == kXmmBytes) return code.vmovups(target, code.ptr[address]);
  Index done = bytes >= 8 ? 8 : bytes >= 4 ? 4 : 0;
  if (done == 8) code.vmovq(target, code.ptr[address]);
  if (done == 4) code.vmovd(target, code.ptr[address]);
  if (done == 0) code.zero(target);
  for (const Index size : {4, 2, 1}) {
    if (bytes - done < size) continue;
    insert(code, target, address + done, size, done);
    done += size;
  }
}

void store_xmm(Assembler& code, const RegExp& address, const Xmm& source, Index bytes) {
  if (bytes == kXmmBytes) return code.vmovups(code.ptr[address], source);
  Index done = bytes >= 8 ? 8 : 0;
  if (done == 8) code.vmovq(code.ptr[address], source);
  for (const Index size : {4, 2, 1}) {
    if (bytes - done < size) continue;
    extract(code, address + done, source, size, done);
    done += size;
  }
}

// Calls move(address, byte in the register) for each element of a strided run.
template <class Move>
void walk(Assembler& code, const Elements& elements, Move move) {
  const Index pitch = elements.stride * elements.size;
  const bool near = pitch < kMaxKernelStride;
  if (!near) code.lea(code.rax, code.ptr[elements.address]);
  for (int i = 0; i < elements.count; ++i) {
    move(near ? elements.address + i * pitch : RegExp(code.rax), i * elements.size);
    if (!near) code.advance(code.rax, pitch);
  }
}

void gather(Assembler& code, const Vector& target, const Elements& from, const Vector& scratch) {
  walk(code, from, [&](const RegExp& address, Index at) {
    const Xmm part = low_xmm(at < kXmmBytes ? target : scratch);
    at % kXmmBytes == 0 ? load_xmm(code, part, address, from.size)
                        : insert(code, part, address, from.size, at % kXmmBytes);
    const Index end = at + from.size;
    if (at < kXmmBytes || (end % kXmmBytes != 0 && end != from.count * from.size)) return;
    const auto slot = static_cast<std::uint8_t>(at / kXmmBytes);
    code.wide() ? code.vinserti32x4(target, target, part, slot)
                : code.vinserti128(target, target, part, slot);
  });
}

// Brings the next 16 bytes to the bottom.
void shift_down(Assembler& code, const Vector& x) {
  code.wide() ? code.vshuff32x4(x, x, x, 0b00'11'10'01) : code.vextracti128(low_xmm(x), x, 1);
}

// Memory under the lanes that a mask leaves out is not touched, and cannot fault.
template <class To, class From>
void move_masked(Assembler& code, Index size, const To& to, const From& from) {
  if (size == 4) code.vmovups(to, from);
  if (size == 2) code.vmovdqu16(to, from);
  if (size == 1) code.vmovdqu8(to, from);
}

}  // namespace

void load_packed(Assembler& code, const Vector& target, const Elements& from,
                 const Vector& scratch) {
  const Index bytes = from.count * from.size;
  if (from.stride == 0) {
    if (from.size == 4) code.vbroadcastss(target, code.ptr[from.address]);
    if (from.size == 2) code.vpbroadcastw(target, code.ptr[from.address]);
    if (from.size == 1) code.vpbroadcastb(target, code.ptr[from.address]);
  } else if (from.stride != 1) {
    gather(code, target, from, scratch);
  } else if (from.fill(code) && bytes >= kXmmBytes) {
    code.vmovups(code.packed(target, from.size), code.ptr[from.address]);
  } else if (code.wide()) {
    const Xmm masked = code.packed(target, from.size) | code.mask(0, from.count) | code.T_z;
    move_masked(code, from.size, masked, code.ptr[from.address]);
  } else if (bytes <= kXmmBytes) {
    load_xmm(code, low_xmm(target), from.address, bytes);
  } else {
    load_xmm(code, low_xmm(target), from.address + kXmmBytes, bytes - kXmmBytes);
    code.vinserti128(target, target, low_xmm(target), 1);
    code.vinserti128(target, target, code.ptr[from.address], 0);
  }
}

void store_packed(Assembler& code, const Elements& to, const Vector& packed) {
  const Xmm half = low_xmm(packed);
  const Index bytes = to.count * to.size;
  if (to.stride > 1) {
    walk(code, to, [&](const RegExp& address, Index at) {
      if (at > 0 && at % kXmmBytes == 0) shift_down(code, packed);
      extract(code, address, half, to.size, at % kXmmBytes);
    });
  } else if (to.count == code.lanes() && bytes >= kXmmBytes) {
    code.vmovups(code.ptr[to.address], code.packed(packed, to.size));
  } else if (code.wide()) {
    const Xbyak::Address masked = code.ptr[to.address] | code.mask(0, to.count);
    move_masked(code, to.size, masked, code.packed(packed, to.size));
  } else {
    store_xmm(code, to.address, half, std::min<Index>(bytes, kXmmBytes));
    if (bytes <= kXmmBytes) return;
    shift_down(code, packed);
    store_xmm(code, to.address + kXmmBytes, half, bytes - kXmmBytes);
  }
}

void load_widened(Assembler& code, const Vector& target, const Elements& from, Extend extend,
                  const Vector& scratch) {
  const auto widen = [&](const Xbyak::Operand& source) {
    const bool sign = extend == Extend::with_sign;
    if (from.size == 2) sign ? code.vpmovsxwd(target, source) : code.vpmovzxwd(target, source);
    if (from.size == 1) sign ? code.vpmovsxbd(target, source) : code.vpmovzxbd(target, source);
  };
  if (from.size < 4 && from.fill(code)) return widen(code.ptr[from.address]);
  load_packed(code, target, from, scratch);
  widen(code.packed(target, from.size));
}

void store_truncated(Assembler& code, const Elements& to, const Vector& lanes,
                     const Vector& scratch) {
  if (code.wide()) {
    if (to.size == 2) code.vpmovdw(code.packed(lanes, 2), lanes);
    if (to.size == 1) code.vpmovdb(code.packed(lanes, 1), lanes);
    return store_packed(code, to, lanes);
  }
  constexpr std::uint32_t kNone = 0xffffffff;
  if (to.size == 2) {
    constexpr std::uint32_t kFirst = 0x05040100, kSecond = 0x0d0c0908;
    code.vpshufb(lanes, lanes,
                 code.table({kFirst, kSecond, kNone, kNone, kNone, kNone, kFirst, kSecond}));
  } else if (to.size == 1) {
    constexpr std::uint32_t kAll = 0x0c080400;
    code.vpshufb(lanes, lanes, code.table({kAll, kNone, kNone, kNone, kNone, kAll, kNone, kNone}));
  }
  if (to.size < 4 && to.count > code.lanes() / 2) {
    code.vextracti128(low_xmm(scratch), lanes, 1);
    code.vpor(low_xmm(lanes), low_xmm(lanes), low_xmm(scratch));
  }
  store_packed(code, to, lanes);
}

}  // namespace assay::optimized
