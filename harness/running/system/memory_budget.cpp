#include "harness/running/system/memory_budget.h"

#include <algorithm>

#include "harness/running/system/machine.h"

namespace assay {

MemoryBudget::MemoryBudget(std::optional<Index> limit)
    : limit_(limit ? *limit : usable_memory() / 4 * 3), free_(limit_) {}

MemoryBudget::Share::Share(MemoryBudget& budget, Index bytes)
    : budget_(budget), bytes_(std::min(bytes, budget.limit_)) {
  std::unique_lock lock(budget_.mutex_);
  budget_.freed_.wait(lock, [this] { return budget_.free_ >= bytes_; });
  budget_.free_ -= bytes_;
}

MemoryBudget::Share::~Share() {
  const std::lock_guard lock(budget_.mutex_);
  budget_.free_ += bytes_;
  budget_.freed_.notify_all();
}

}  // namespace assay
