#include "reports/summaries/tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "reports/records/naming.h"

namespace assay {
namespace {

// A backend that puts sizes in its reasons would otherwise make one for each problem.
constexpr std::size_t kReasonsKept = 200, kReasonsShown = 8;
constexpr const char* kOtherReasons = "(other reasons)";
constexpr const char* kOtherContracts = "(other contracts)";

using Texts = std::map<std::string, Index>;

void count(Texts& texts, const std::string& text, const char* others) {
  ++texts[texts.size() < kReasonsKept || texts.contains(text) ? text : others];
}

void add_commonest(Table& table, const std::map<std::string, Texts>& by_backend,
                   std::string_view others) {
  for (const auto& [backend, texts] : by_backend) {
    std::vector<std::pair<std::string, Index>> ranked(texts.begin(), texts.end());
    std::stable_sort(ranked.begin(), ranked.end(), [others](const auto& a, const auto& b) {
      return std::pair(a.first != others, a.second) > std::pair(b.first != others, b.second);
    });
    Index rest = 0;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
      const auto& [text, cases] = ranked[rank];
      if (rank < kReasonsShown && text != others) {
        table.rows.push_back({backend, std::to_string(cases), text});
      } else {
        rest += cases;
      }
    }
    if (rest > 0) table.rows.push_back({backend, std::to_string(rest), std::string(others)});
  }
}

void count(Counts& counts, const Record& record) {
  ++counts.by_status.at(static_cast<std::size_t>(record.status));
  if (record.status == Status::pass && record.weak) ++counts.weak;
  if (record.status == Status::pass && record.empty) ++counts.empty;
  if (record.status == Status::pass && record.sampled < 1) ++counts.sampled;
  if (record.status == Status::pass && !contract_of(record).empty()) ++counts.under_contract;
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

Headroom larger_of(const Headroom& a, const Headroom& b) {
  return {std::max(a.bound_used, b.bound_used), std::max(a.max_ulps, b.max_ulps),
          std::max(a.relative_rms, b.relative_rms)};
}

void Tally::add(const Record& record) {
  const int threads = drawn_threads(record);
  // A sweep draws its thread counts in any order; each backend's rows stay together, and ascend.
  const auto is_alike = [&record](const Row& one) {
    return std::tie(one.backend, one.isa, one.peer) ==
           std::tie(record.backend, record.isa, record.peer);
  };
  auto row = std::find_if(rows_.begin(), rows_.end(), is_alike);
  while (row != rows_.end() && is_alike(*row) && row->threads < threads) ++row;
  if (row == rows_.end() || !is_alike(*row) || row->threads != threads) {
    row = rows_.insert(row, {record.backend, record.isa, threads, record.peer});
  }
  row->emulated = row->emulated || record.emulated;
  count(row->counts, record);
  if (!record.peer) {
    count(total_, record);
    count(by_backend_[record.backend], record);
  }

  if (record.status == Status::unsupported && record.check != kMemoryLimitCheck) {
    count(reasons_[record.backend], record.message, kOtherReasons);
  }
  if (record.status == Status::unsupported) return;
  if (const std::string contract = contract_of(record); !contract.empty()) {
    count(contracts_[record.backend], contract, kOtherContracts);
  }
  if (record.status == Status::pass && record.headroom) {
    row->most = larger_of(row->most.value_or(Headroom{}), *record.headroom);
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
                          {"too large", true},
                          {"bound used", true},
                          {"ulps", true},
                          {"relative rms", true}}};
  for (const Row& row : rows_) {
    const Counts& counts = row.counts;
    table.rows.push_back(
        {row.backend + (row.peer ? " (peer)" : ""), row.isa + (row.emulated ? " (emulated)" : ""),
         std::to_string(row.threads), std::to_string(counts.of(Status::pass)),
         std::to_string(counts.of(Status::fail)), blank_if_zero(counts.of(Status::crash)),
         blank_if_zero(counts.of(Status::timeout)), blank_if_zero(counts.of(Status::known_failure)),
         blank_if_zero(counts.of(Status::unsupported) - counts.too_large),
         blank_if_zero(counts.too_large)});
    if (const std::optional<Headroom>& most = row.most) {
      table.rows.back().insert(table.rows.back().end(),
                               {format_share(most->bound_used), format_figure(most->max_ulps),
                                format_figure(most->relative_rms)});
    }
    table.rows.back().resize(table.columns.size());
  }
  return table;
}

Table Tally::declines() const {
  Table table{.columns = {{"declined by"}, {"cases", true}, {"because"}}};
  add_commonest(table, reasons_, kOtherReasons);
  return table;
}

Table Tally::contracts() const {
  Table table{.columns = {{"checked on"}, {"cases", true}, {"under the contract"}}};
  add_commonest(table, contracts_, kOtherContracts);
  return table;
}

}  // namespace assay
