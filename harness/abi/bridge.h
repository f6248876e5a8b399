// Carries a Problem across the plug-in interface, as generic lists of tensors and attributes.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "assay/plugin.h"
#include "problems/ops/extensions.h"
#include "problems/ops/problem.h"

namespace assay {

// An AssayProblem with all that it points to. Its tensors are signature(problem), in order.
// Copies share one immutable value, so the address from get() lasts as long as any of them.
class AbiProblem {
 public:
  explicit AbiProblem(const Problem& problem);

  const AssayProblem* get() const;

 private:
  struct Storage;
  std::shared_ptr<const Storage> storage_;
};

// The inverse, for plug-ins that are built on problems/: from_abi(problem.whole()) with the C++
// wrapper. Throws plugin::Declined for an extension that is not among those implemented.
Problem from_abi(const AssayProblem& problem, const Extensions& implemented = {});

// Why the backend must not be shown this problem: one built before the extensions may have claimed
// every key unseen, and would misread them.
std::optional<std::string> too_new_for(const AssayBackend& backend, const Problem& problem);

}  // namespace assay
