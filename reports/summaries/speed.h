// The speed of layers and of whole suites beside their peers', worked out from records alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/records/record.h"

namespace assay {

// Sums over the layers that both sides timed, each weighted by its count.
struct Comparison {
  double own_s = 0, peer_s = 0;
  double variance = 0;  // Of peer_s, from the rounds' ratios.
  Index layers = 0;
  bool peer_was_wrong = false;
  Status peer_status = Status::pass;  // Of the latest layer that the peer did not time.

  // Above 1 where the peer is slower.
  std::optional<double> ratio() const {
    return layers > 0 ? std::optional(peer_s / own_s) : std::nullopt;
  }
};

// One layer, or a total over layers, on one backend, ISA and thread count.
struct Speed {
  const Record* first = nullptr;  // Names the suite, backend, ISA and thread count.
  std::string kind;               // Type and direction, "f32 fwd"; "" for a total over several.
  double seconds = 0, variance = 0, flops = 0, bytes = 0;
  Index layers = 0, timed_layers = 0;
  std::vector<Comparison> peers;  // In the order of peer_names.
};

struct SuiteSpeed {
  std::string suite;
  std::vector<Speed> layers;  // For one occurrence of each.
  std::vector<Speed> kinds;   // Totals for each kind, where the suite has several.
  std::vector<Speed> totals;
};

std::vector<std::string> peer_names(const std::vector<Record>& records);

// A peer's record comes after the records that it is compared with, as `bench` writes them. The
// result points into `records`.
std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records);

bool same_target(const Record& a, const Record& b);

}  // namespace assay
