#include "reports/summaries/tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace assay {
namespace {

// A backend that puts sizes in its reasons would otherwise make one for each problem.
constexpr std::size_t kReasonsKept = 200, kReasonsShown = 8;
constexpr const char* kOtherReasons = "(other reasons)";

void count(Counts& counts, const Record& record) {
  ++counts.by_status.at(static_cast<std::size_t>(record.status));
  if (record.status == Status::pass && record.weak) ++counts.weak;
  if (record.status == Status::pass && record.empty) ++counts.empty;
  if (record.status == Status::pass && record.sampled < 1) ++counts.sampled;
  if (record.check == kMemoryLimitCheck) ++counts.too_large;
}

std::string blank_if_zero(Index number) { return number == 0 ? "" : std::to_string(number); }

}  // namespace

std::string to_string(const Counts& counts) {
  std::string text = fmt::format("{} passed", counts.of(Status::pass));
  const auto add = [&text](Index count, std::string_view what) {
    if (count > 0) text += fmt::format(", {} {}", count, what);
  };
  add(counts.of(Status::fail), "failed");
  add(counts.of(Status::crash), "crashed");
  add(counts.of(Status::timeout), "timed out");
  add(counts.of(Status::known_failure), "failed as expected");
  add(counts.of(Status::unsupported) - counts.too_large, "unsupported");
  add(counts.too_large, "over the memory limit");
  return text;
}

void Tally::add(const Record& record) {
  // A sweep draws its thread counts in any order; each backend's rows stay together, and ascend.
  const auto is_alike = [&record](const Row& one) {
    return std::tie(one.backend, one.isa, one.peer) ==
           std::tie(record.backend, record.isa, record.peer);
  };
  auto row = std::find_if(rows_.begin(), rows_.end(), is_alike);
  while (row != rows_.end() && is_alike(*row) && row->threads < record.threads) ++row;
  if (row == rows_.end() || !is_alike(*row) || row->threads != record.threads) {
    row = rows_.insert(row, {record.backend, record.isa, record.threads, record.peer});
  }
  row->emulated = row->emulated || record.emulated;
  count(row->counts, record);
  if (!record.peer) {
    count(total_, record);
    count(by_backend_[record.backend], record);
  }

  if (record.status == Status::unsupported && record.check != kMemoryLimitCheck) {
    auto& reasons = reasons_[record.backend];
    const bool fits = reasons.size() < kReasonsKept || reasons.contains(record.message);
    ++reasons[fits ? record.message : kOtherReasons];
  }
}

Table Tally::verdicts() const {
  Table table{.columns = {{"backend"},
                          {"isa"},
                          {"threads", true},
                          {"pass", true},
                          {"fail", true},
                          {"crash", true},
                          {"timeout", true},
                          {"known failure", true},
                          {"unsupported", true},
                          {"too large", true}}};
  for (const Row& row : rows_) {
    const Counts& counts = row.counts;
    table.rows.push_back(
        {row.backend + (row.peer ? " (peer)" : ""), row.isa + (row.emulated ? " (emulated)" : ""),
         std::to_string(row.threads), std::to_string(counts.of(Status::pass)),
         std::to_string(counts.of(Status::fail)), blank_if_zero(counts.of(Status::crash)),
         blank_if_zero(counts.of(Status::timeout)), blank_if_zero(counts.of(Status::known_failure)),
         blank_if_zero(counts.of(Status::unsupported) - counts.too_large),
         blank_if_zero(counts.too_large)});
  }
  return table;
}

Table Tally::declines() const {
  Table table{.columns = {{"declined by"}, {"cases", true}, {"because"}}};
  for (const auto& [backend, reasons] : reasons_) {
    std::vector<std::pair<std::string, Index>> ranked(reasons.begin(), reasons.end());
    std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) {
      return std::pair(a.first != kOtherReasons, a.second) >
             std::pair(b.first != kOtherReasons, b.second);
    });
    Index others = 0;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
      const auto& [reason, cases] = ranked[rank];
      if (rank < kReasonsShown && reason != kOtherReasons) {
        table.rows.push_back({backend, std::to_string(cases), reason});
      } else {
        others += cases;
      }
    }
    if (others > 0) table.rows.push_back({backend, std::to_string(others), kOtherReasons});
  }
  return table;
}

}  // namespace assay
