// What is computed: plain values, with every default filled in. parse_problem (fields.h) makes
// valid ones; validate checks one that was built by hand.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "problems/ops/post_ops.h"
#include "problems/tensor/data_type.h"
#include "problems/tensor/index.h"

namespace assay {

enum class Op { conv, deconv, ip, gemm, qlinearconv };
enum class Direction { fwd, bwd_data, bwd_weights };
enum class Layout { channels_last, channels_first, groups_first };
enum class Order { row, col };
enum class Math { strict, fast };
enum class Rounding { nearest, stochastic };

// The three main tensors, by their part in the forward pass. A gradient has its namesake's role.
enum class TensorRole { src, wei, dst };
inline constexpr std::array kTensorRoles = {TensorRole::src, TensorRole::wei, TensorRole::dst};

// One of a thing for each forward role, in every direction.
template <class T>
struct ByRole {
  T src{}, wei{}, dst{};

  constexpr T& operator[](TensorRole role) {
    return role == TensorRole::src ? src : role == TensorRole::wei ? wei : dst;
  }
  constexpr const T& operator[](TensorRole role) const {
    return role == TensorRole::src ? src : role == TensorRole::wei ? wei : dst;
  }
  bool operator==(const ByRole&) const = default;
};

// The roles of the first factor, the second factor and the result.
constexpr std::array<TensorRole, 3> roles_in(Direction direction) {
  using enum TensorRole;
  if (direction == Direction::fwd) return {src, wei, dst};
  return direction == Direction::bwd_data ? std::array{dst, wei, src} : std::array{src, dst, wei};
}

// One spatial axis. `input` is the extent of src; output_extent gives that of dst.
struct ConvAxis {
  Index input = 1, kernel = 1, stride = 1, dilation = 1;
  Index pad_begin = 0, pad_end = 0;
  Index output_padding = 0;  // deconv only

  bool operator==(const ConvAxis&) const = default;
};

// The geometry of conv, deconv and qlinearconv. Channel counts are totals over groups.
struct Convolution {
  Index batch = 1, groups = 1, ic = 0, oc = 0;
  std::vector<ConvAxis> axes;  // One to three, outermost first.
  Layout layout = Layout::channels_last;
  Layout wei_layout = Layout::channels_first;
  std::optional<Layout> dst_layout;  // Where it differs from `layout`, which is then src's.
  ByRole<Dims> strides;  // In the axis order of signature.h. Empty: as the layout has them.

  bool operator==(const Convolution&) const = default;
};

struct InnerProduct {
  Index batch = 1, ic = 0, oc = 0;
  Dims input;  // None to three spatial sizes.
  Layout layout = Layout::channels_last;
  Layout wei_layout = Layout::channels_first;

  bool operator==(const InnerProduct&) const = default;
};

// Stands for the leading dimension or batch stride that leaves no gap, whatever the sizes are.
inline constexpr Index kDenseStride = -1;

// A batch stride of 0 shares A or B, or sums the batch into one C.
struct Gemm {
  Index batch = 1, m = 0, n = 0, k = 0;
  bool trans_a = false, trans_b = false;
  Order order = Order::row;
  Index lda = kDenseStride, ldb = kDenseStride, ldc = kDenseStride;
  Index stride_a = kDenseStride, stride_b = kDenseStride, stride_c = kDenseStride;
  float alpha = 1, beta = 0;

  bool operator==(const Gemm& other) const;  // Of both with_strides.
};

// With a number in place of each kDenseStride, as a parsed problem has it.
Gemm with_strides(Gemm gemm);

// A scale or a zero point.
struct Quantity {
  enum class Kind { absent, number, tensor, channel, blocks };
  Kind kind = Kind::absent;
  double number = 0;             // An f32 value for a scale, an integer for a zero point.
  std::optional<DataType> type;  // Where it is not f32 for a scale, or s32 for a zero point.
  BlockSizes blocks{};           // With Kind::blocks.

  bool present() const { return kind != Kind::absent; }
  bool operator==(const Quantity&) const = default;
};

// The types that the inputs may be rounded to before multiplying. diff_dst follows `src` in
// bwd_data, where it takes its place, and `wei` in bwd_weights.
struct Compute {
  DataType src = DataType::tf32, wei = DataType::tf32;

  bool operator==(const Compute&) const = default;
};

// A suite's default. A Problem that starts blank, and is given its operator afterwards, may yet
// become a gemm, so it starts with the choice that is right for every caller.
inline bool has_constant_weights_by_default(
    Op op, const std::variant<Convolution, InnerProduct, Gemm>& geometry, Direction direction) {
  const auto* conv = std::get_if<Convolution>(&geometry);
  const bool is_blank = op == Op::conv && conv != nullptr && conv->axes.empty();
  return !is_blank && op != Op::gemm && direction != Direction::bwd_weights;
}

struct Problem {
  Op op = Op::conv;
  std::variant<Convolution, InnerProduct, Gemm> geometry;
  Direction direction = Direction::fwd;
  ByRole<DataType> types;
  std::optional<DataType> bias;  // Never in bwd_data; the bias gradient's type in bwd_weights.
  std::vector<PostOp> post_ops;
  ByRole<Quantity> scales, zero_points;  // Forward only.
  std::optional<Compute> compute;
  Math math = Math::strict;
  Rounding rounding = Rounding::nearest;
  bool deterministic = true;
  bool constant_weights = has_constant_weights_by_default(op, geometry, direction);

  // Under constant_weights, the scales, zero points and bias are constant too. Else always true.
  bool constant_quantisation = true;
  std::optional<BlockSizes> bias_blocks;  // Where the bias is not one value for each channel.
  ByRole<std::vector<PostOp>> pre_ops;    // Activations of a float factor, before its scale.

  // Divides a gemm's rows, in order, among as many matrices B, which lie stride_b apart. A kernel
  // may rely on their number, but must read the split from the tensor row_offsets in each call.
  Dims row_groups;

  bool operator==(const Problem&) const = default;
};

// The message names the cause and the cure. `key` lets a reader point at the line.
class ProblemError : public std::invalid_argument {
 public:
  ProblemError(std::string key, const std::string& message)
      : std::invalid_argument(message), key_(std::move(key)) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

// Throws ProblemError. Every size, offset and byte count of a valid problem fits an Index.
void validate(const Problem& problem);

// The extent of dst along the axis. Negative where the geometry is impossible.
Index output_extent(Op op, const ConvAxis& axis);

std::string_view name(Op op);
std::string_view name(Direction direction);
std::string_view name(Layout layout);
std::string_view name(Order order);
std::string_view name(Math math);
std::string_view name(Rounding rounding);
std::string_view name(TensorRole role);

}  // namespace assay
