// What the errors of an output's elements say together.
#pragma once

#include <vector>

#include "harness/checking/guards/tensor_buffer.h"
#include "harness/checking/judging/answers.h"
#include "reports/records/headroom.h"

namespace assay::checking {

class Errors {
 public:
  // The answer must outlive this.
  Errors(const TensorBuffer& output, const Answer& answer, const reference::Store& store);

  Headroom headroom() const;

  // For a data file, whose intervals allow for the worst element. Throws a Finding where many are
  // further off than right sums are likely to be.
  void require_likely() const;

  // Throws a Finding unless a store goes up about as often as its fraction asks.
  void require_unbiased_rounding() const;

 private:
  const TensorSpec& spec_;
  const std::vector<reference::Expected>& expected_;
  reference::Store store_;
  std::vector<double> got_;
};

}  // namespace assay::checking
