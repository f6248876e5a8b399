// The first wrong element of an output, and what the wrong ones have in common.
#pragma once

#include <string>

#include "problems/tensor/index.h"

namespace assay {

struct Mismatch {
  std::string tensor;
  Dims where;  // As in a data file.
  double expected = 0, got = 0;
  double low = 0, high = 0;  // The allowed interval.
  Index wrong_count = 0, checked_count = 0;
  std::string pattern;  // "only at the last 3 of 19 channels"; may be empty.
};

}  // namespace assay
