// A data set from a data file, and back to one.
#pragma once

#include <string>
#include <vector>

#include "harness/checking/data/tensor_data.h"
#include "harness/suites/data_file.h"
#include "problems/ops/signature.h"

namespace assay::checking {

// Whether a zero point may lie outside its tensor's range: it is an s32 with block sizes.
inline bool may_leave_range(const TensorSpec& zero_point) {
  return zero_point.type == DataType::s32 && zero_point.view.shape.size() > 1;
}

// Throws InputError where the file does not suit the problem.
DataSet read_data_set(const Problem& problem, const Signature& specs, const std::string& file);

// Writes the inputs and the given outputs. The file remembers which sort of fill it holds, so that
// it is judged by the same bound again.
void write_data_set(const Problem& problem, const Signature& specs, const DataSet& data,
                    std::vector<StoredTensor> outputs, const std::string& file);

}  // namespace assay::checking
