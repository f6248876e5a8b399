// A factor's real values, (pre_ops(x) - zero point) * scale, with how far a kernel's may be from
// them. It may work that out in f32 for each element, or sum each block first and then scale it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "problems/ops/signature.h"
#include "reference/elements.h"

namespace assay::reference {

// Stands in for a factor's view. An offset in it holds the coordinates, each in bits of its own.
View coordinate_view(const Problem& problem, const View& view);

struct Dequantised {
  double value = 0;
  double error = 0;     // Infinite where any value is right.
  double unscaled = 0;  // pre_ops(x) - zero point
  double scale = 1;
};

// Reads by the offsets of coordinate_view. It remembers elements, so each thread has its own.
// What it is given must outlive it.
class Dequantiser : public Values {
 public:
  Dequantiser(const Problem& problem, const Signature& specs,
              std::span<const Elements* const> tensors, std::size_t factor,
              bool flushes_subnormals);

  const Dequantised& operator[](Index offset) const;
  void read(std::span<const Index> offsets, double* values) const override;

  bool flushes() const { return flushes_; }
  bool has_scale() const { return scale_.spec != nullptr; }
  bool has_zero_point() const { return zero_point_.spec != nullptr; }

  // Whether a kernel may sum this factor's integers in an s32 from end to end, and scale
  // afterwards.
  bool suits_integer_sum() const { return suits_integer_sum_; }

 private:
  struct Tensor {
    const TensorSpec* spec = nullptr;  // Null where the problem has none.
    const Elements* elements = nullptr;
  };
  struct Remembered {
    Index offset = -1;
    Dequantised element;
  };

  Dequantised compute(Index offset) const;
  double side(const Tensor& tensor, double otherwise) const;

  const std::vector<PostOp>& pre_ops_;
  Tensor factor_, zero_point_, scale_;
  std::optional<DataType> narrowed_to_;
  bool flushes_, suits_integer_sum_;
  View coordinates_;
  mutable Dims at_;
  mutable std::vector<Remembered> remembered_;
};

}  // namespace assay::reference
