// The sections that say what passed, what failed and what was declined.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/tally.h"

namespace assay {
namespace {

template <class Visit>
void for_each_record(const std::vector<Run>& runs, Visit visit) {
  for (const Run& run : runs) {
    for (const Record& record : run.records) visit(record);
  }
}

std::string backend_label(const Record& record) {
  return record.backend + (record.peer ? " (peer)" : "");
}

std::string source_type(const Record& record) {
  const std::string types = problem_field(record, "dtype");
  return types.empty() ? "unknown" : types.substr(0, types.find(':'));
}

Cell tile(const Counts& counts, bool peer) {
  const Index failed = counts.failures(), declined = counts.of(Status::unsupported);
  const Index known = counts.of(Status::known_failure);
  if (failed > 0) {
    return {fmt::format("{} of {} fail", failed, counts.checked()), -static_cast<double>(failed),
            peer ? Tone::warning : Tone::bad};
  }
  if (counts.checked() == 0) return {fmt::format("{} declined", declined), 0, Tone::faint};
  std::string text = fmt::format("{} pass", counts.of(Status::pass));
  if (known > 0) text += fmt::format(", {} known to fail", known);
  if (declined > 0) text += fmt::format(", {} declined", declined);
  return {text, counts.checked(), known > 0 ? Tone::warning : Tone::good};
}

struct FailureKind {
  const Record* first = nullptr;
  Index count = 0;
};

std::vector<Finding> commonest_failures(const std::vector<const Record*>& failures) {
  constexpr std::size_t kMostKinds = 3;
  std::map<std::string, FailureKind> by_phrase;
  for (const Record* record : failures) {
    if (record->peer || !is_failure(record->status)) continue;
    const std::string phrase = fmt::format("of {} on {}, {} ({}{}{})", problem_field(*record, "op"),
                                           record->backend, record->isa, name(record->status),
                                           record->check.empty() ? "" : ": ", record->check);
    ++by_phrase.try_emplace(phrase, FailureKind{record}).first->second.count;
  }
  std::vector<std::pair<std::string, FailureKind>> kinds(by_phrase.begin(), by_phrase.end());
  std::stable_sort(kinds.begin(), kinds.end(),
                   [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
  kinds.resize(std::min(kinds.size(), kMostKinds));
  std::vector<Finding> findings;
  for (const auto& [phrase, kind] : kinds) {
    findings.push_back({Tone::bad, fmt::format("{} {}, first {}.", counted(kind.count, "failure"),
                                               phrase, case_label(*kind.first))});
  }
  return findings;
}

}  // namespace

Part matrix_part(const std::vector<Run>& runs) {
  // Peers sort last, and so does a row without failures.
  using Key = std::tuple<bool, std::string, std::string, std::string>;
  std::map<Key, std::map<std::string, Counts>> grid;
  std::set<std::string> types;
  for_each_record(runs, [&](const Record& record) {
    const Key key = {record.peer, backend_label(record),
                     record.isa + (record.emulated ? " (emulated)" : ""),
                     problem_field(record, "op")};
    const std::string& type = *types.insert(source_type(record)).first;
    ++grid[key][type].by_status.at(static_cast<std::size_t>(record.status));
  });

  Section section{.id = "matrix",
                  .title = "Pass and fail",
                  .note =
                      "By operator, ISA and the type of the source. A peer's failures do not "
                      "count towards the verdict.",
                  .columns = {{"Backend"}, {"ISA"}, {"Operator"}}};
  for (const std::string& type : types) section.columns.push_back({type, CellKind::tile});
  for (const auto& [key, by_type] : grid) {
    auto& row = section.rows.emplace_back();
    row = {{std::get<1>(key)}, {std::get<2>(key)}, {std::get<3>(key)}};
    for (const std::string& type : types) {
      row.push_back(by_type.contains(type) ? tile(by_type.at(type), std::get<0>(key)) : Cell{});
    }
  }
  std::stable_partition(section.rows.begin(), section.rows.end(), [](const auto& row) {
    return std::any_of(row.begin(), row.end(), [](const Cell& c) { return c.tone == Tone::bad; });
  });
  return {std::move(section)};
}

Part failures_part(const std::vector<Run>& runs) {
  std::vector<const Record*> failures;
  for_each_record(runs, [&](const Record& record) {
    if (is_failure(record.status) || record.status == Status::known_failure)
      failures.push_back(&record);
  });
  const auto counts = [](const Record* record) {
    return !record->peer && is_failure(record->status);
  };
  std::stable_partition(failures.begin(), failures.end(), counts);

  Section section{
      .id = "failures",
      .title = "Failures",
      .note = "Each command repeats one check. Known failures and those of peers come last.",
      .columns = {{"Status", CellKind::badge},
                  {"Case"},
                  {"Target"},
                  {"Check"},
                  {"Why"},
                  {"Replay", CellKind::command}}};
  for (const Record* record : failures) {
    Cell status = status_cell(record->status);
    if (!counts(record)) status.tone = Tone::warning;
    section.rows.push_back({status,
                            {case_label(*record)},
                            {target_label(*record) + (record->peer ? " (peer)" : "")},
                            {record->check},
                            {record->message},
                            {record->replay}});
  }
  std::vector<Finding> findings = commonest_failures(failures);
  if (findings.empty()) {
    findings.push_back(
        {Tone::warning,
         fmt::format("Failures that do not count, being known or a peer's: {}.", failures.size())});
  }
  return {std::move(section), std::move(findings)};
}

Part declines_part(const std::vector<Run>& runs) {
  Tally tally;
  for_each_record(runs, [&](const Record& record) { tally.add(record); });
  Part part{{.id = "declined",
             .title = "Declined",
             .note = "The commonest reasons that each backend gave.",
             .columns = {{"Backend"}, {"Cases", CellKind::number}, {"Because"}}}};
  for (const auto& row : tally.declines().rows) {
    part.section.rows.push_back({{row[0]}, count_cell(std::stoll(row[1])), {row[2]}});
  }
  const Index declined = tally.total().of(Status::unsupported) - tally.total().too_large;
  if (declined > 0) {
    part.findings.push_back({Tone::warning, fmt::format("{} declined, and so not checked.",
                                                        counted(declined, "case"))});
  }
  return part;
}

Part results_part(const std::vector<Run>& runs) {
  Part part{{.id = "results",
             .title = "All results",
             .columns = {{"Status", CellKind::badge},
                         {"Suite"},
                         {"Name"},
                         {"Problem"},
                         {"Direction"},
                         {"Type"},
                         {"Backend"},
                         {"ISA"},
                         {"Threads", CellKind::number},
                         {"Time", CellKind::number},
                         {"Implementation"},
                         {"Notice"}}}};
  Index noticed = 0;
  for_each_record(runs, [&](const Record& record) {
    std::string notices;
    for (const std::string& notice : record.notices)
      notices += (notices.empty() ? "" : "; ") + notice;
    if (!notices.empty() && noticed++ == 0) {
      part.findings.push_back(
          {Tone::warning, fmt::format("Notice on {}: {}", case_label(record), notices)});
    }
    part.section.rows.push_back({status_cell(record.status),
                                 {record.suite},
                                 {record.name},
                                 {shape_of(record)},
                                 {problem_field(record, "dir")},
                                 {problem_field(record, "dtype")},
                                 {backend_label(record)},
                                 {record.isa},
                                 count_cell(record.threads),
                                 record.timing ? seconds_cell(record.timing->median_s) : Cell{},
                                 {record.impl},
                                 {notices}});
  });
  if (noticed > 1)
    part.findings.back().text += fmt::format(" ({} more have notices).", noticed - 1);
  return part;
}

}  // namespace assay
