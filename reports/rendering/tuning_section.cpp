// The section on tuned against default times.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/comparing/default_plan.h"
#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using Row = std::vector<Cell>;

bool is_tuned(const Run& run, const Record& record) {
  return run.header.kind == "tune" ? !record.schedule.empty() : !run.header.database.empty();
}

}  // namespace

Part tuning_part(const std::vector<Run>& runs) {
  Part part{{.id = "tuning",
             .title = "Tuned against default",
             .note = "From a search, or from one benchmark with a tuning database and one without.",
             .columns = {{"Network"},
                         {"Layer"},
                         {"Target"},
                         {"Default", CellKind::number},
                         {"Tuned", CellKind::number},
                         {"Gain", CellKind::key},
                         {"Schedule"},
                         kTagsHeading}}};
  const auto has_tuning = [](const Run& run) {
    return run.header.kind == "tune" || !run.header.database.empty();
  };
  if (std::none_of(runs.begin(), runs.end(), has_tuning)) return part;

  std::map<std::string, const Record*> defaults;
  std::vector<std::pair<std::string, const Record*>> tuned;
  std::vector<const Record*> timed;
  std::map<std::string, std::set<std::string>> impls;  // By backend.
  for (const Run& run : runs) {
    for (const Record& record : run.records) {
      if (!record.timing || record.peer || record.status != Status::pass) continue;
      timed.push_back(&record);
      impls[record.backend].insert(record.impl);
      std::string key = fmt::format("{} {} {} {} {}", run.header.kind, run.header.machine.cpu,
                                    record.timing->cold, target_label(record), case_key(record));
      if (is_tuned(run, record)) {
        tuned.emplace_back(std::move(key), &record);
      } else {
        defaults[key] = &record;
      }
    }
  }
  const SuiteTypes types(timed);
  double default_s = 0, tuned_s = 0;
  for (const auto& [key, record] : tuned) {
    if (!defaults.contains(key)) continue;
    const bool is_default =
        tuned_is_default(*defaults.at(key), *record, impls[record->backend].size() > 1);
    const double before = defaults.at(key)->timing->median_s,
                 after = is_default ? before : record->timing->median_s;
    default_s += static_cast<double>(record->count) * before;
    tuned_s += static_cast<double>(record->count) * after;
    part.section.rows.push_back({{network_label(*record, types.of(*record))},
                                 {layer_label(*record)},
                                 {target_label(*record)},
                                 seconds_cell(before),
                                 seconds_cell(after),
                                 speedup_cell(before / after),
                                 {is_default                 ? "the default"
                                  : record->schedule.empty() ? record->impl
                                                             : record->schedule},
                                 tags_cell(*record)});
  }
  auto& rows = part.section.rows;
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a[5].number > b[5].number; });
  if (tuned_s > 0) {
    part.findings.push_back(
        {Tone::plain, fmt::format("Tuning gives {} over {}.", format_ratio(default_s / tuned_s),
                                  counted(std::ssize(rows), "layer"))});
  }
  return part;
}

}  // namespace assay
