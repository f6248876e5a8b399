// Freivalds' check, which covers every element of a result in time proportional to the tensors.
//
// Take an axis that the result shares with one factor only, usually the output channel, and random
// weights r along it. A `line` is the result's elements along that axis. By linearity,
//   sum over j of r[j] * line[j]
// is one element of the same problem with that factor summed likewise. Under the exact fill both
// sides are exact, so a line with any wrong element almost surely differs.
//
// A line that differs is only a suspect, and the reference then judges its elements one by one.
// An output that could not hold a sum therefore costs time, never a false alarm.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/checking/guards/tensor_buffer.h"
#include "reference/bounds/evaluator.h"

namespace assay::checking {

// Whether the epilogue is linear, the output wide enough to hold sums, and the cost in proportion.
bool can_project(const Problem& problem, const Signature& specs);

struct Projection {
  std::vector<Index> suspects;  // Positions, in order: whole lines, as many as can be afforded.
  double coverage = 1;          // The share of lines that agree or are among the suspects.
};

// For a problem that can_project.
Projection project(const Problem& problem, const Signature& specs, const DataSet& data,
                   const reference::Reference& definition, const TensorBuffer& result,
                   std::uint64_t key);

}  // namespace assay::checking
