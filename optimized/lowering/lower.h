// From a problem to contractions. This folder is the only one here that knows an operator.
#pragma once

#include <vector>

#include "optimized/lowering/contraction.h"
#include "optimized/lowering/epilogue.h"
#include "optimized/lowering/factor.h"
#include "problems/ops/problem.h"

namespace assay::optimized {

// The contractions that together write one output tensor, each element once.
struct Stage {
  Factor a, b;
  Epilogue epilogue;
  std::vector<Contraction> contractions;  // Simplified; none has an empty output.
  bool allows_inexact = false;            // math: fast
};

// The result, then the bias gradient where there is one.
std::vector<Stage> lower(const Problem& problem);

}  // namespace assay::optimized
