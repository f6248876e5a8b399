// From a sum to a stored element:
//   y = post_ops(alpha * src_scale * wei_scale * sum + bias + beta * prior)
// stored as y / dst_scale + dst_zero_point, or by qlinearconv's own formula.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "problems/ops/signature.h"
#include "reference/bounds/error_bound.h"
#include "reference/bounds/expected.h"
#include "reference/bounds/sum.h"
#include "reference/elements.h"

namespace assay::reference {

// What it is given must outlive it. `at` has a coordinate for each axis of the result.
// In a grouped gemm the first is the group.
class Epilogue {
 public:
  Epilogue(const Problem& problem, const Signature& specs, std::span<const Elements* const> tensors,
           const Assumptions& assumptions);

  Index channel(const Dims& at) const;
  std::array<double, 2> zero_points(
      Index channel) const;  // Of the two factors, unless each term is dequantised.

  // `error` bounds the error of the f32 sum.
  Expected finish(const Sum& sum, double error, const Dims& at) const;

 private:
  // One of the problem's lesser tensors.
  struct Operand {
    const Elements* elements = nullptr;  // Null where the problem has none.
    DataType type = DataType::f32;
    BlockMap map;  // From the axes of the result.

    double value(const Dims& at, double otherwise = 0) const;
  };
  struct Step {
    PostOp post_op;
    Operand operand;
  };
  struct Head;

  Head head(const Dims& at) const;
  Interval head_interval(const Head& head, const Sum& sum, double error) const;
  Interval rounded_early(Interval x, const Head& head, const Sum& sum, double error) const;
  Interval apply(const Step& step, Interval x, const Dims& at) const;
  double after_head(double x, const Dims& at) const;
  Expected requantised(double sum, const Dims& at) const;

  const Problem& problem_;
  Assumptions assumptions_;
  Store store_;
  Accumulator accumulator_;
  bool integer_sums_;
  double alpha_ = 1;
  Dims channel_strides_;
  Operand bias_, wei_scale_, wei_zero_point_, dst_scale_, dst_zero_point_;
  double src_scale_ = 1, src_zero_point_ = 0;

  // Multiples of the prior contents that join the sum before any other post-op: beta, and a
  // leading `sum`. A kernel may start its accumulator from these, as from the bias.
  std::vector<Step> carried_;
  std::vector<Step> steps_;
};

// The interval of a sum with nothing after it but the store: the bias gradient.
Expected finish_plain_sum(const Sum& sum, DataType type, Rounding rounding,
                          const Assumptions& assumptions);

}  // namespace assay::reference
