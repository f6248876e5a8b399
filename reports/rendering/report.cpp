#include "reports/rendering/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/tally.h"

namespace assay {
namespace {

constexpr std::size_t kMostFindings = 7;

// A run that repeats a case under the same conditions takes the place of the earlier one. Another
// seed is other data, so it clears no failure.
void drop_repeated(std::vector<Run>& runs) {
  std::unordered_set<std::string> later;
  for (auto run = runs.rbegin(); runs.size() > 1 && run != runs.rend(); ++run) {
    const RunHeader& header = run->header;
    const std::string conditions = fmt::format("{} {} {} {} ", header.kind, header.machine.cpu,
                                               header.database.empty(), is_cold(run->records));
    std::unordered_set<std::string> own;
    std::erase_if(run->records, [&](const Record& record) {
      const bool by_threads = header.kind != "sweep";  // It shrinks the threads of a failure.
      const std::string key = conditions + (record.peer ? "peer " : "own ") +
                              (by_threads ? target_label(record) : record.backend) +
                              case_key(record);
      const std::string seeded = fmt::format("{} {}", header.seed, key);
      own.insert({key, seeded});
      return later.contains(is_failure(record.status) ? seeded : key);
    });
    later.merge(own);
  }
}

std::vector<std::string> regressions_of(const History& history) {
  std::vector<std::string> regressions;
  const auto add = [&](const std::string& label, const Record& record, const std::string& against,
                       const std::string& what) {
    regressions.push_back(
        fmt::format("{} on {}, against {}: {}", label, target_label(record), against, what));
  };
  for (const auto& [event, record, why] : history.changes.verdicts) {
    if (history.changes.is_regression(event) && !is_failure(record->status))
      add(case_label(*record), *record, history.against.at(record),
          fmt::format("{} ({})", name(event), why));
  }
  for (const SpeedChange& speed : history.changes.speeds) {
    if (speed.change.pace != Pace::slower) continue;
    add(label_of(speed), *speed.record, speed.against,
        fmt::format("slower by {} ({})", format_change(speed.change.ratio),
                    format_interval(speed.change)));
  }
  return regressions;
}

void drop_empty_columns(Section& section) {
  for (auto at = std::ssize(section.columns); at-- > 0;) {
    const auto is_blank = [at](const std::vector<Cell>& row) { return row[at].text.empty(); };
    if (!std::all_of(section.rows.begin(), section.rows.end(), is_blank)) continue;
    section.columns.erase(section.columns.begin() + at);
    for (std::vector<Cell>& row : section.rows) row.erase(row.begin() + at);
  }
}

void add(Report& report, Part part) {
  if (part.section.rows.empty()) return;
  drop_empty_columns(part.section);
  for (Finding& finding : part.findings) {
    finding.section = part.section.id;
    report.findings.push_back(std::move(finding));
  }
  report.sections.push_back(std::move(part.section));
}

void conclude(Report& report) {
  Tally tally;
  double min_checked = 0;
  for (const Run& run : report.standing) {
    if (!run.records.empty()) min_checked = std::max(min_checked, run.header.min_checked);
    for (const Record& record : run.records) tally.add(record);
    report.gaps.insert(report.gaps.end(), run.gaps.begin(), run.gaps.end());
  }
  const Counts& counts = tally.total();
  if (counts.too_large > 0) {
    report.gaps.push_back(counted(counts.too_large, "case") + " did not run, for the memory limit");
  }
  const Ruling ruling = conclude(tally, min_checked);
  report.counts = to_string(counts) + (ruling.caveat.empty() ? "" : "; " + ruling.caveat);
  if (ruling.conclusion == Conclusion::incomplete && report.gaps.empty()) {
    report.gaps.push_back(ruling.caveat);
  }
  if (ruling.conclusion == Conclusion::failed && counts.failures() == 0) {
    report.regressions.push_back(ruling.caveat);
  }
  report.conclusion = ruling.conclusion == Conclusion::failed ? Conclusion::failed
                      : !report.regressions.empty()           ? Conclusion::regressed
                      : !report.gaps.empty()                  ? Conclusion::incomplete
                                                              : ruling.conclusion;
  for (const std::string& gap : report.gaps) {
    report.findings.push_back({Tone::bad, "Incomplete: " + gap + ".", "runs"});
  }
}

std::string conditions_of(const std::vector<Run>& runs) {
  const RunHeader& header = runs.back().header;
  return fmt::format("{}{} · {}, {} · Assay {} ({})",
                     runs.size() > 1 ? fmt::format("{} runs, the latest ", runs.size()) : "",
                     header.started, header.machine.cpu, counted(header.machine.cores, "core"),
                     header.version, header.commit);
}

// A run goes on measuring its arithmetic peak after it has written its header.
void raise_peaks(Run& run) {
  for (Peak& peak : run.header.peaks) {
    for (const Record& record : run.records) {
      if (!record.timing || record.isa != peak.isa || record.threads != peak.threads) continue;
      peak.flops_per_s = std::max(peak.flops_per_s, record.timing->peak_flops_per_s);
    }
  }
}

// The latest measurement at each ISA and thread count.
std::vector<Peak> peaks_of(const std::vector<Run>& runs) {
  std::vector<Peak> peaks;
  for (const Run& run : runs) {
    for (const Peak& peak : run.header.peaks) {
      std::erase_if(peaks, [&](const Peak& old) {
        return old.isa == peak.isa && old.threads == peak.threads;
      });
      peaks.push_back(peak);
    }
  }
  return peaks;
}

}  // namespace

Report make_report(std::vector<Run> runs, const std::string& title) {
  Report report{.title = title, .conditions = conditions_of(runs)};
  const History found = history_of(runs);
  report.regressions = regressions_of(found);
  Part changes = changes_part(found);
  // An earlier run's baseline is history, but the latest one was asked for.
  if (const std::string& baseline = runs.back().header.baseline;
      !baseline.empty() && !runs.back().records.empty() &&
      compare_with_baseline(runs.back().records, baseline, {}).compared_nothing()) {
    report.gaps.push_back("nothing could be compared with the baseline " + baseline);
  }
  for (Run& run : runs) raise_peaks(run);
  report.peaks = peaks_of(runs);
  Part trend = trend_part(runs), history = runs_part(runs);
  const Networks networks = networks_of(runs);
  drop_repeated(runs);
  report.standing = std::move(runs);
  conclude(report);

  add(report, matrix_part(report.standing));
  const bool failed = report.conclusion == Conclusion::failed;
  if (failed) add(report, failures_part(report.standing));
  add(report, std::move(changes));
  if (!found.uncompared.empty()) {
    const std::size_t more = found.uncompared.size() - 1;
    report.findings.push_back(
        {Tone::warning,
         found.uncompared.back() +
             (more > 0 ? fmt::format(" The like holds for {} more.", more) : ""),
         "runs"});
  }
  for (Part& part : speed_parts(report.standing, networks)) add(report, std::move(part));
  add(report, tuning_part(report.standing));
  add(report, std::move(trend));
  if (!failed) add(report, failures_part(report.standing));  // Only known ones, and peers'.
  add(report, accuracy_part(report.standing));
  add(report, contracts_part(report.standing));
  add(report, declines_part(report.standing));
  add(report, results_part(report.standing));
  add(report, std::move(history));

  std::stable_partition(report.findings.begin(), report.findings.end(),
                        [](const Finding& finding) { return finding.tone == Tone::bad; });
  report.findings.resize(std::min(report.findings.size(), kMostFindings));
  return report;
}

}  // namespace assay
