// The contents that a tensor should have. They are kept apart from the buffer that a kernel sees,
// so nothing trusts memory that a kernel could reach until it has been found unchanged.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "harness/checking/data/value_set.h"
#include "reference/bounds/sum.h"
#include "reference/elements.h"

namespace assay::checking {

class TensorData : public reference::Elements {
 public:
  // Writes `count` adjacent elements, from `offset` on, to `target`. A 4-bit one takes a byte.
  virtual void write(Index offset, Index count, void* target) const = 0;
};

struct PlantedCode {
  Index offset = 0;
  std::uint32_t code = 0;
};

// Holds nothing but its recipe. Elements go by offset, so batches that overlap in memory agree.
std::shared_ptr<const TensorData> generated_data(const ValueSet& value_set, std::uint64_t key,
                                                 std::vector<PlantedCode> planted = {});

// These values, as s32.
std::shared_ptr<const TensorData> listed_data(const Dims& values);

// How many elements are zero: `share` of them, and `run_share` of the runs of 2^run_bits.
struct Zeros {
  double share = 0, run_share = 0;
  int run_bits = 0;
  std::uint32_t code = 0;  // A quantised zero is the zero point.
};

std::shared_ptr<const TensorData> with_zeros(std::shared_ptr<const TensorData> data, DataType type,
                                             const Zeros& zeros, std::uint64_t key);

// The same, with its first `count` elements decoded once: for a factor that is small, and whose
// elements the reference reads many times each.
std::shared_ptr<const TensorData> memoised(std::shared_ptr<const TensorData> data, Index count);

// The same, read from memory that holds it, which is several times quicker than drawing it again.
std::shared_ptr<const TensorData> read_from_copy(std::shared_ptr<const TensorData> data,
                                                 DataType type, const void* copy);

// One value for each of a problem's tensors.
struct DataSet {
  // In the signature's order. An output has its prior contents, or null where they are not read.
  std::vector<std::shared_ptr<const TensorData>> tensors;
  reference::Assumptions assumptions;

  std::vector<const reference::Elements*> elements() const;
};

}  // namespace assay::checking
