// The memory limit, shared by the jobs of a run: a large case waits until there is room for it.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>

#include "problems/tensor/index.h"

namespace assay {

// A thread that cannot be started has, as a rule, found no room for its stack.
inline bool is_lack_of_memory(const std::system_error& error) {
  return error.code() == std::errc::not_enough_memory ||
         error.code() == std::errc::resource_unavailable_try_again;
}

class MemoryBudget {
 public:
  // Without a limit, three quarters of the memory that this process may use.
  explicit MemoryBudget(std::optional<Index> limit);

  Index limit() const { return limit_; }

  // Holds some of the budget while it lives. More than the limit counts as all of it.
  class Share {
   public:
    Share(MemoryBudget& budget, Index bytes);
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

   private:
    MemoryBudget& budget_;
    Index bytes_;
  };

 private:
  Index limit_, free_;
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace assay
