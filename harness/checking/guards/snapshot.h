// A call's outputs, to compare a later call with.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/checking/guards/call_memory.h"

namespace assay::checking {

class Snapshot {
 public:
  explicit Snapshot(const CallMemory& memory);

  bool matches(const CallMemory& memory) const { return memory.hash_of_outputs() == hash_; }
  std::string difference(const CallMemory& memory) const;  // In words.

 private:
  std::uint64_t hash_;
  std::vector<std::vector<std::byte>> copies_;  // Of the outputs that are not too large for that.
};

}  // namespace assay::checking
