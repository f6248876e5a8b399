// The kernel for problems with extensions: the naive reference, given inputs that a fault has
// misread.
#pragma once

#include <mutex>
#include <vector>

#include "harness/backends/faulty/catalogue.h"
#include "problems/ops/signature.h"

namespace assay::faulty {

class ExtendedKernel {
 public:
  ExtendedKernel(const Problem& problem, Fault fault);

  void run(void* const* memory) const;

 private:
  Problem problem_;
  Signature specs_;
  Fault fault_;
  mutable std::once_flag first_call_;
  mutable std::vector<std::byte> first_split_;
};

}  // namespace assay::faulty
