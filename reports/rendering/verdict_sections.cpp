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

// A sweep's failures that were shrunk to one form, or else one failure.
using FailureGroup = std::vector<const Record*>;

std::vector<FailureGroup> grouped(const std::vector<const Record*>& failures) {
  std::vector<FailureGroup> groups;
  std::map<std::string, std::size_t> places;
  for (const Record* record : failures) {
    std::size_t place = groups.size();
    if (record->original) {
      const std::string form = fmt::format("{} {} {} {}", backend_label(*record), record->isa,
                                           name(record->status), one_line_form(record->problem));
      place = places.try_emplace(form, place).first->second;
    }
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(record);
  }
  return groups;
}

Cell group_tags(const FailureGroup& group) {
  std::set<std::string> distinct;
  for (const Record* record : group) distinct.insert(tags_cell(*record).text);
  Cell tags;
  for (const std::string& one : distinct) tags.text += one + ' ';
  return tags;
}

std::string notices_of(const Record& record) {
  std::string notices;
  for (const std::string& notice : record.notices)
    notices += (notices.empty() ? "" : "; ") + notice;
  return notices;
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

  Section section{
      .id = "matrix",
      .title = "Pass and fail",
      .note =
          "By operator, ISA and the type of the source, as drawn. A peer's failures do not "
          "count towards the verdict.",
      .columns = {{"Backend"}, {"ISA"}, {"Operator"}}};
  for (const std::string& type : types) section.columns.push_back({type, CellKind::tile});
  section.columns.push_back(kTagsHeading);
  for (const auto& [key, by_type] : grid) {
    auto& row = section.rows.emplace_back();
    row = {{std::get<1>(key)}, {std::get<2>(key)}, {std::get<3>(key)}};
    for (const std::string& type : types) {
      row.push_back(by_type.contains(type) ? tile(by_type.at(type), std::get<0>(key)) : Cell{});
    }
    // A narrow window may hide the tile.
    if (std::ranges::count(row, Tone::bad, &Cell::tone) > 0)
      row[0].tone = row[1].tone = row[2].tone = Tone::bad;
    row.push_back({row[1].text + ' ' + row[2].text});
    for (const auto& entry : by_type) row.back().text += ' ' + entry.first;
  }
  std::stable_partition(section.rows.begin(), section.rows.end(),
                        [](const auto& row) { return row[0].tone == Tone::bad; });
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

  Section section{.id = "failures",
                  .title = "Failures",
                  .note =
                      "Each command repeats one check. A sweep's failures are grouped by their "
                      "shrunk form. Known failures and those of peers come last.",
                  .columns = {{"Status", CellKind::badge},
                              {"Cases", CellKind::number},
                              {"Case"},
                              {"Target"},
                              {"Check"},
                              {"Why"},
                              {"First drawn as"},
                              {"Shrunk to"},
                              {"Contract"},
                              {"Would pass under"},
                              {"Backtrace"},
                              {"Replay", CellKind::command},
                              kTagsHeading}};
  for (const FailureGroup& group : grouped(failures)) {
    const Record* record = group.front();
    const std::optional<Value>& drawn = record->original;
    Cell status = status_cell(record->status);
    if (!counts(record)) status.tone = Tone::warning;
    section.rows.push_back({status,
                            drawn ? count_cell(std::ssize(group)) : Cell{},
                            {case_label(*record)},
                            {target_label(*record) + (record->peer ? " (peer)" : "")},
                            {record->check},
                            {record->message},
                            {drawn ? one_line_form(*drawn) : ""},
                            {drawn ? one_line_form(record->problem) : ""},
                            {contract_of(*record)},
                            {record->excused_by},
                            {backtrace_of(*record)},
                            {record->replay},
                            group_tags(group)});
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
             .note = "The commonest reasons that each backend gave. All results has the reason for "
                     "each case.",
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
                         {"Bound used", CellKind::number},
                         {"Ulps", CellKind::number},
                         {"Relative RMS", CellKind::number},
                         {"Why"},
                         {"Contract"},
                         {"Implementation"},
                         {"Notice"},
                         kTagsHeading}}};
  Index noticed = 0;
  for_each_record(runs, [&](const Record& record) {
    const std::string notices = notices_of(record);
    const std::optional<Headroom>& headroom = record.headroom;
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
                                 count_cell(drawn_threads(record)),
                                 record.timing ? seconds_cell(record.timing->median_s) : Cell{},
                                 headroom ? share_cell(headroom->bound_used) : Cell{},
                                 headroom ? figure_cell(headroom->max_ulps) : Cell{},
                                 headroom ? figure_cell(headroom->relative_rms) : Cell{},
                                 {record.status == Status::pass ? "" : record.message},
                                 {contract_of(record)},
                                 {record.impl},
                                 {notices},
                                 {tags_cell(record).text + ' ' + std::string(name(record.status)) +
                                  (record.status == Status::unsupported ? " declined" : "")}});
  });
  if (noticed > 1)
    part.findings.back().text += fmt::format(" ({} more have notices).", noticed - 1);
  return part;
}

}  // namespace assay
