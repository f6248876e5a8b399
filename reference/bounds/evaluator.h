// The right answer to a problem, one element at a time, and the interval that a kernel's answer
// must lie in. It shares no reasoning with the kernels, and a test holds it to the naive
// references.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "problems/ops/signature.h"
#include "reference/bounds/epilogue.h"
#include "reference/bounds/products.h"
#include "reference/bounds/sum.h"
#include "reference/elements.h"

namespace assay::reference {

class Locator;

class Reference {
 public:
  // `tensors` follows signature(problem). An output's entry holds its prior contents, and may be
  // null where the problem does not read them. The problem and the tensors must outlive this.
  Reference(const Problem& problem, std::vector<const Elements*> tensors,
            const Assumptions& assumptions);

  // `output` indexes the signature: the result or the bias gradient. Positions count elements in
  // logical order. Under `math: fast` an element's interval depends on the others in its channel,
  // so where only some positions are given, the widest among them all stands for each channel.
  std::vector<Expected> evaluate(std::size_t output, std::span<const Index> positions) const;
  std::vector<Expected> evaluate(std::size_t output) const;

 private:
  // What one thread reads a factor through.
  struct Reader {
    std::unique_ptr<Dequantiser> dequantiser;
    Factor factor;
  };

  Reader reader(std::size_t factor) const;
  const Dims& place(Locator& locator, Index position, Dims& scratch) const;
  std::vector<Expected> evaluate_result(std::span<const Index> positions) const;
  std::vector<Expected> evaluate_bias_gradient(DataType type,
                                               std::span<const Index> positions) const;

  const Problem& problem_;
  Signature specs_;
  std::vector<const Elements*> tensors_;
  Assumptions assumptions_;
  Products products_;
  Epilogue epilogue_;
  Dims row_offsets_;
};

// coordinates_of for many positions: it allocates once, and divides only where they skip.
class Locator {
 public:
  explicit Locator(const Dims& shape) : shape_(shape), at_(shape.size()) {}
  const Dims& operator()(Index position);

 private:
  Dims shape_, at_;
  Index position_ = 0;
};

}  // namespace assay::reference
