// Emits the prefetches that follow a Stream.
#pragma once

#include "optimized/cpu/x86/tile.h"

namespace assay::optimized {

class Prefetcher {
 public:
  // For `in_runs`, a loop must have a multiple of Stream::kRuns prefetches.
  Prefetcher(Assembler& code, const Reg64& pointer, Prefetch kind)
      : code_(code), pointer_(pointer), kind_(kind) {}

  void emit(const Xbyak::Operand& stride) {
    const Xbyak::Address line = code_.ptr[pointer_ + run_ * Stream::kRunBytes];
    kind_ == Prefetch::into_l2 ? code_.prefetcht1(line) : code_.prefetcht0(line);
    if (kind_ != Prefetch::in_runs) return code_.add(pointer_, stride);

    run_ = (run_ + 1) % Stream::kRuns;
    if (run_ > 0) return;

    // With the run's bits set, a carry out of the first run goes on to the next window.
    constexpr auto kRunBits = static_cast<std::uint32_t>(Stream::kWindowBytes - Stream::kRunBytes);
    code_.or_(pointer_, kRunBits);
    code_.add(pointer_, stride);
    code_.and_(pointer_, ~kRunBits);
  }

 private:
  Assembler& code_;
  const Reg64 pointer_;
  const Prefetch kind_;
  Index run_ = 0;
};

// The two streams of a tile kernel, whose pointers stay in rbp and rax while it multiplies.
class TileStreams {
 public:
  TileStreams(Assembler& code, const ProductSpec& spec)
      : code_(code),
        counts_(spec.prefetches),
        prefetchers_{{{code, pointer(0), Prefetch::into_l2}, {code, pointer(1), spec.prefetch_b}}} {
  }

  void load() {
    for (const std::size_t side : {0, 1}) {
      if (counts_[side] > 0) code_.mov(pointer(side), field(side, offsetof(Stream, address)));
    }
  }

  void save() {
    for (const std::size_t side : {0, 1}) {
      if (counts_[side] > 0) code_.mov(field(side, offsetof(Stream, address)), pointer(side));
    }
  }

  // One of `parts` equal parts of a round's prefetches.
  void prefetch(int part, int parts) {
    for (const std::size_t side : {0, 1}) {
      for (int i = part; i < counts_[side]; i += parts)
        prefetchers_[side].emit(field(side, offsetof(Stream, stride)));
    }
  }

 private:
  Reg64 pointer(std::size_t side) const { return side == 0 ? code_.rbp : code_.rax; }
  Xbyak::Address field(std::size_t side, std::size_t member) const {
    return call_field(code_, offsetof(TileCall, streams) + side * sizeof(Stream) + member);
  }

  Assembler& code_;
  const std::array<int, 2> counts_;
  std::array<Prefetcher, 2> prefetchers_;
};

}  // namespace assay::optimized
