// Gives the kernel a block of A: in place, or as a converted copy of just the elements that the
// block touches. Overlapping windows share those elements, so this is no im2col, and its size does
// not depend on the batch.
//
// The exception is for a recipe that takes its rows by pitch, whose tiles would otherwise stop at
// each line and border. Its copy is unfolded: each tap has all the block's rows one pitch apart,
// with the padding among them. Only the taps of one window still share their lines.
#pragma once

#include "optimized/cpu/packing/copier.h"
#include "optimized/cpu/packing/separate_epilogue.h"
#include "optimized/cpu/tiling/regions.h"
#include "optimized/cpu/tiling/streams.h"

namespace assay::optimized {

// The shape of the copy.
struct Footprint {
  struct Dimension {
    enum class Kind { none, row, depth, window, group } kind = Kind::none;
    std::size_t index = 0;
    Index block = 1, last_block = 1;
    Index source = 0, sides = 0;  // Strides in elements.
    Index target = 0;             // In bytes.
  };

  std::array<Dimension, 2 * kMaxAxes + 3> dimensions;  // The lanes first, then outwards.
  std::size_t rank = 0;
  Index element_bytes = 4, bytes = 0;
  bool flat = false;  // The first two dimensions are one dense run on both sides.
};

Footprint footprint_of(const Nest& nest, const Tiling& tiling);

// The same without unfolding, so with each of the source's elements once.
Footprint folded_footprint_of(const Nest& nest, const Tiling& tiling);

class Staging {
 public:
  Staging(const Nest& nest, const Tiling& tiling, KernelLibrary& library, BufferLayout& workspace);

  // Without its address.
  const OperandView& strides() const { return strides_; }

  // `copied` says that the workspace already holds this very block.
  OperandView view(const OutputBlock& block, const Box& depth, bool copied, void* const* tensors,
                   std::byte* workspace) const;

 private:
  using Ranges = std::array<Range, std::tuple_size_v<decltype(Footprint::dimensions)>>;

  // Where every dimension's index is 0, in the source and in the copy.
  struct Origin {
    CopySource source;
    Index target = 0;
  };

  Range range_of(const Footprint::Dimension& dimension, const OutputBlock& block,
                 const Box& depth) const;
  void copy(const Origin& origin, const Ranges& ranges) const;
  void pad(const Origin& origin, const Ranges& ranges) const;
  void unfold(const Origin& origin, Ranges ranges, std::size_t window) const;

  const Nest& nest_;
  bool stages_;
  const Variant* variant_;
  Index filled_to_;
  Footprint footprint_;
  OperandView strides_;
  Copier copier_;
  Slice<std::byte> buffer_;
};

// A position or a stride, for the zero points of that factor or for its dequantisation.
Index sides_offset(const Nest& nest, Side side, const Offsets& offsets);

}  // namespace assay::optimized
