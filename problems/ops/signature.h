// The tensors of a problem and its amount of work: all that the harness needs to know of an
// operator. Views are in logical order, with a convolution's channels split by group:
//
//   op                 src, diff_src     wei, diff_wei         dst, diff_dst
//   conv, qlinearconv  N G IC/G input    G OC/G IC/G kernel    N G OC/G output
//   deconv             N G IC/G input    G IC/G OC/G kernel    N G OC/G output
//   ip                 N IC input        OC IC input           N OC
//   gemm               batch m k         batch k n             batch m n
//
// A gemm's batch extent is 1 where its stride is 0. Batches of A or B may overlap in memory.
// With row_groups, wei's batch extent is their number, and a coordinate on that axis is the group.
//
// A side tensor in a short form (one value, or one for each channel) has one axis. Any other has
// its parent's axes, with one element for each block.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/ops/problem.h"
#include "problems/tensor/view.h"

namespace assay {

enum class Access { read = 1, write = 2, read_write = 3 };

enum class TensorKind {
  factor,         // One of the two tensors that are multiplied.
  result,         // The output. With read_write, its prior contents are "<name>_in" in a data file.
  bias_gradient,  // The second output of bwd_weights: diff_dst summed for each channel.
  bias,
  scale,
  zero_point,
  post_operand,  // Dense, with its axes in the result's memory order.
  row_offsets    // s32: the first row of each group, and then m. Never constant.
};

// Which element of a side tensor, in any form, goes with which element of its parent.
struct BlockMap {
  std::size_t parent = 0;  // In the signature.
  Dims blocks;             // For each axis of the parent's view. At least 1; a last may be partial.
  Dims strides;            // From block to block. 0 where one value serves the whole axis.

  Index offset(const Dims& at) const {
    Index sum = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      if (strides[axis] != 0) sum += at[axis] / blocks[axis] * strides[axis];
    }
    return sum;
  }
};

struct TensorSpec {
  std::string name;
  DataType type = DataType::f32;
  View view;
  Dims file_shape;  // As in a data file: the same order, with groups and channels as one axis.
  Access access = Access::read;
  TensorKind kind = TensorKind::factor;
  bool constant = false;           // Weights, bias, scales and zero points under constant_weights.
  std::optional<double> number;    // The value, where the problem gives one: then never in a file.
  std::optional<BlockMap> beside;  // For a bias, scale, zero point or operand.

  Index bytes() const { return bytes_of(type, span(view)); }
};

// The first three are the two factors and the result: src wei dst; diff_dst wei diff_src; or
// src diff_dst diff_wei. Then, where present: bias or diff_bias, scales, zero points, post0...,
// row_offsets.
using Signature = std::vector<TensorSpec>;
inline constexpr std::size_t kFirstFactor = 0, kSecondFactor = 1, kResult = 2;

Signature signature(const Problem& problem);
std::optional<std::size_t> find_tensor(const Signature& tensors, std::string_view name);

// The three main views by forward role, whatever the direction.
ByRole<View> main_views(const Problem& problem);

// Whether a factor's scale or zero point changes from term to term of one sum. Otherwise it can be
// applied to the finished sum.
bool varies_within_sum(const Problem& problem, const TensorSpec& side);

// The contents of row_offsets for the problem's own split.
Dims row_offsets_of(const Problem& problem);

// The view of a `full` post-op tensor.
View post_operand_view(const Problem& problem);

// Strides, one for each axis of the result's view, that map an element to its channel: the index
// into a bias or any other per-channel tensor. In bwd_weights the channel is dst's.
Dims channel_strides(const Problem& problem);
Index channel_count(const Problem& problem);

struct Work {
  double multiply_adds = 0;  // By the direct method, taps that fall in the padding included.
  double bytes = 0;          // Of every tensor's elements, once each.

  double flops() const { return 2 * multiply_adds; }
};

Work work(const Problem& problem);

}  // namespace assay
