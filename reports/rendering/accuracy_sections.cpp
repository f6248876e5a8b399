// The sections that say how accurate the passing kernels were, and under which contracts.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/tally.h"

namespace assay {

Part accuracy_part(const std::vector<Run>& runs) {
  struct Group {
    const Record* closest = nullptr;  // To its bound.
    Headroom most;
    Index cases = 0;
  };
  std::map<std::array<std::string, 5>, Group> groups;
  for_each_record(runs, [&](const Record& record) {
    if (record.status != Status::pass || !record.headroom) return;
    Group& group = groups[{backend_label(record), record.isa, problem_field(record, "op"),
                           problem_field(record, "dtype"), contract_of(record)}];
    if (group.cases++ == 0 || record.headroom->bound_used > group.most.bound_used)
      group.closest = &record;
    group.most = larger_of(group.most, *record.headroom);
  });

  Section section{.id = "accuracy",
                  .title = "Accuracy",
                  .note =
                      "The largest figures among the cases that passed. A case fails when an "
                      "element uses more than all of its allowed error. Ulps are units of the "
                      "output's last place, so they are large where a result is near zero.",
                  .columns = {{"Backend"},
                              {"ISA"},
                              {"Operator"},
                              {"Type"},
                              {"Cases", CellKind::number},
                              {"Bound used", CellKind::number},
                              {"Ulps", CellKind::number},
                              {"Relative RMS", CellKind::number},
                              {"Closest to its bound"},
                              {"Contract"},
                              kTagsHeading}};
  for (const auto& [key, group] : groups) {
    const auto& [backend, isa, op, type, contract] = key;
    section.rows.push_back({{backend},
                            {isa},
                            {op},
                            {type},
                            count_cell(group.cases),
                            share_cell(group.most.bound_used),
                            figure_cell(group.most.max_ulps),
                            figure_cell(group.most.relative_rms),
                            {case_label(*group.closest)},
                            {contract},
                            tags_cell(*group.closest)});
  }
  std::ranges::stable_sort(section.rows,
                           [](const auto& a, const auto& b) { return a[5].number > b[5].number; });
  return {std::move(section)};
}

Part contracts_part(const std::vector<Run>& runs) {
  Tally tally;
  for_each_record(runs, [&](const Record& record) { tally.add(record); });
  Part part{{.id = "contracts",
             .title = "Contracts",
             .note = "Conditions that a plan or a suite declared. Each relaxes one check.",
             .columns = {{"Backend"}, {"Cases", CellKind::number}, {"Contract"}}}};
  for (const auto& row : tally.contracts().rows) {
    part.section.rows.push_back({{row[0]}, count_cell(std::stoll(row[1])), {row[2]}});
  }
  if (const Index cases = tally.total().under_contract; cases > 0) {
    part.findings.push_back(
        {Tone::plain, fmt::format("{} passed under a contract.", counted(cases, "case"))});
  }
  return part;
}

}  // namespace assay
