// Compares a call's outputs with the reference's answers, and keeps count of how much that covered.
#pragma once

#include <cstdint>
#include <optional>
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

  // Each element alone, and then their errors together. Throws a Finding.
  void judge_round(const CallMemory& memory, const Round& round,
                   const std::vector<Answer>& answers);

  // Each element alone, under the name `check`. Where the answer is a core, every other element is
  // compared with its twin. Where it is a sample, the rest is searched for NaN and poison.
  void require_right(const CallMemory& memory, const Round& round,
                     const std::vector<Answer>& answers, std::string_view check);

  // Fills in the method, the coverage, the headroom and `weak`.
  void report(Verdict& verdict) const;

 private:
  void note_strength(const Answer& answer);
  void note_compared(const std::vector<Index>& positions);
  void note_headroom(const Headroom& headroom);
  void judge_positions(const CallMemory& memory, const std::vector<Index>& positions,
                       std::string_view check);
  void judge_by_core(const CallMemory& memory, const Round& round, const Answer& core,
                     std::string_view check);

  const Problem& problem_;
  const Signature& specs_;
  std::uint64_t seed_;
  bool complete_ = false, by_core_ = false;
  std::vector<Index> compared_;  // Until some fill is complete.
  bool has_nonzero_ = false, rejects_zeros_ = false, hides_terms_ = false;
  std::optional<Headroom> headroom_;
};

}  // namespace assay::checking
