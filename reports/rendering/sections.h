// The tables of a report, each made from runs alone. They may come out with no rows.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/comparing/history.h"
#include "reports/rendering/report.h"
#include "reports/summaries/speed.h"

namespace assay {

// A section, and what it has to say at the top of the report.
struct Part {
  Section section;
  std::vector<Finding> findings;
};

template <class Visit>
void for_each_record(const std::vector<Run>& runs, Visit visit) {
  for (const Run& run : runs) {
    for (const Record& record : run.records) visit(record);
  }
}

Part matrix_part(const std::vector<Run>& runs);
Part failures_part(const std::vector<Run>& runs);
Part declines_part(const std::vector<Run>& runs);
Part results_part(const std::vector<Run>& runs);

Part accuracy_part(const std::vector<Run>& runs);
Part contracts_part(const std::vector<Run>& runs);

// What only whole runs tell, before they lose the records that later ones repeat.
struct Networks {
  std::vector<SuiteTypes> types;        // For each run.
  std::map<std::string, Index> layers;  // By suite: the most that one total has.
};
Networks networks_of(const std::vector<Run>& runs);

// By network, by layer, on the roofline, and by the time to win.
std::vector<Part> speed_parts(const std::vector<Run>& runs, const Networks& networks);
Part tuning_part(const std::vector<Run>& runs);

Part changes_part(const History& history);
Part trend_part(const std::vector<Run>& runs);
Part runs_part(const std::vector<Run>& runs);

Cell count_cell(Index count);
Cell seconds_cell(double seconds);
Cell decimal_cell(double number);
Cell share_cell(double share);    // "85%"
Cell speedup_cell(double ratio);  // "1.25x"; above 1 is good.
Cell figure_cell(double number);  // "3.1e-07"
Cell status_cell(Status status);

inline const Heading kTagsHeading = {"Tags", CellKind::tags};
Cell tags_cell(const Record& record);

}  // namespace assay
