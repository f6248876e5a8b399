// Counts of verdicts, in memory that does not grow with the number of records.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reports/records/record.h"
#include "reports/summaries/table.h"

namespace assay {

struct Counts {
  std::array<Index, kStatusCount> by_status{};
  Index weak = 0;            // Among the passes.
  Index empty = 0;           // Among the passes: problems that multiply nothing.
  Index sampled = 0;         // Among the passes: not every output was compared one by one.
  Index under_contract = 0;  // Among the passes.
  Index too_large = 0;       // Among the unsupported: refused for the memory limit.

  Index of(Status status) const { return by_status.at(static_cast<std::size_t>(status)); }
  Index failures() const { return of(Status::fail) + of(Status::crash) + of(Status::timeout); }
  Index checked() const { return of(Status::pass) + of(Status::known_failure) + failures(); }
};

std::string to_string(const Counts& counts);  // "12 passed, 1 failed"

Headroom larger_of(const Headroom& a, const Headroom& b);  // Figure by figure.

class Tally {
 public:
  void add(const Record& record);

  // Without the peers, whose verdicts do not count.
  const Counts& total() const { return total_; }
  const std::map<std::string, Counts>& by_backend() const { return by_backend_; }

  // One row for each backend, ISA and thread count, with the least headroom of its passes.
  Table verdicts() const;

  // The contracts that each backend was checked under.
  Table contracts() const;

  // The commonest reasons that each backend gave for declining.
  Table declines() const;

 private:
  struct Row {
    std::string backend, isa;
    int threads = 1;
    bool peer = false, emulated = false;
    Counts counts;
    std::optional<Headroom> most;
  };

  Counts total_;
  std::map<std::string, Counts> by_backend_;
  std::vector<Row> rows_;
  std::map<std::string, std::map<std::string, Index>> reasons_, contracts_;  // By backend.
};

}  // namespace assay
