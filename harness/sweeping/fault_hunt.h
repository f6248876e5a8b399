// Runs the default sweep on the `faulty` backend, to learn whether a rule catches one planted
// fault. The sweep is told nothing of the fault.
#pragma once

#include <optional>
#include <string_view>

#include "harness/backends/faulty/catalogue.h"
#include "harness/sweeping/trial.h"

namespace assay {

struct Hunt {
  std::optional<Trial> caught;  // The first trial that fails with the fault and passes without it.
  Index cases = 0;              // In all, that one included.
  Index false_alarms = 0;       // Trials that the rule fails with no fault at all.
};

// Cases that the fault cannot act on are counted, but not run.
Hunt hunt_fault(const faulty::CatalogueEntry& fault, Rule rule, Index most_cases,
                const RunSettings& settings);

}  // namespace assay
