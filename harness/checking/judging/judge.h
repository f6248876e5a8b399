// Compares a call's outputs with the reference's answers, and keeps count of how much that covered.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/checking/guards/call_memory.h"
#include "harness/checking/judging/answers.h"
#include "harness/checking/verdict.h"

namespace assay::checking {

// Throws a Finding, by the name `check`, unless every element of the answer is in its interval.
void require_within(const Problem& problem, const TensorBuffer& output, const Answer& answer,
                    std::string_view check);

class Judge {
 public:
  Judge(const Problem& problem, const Signature& specs, std::uint64_t seed)
      : problem_(problem), specs_(specs), seed_(seed) {}

  // Throws a Finding. Where the answer is a sample, the rest of the result is searched for NaN and
  // poison, and under the exact fill it is projected too.
  void require_right(const CallMemory& memory, Fill fill, const std::vector<Answer>& answers);

  // Fills in the method, the coverage and `weak`.
  void report(Verdict& verdict) const;

 private:
  void note_strength(const Answer& answer);
  void note_compared(const std::vector<Index>& positions);
  void judge_unsampled(const CallMemory& memory, Fill fill, const Answer& sample);

  const Problem& problem_;
  const Signature& specs_;
  std::uint64_t seed_;
  bool complete_ = false;
  std::vector<Index> compared_;  // Until some fill is complete.
  std::optional<double> projected_;
  bool has_nonzero_ = false, rejects_zeros_ = false;
};

}  // namespace assay::checking
