// The sections that look across runs.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/tally.h"

namespace assay {
namespace {

// One suite under one set of conditions: by run, then each layer's weighted time.
using Series = std::map<std::size_t, std::map<std::string, double>>;

void add_series(Section& section, const std::vector<Run>& runs, const std::string& network,
                const std::string& target, const Series& series) {
  std::vector<std::string> shared;
  for (const auto& layer : series.begin()->second) {
    const auto has_it = [&](const auto& run) { return run.second.contains(layer.first); };
    if (std::all_of(series.begin(), series.end(), has_it)) shared.push_back(layer.first);
  }
  double first_s = 0;
  for (const auto& [run, layers] : series) {
    double seconds = 0;
    for (const std::string& key : shared) seconds += layers.at(key);
    if (seconds <= 0) return;
    if (first_s == 0) first_s = seconds;
    section.rows.push_back({{network},
                            {target},
                            count_cell(static_cast<Index>(run) + 1),
                            {runs[run].header.started},
                            {runs[run].header.commit},
                            count_cell(std::ssize(shared)),
                            seconds_cell(seconds),
                            {format_change(seconds / first_s), seconds / first_s}});
  }
}

// The command as it was typed, after the environment that bore on it.
std::string whole_command(const RunHeader& header) {
  std::string text;
  for (const std::string& setting : header.environment) {
    text += " '";
    for (const char letter : setting) text += letter == '\'' ? R"('\'')" : std::string(1, letter);
    text += '\'';
  }
  return text.empty() ? header.command : "env" + text + ' ' + header.command;
}

std::string what_was_compared(const History& history) {
  std::set<std::string> all;
  for (const auto& entry : history.against) all.insert(entry.second);
  for (const SpeedChange& speed : history.changes.speeds) all.insert(speed.against);
  return all.size() == 1 ? *all.begin() : "earlier results";
}

}  // namespace

Part changes_part(const History& history) {
  const Changes& changes = history.changes;
  Section section{
      .id = "changes",
      .title = "Changes",
      .note =
          "Each case against its baseline, or earlier runs in which it had not regressed. The "
          "intervals of one comparison hold together with 95% confidence.",
      .columns = {{"Verdict", CellKind::badge},
                  {"Case"},
                  {"Target"},
                  {"Old", CellKind::number},
                  {"New", CellKind::number},
                  {"Change", CellKind::key},
                  {"Interval"},
                  {"Against"},
                  {"Why"},
                  kTagsHeading}};
  for (const auto& [event, record, why] : changes.verdicts) {
    const Tone tone = changes.is_regression(event)   ? Tone::bad
                      : event == Event::added        ? Tone::faint
                      : event > Event::still_failing ? Tone::good
                                                     : Tone::warning;
    section.rows.push_back({{std::string(name(event)), {}, tone},
                            {case_label(*record)},
                            {target_label(*record)},
                            {},
                            {},
                            {},
                            {},
                            {history.against.at(record)},
                            {why},
                            tags_cell(*record)});
  }
  for (const SpeedChange& speed : changes.speeds) {
    const Pace pace = speed.change.pace;
    const Tone tone = pace == Pace::slower   ? Tone::bad
                      : pace == Pace::faster ? Tone::good
                                             : Tone::faint;
    section.rows.push_back({{std::string(name(pace)), {}, tone},
                            {label_of(speed)},
                            {target_label(*speed.record)},
                            seconds_cell(speed.old_s),
                            seconds_cell(speed.new_s),
                            {format_change(speed.change.ratio), speed.change.ratio},
                            {format_interval(speed.change)},
                            {speed.against},
                            {},
                            tags_cell(*speed.record)});
  }
  const auto rank = [](const std::vector<Cell>& row) {
    return row[0].tone == Tone::bad ? 0 : row[0].tone == Tone::faint ? 2 : 1;
  };
  std::stable_sort(section.rows.begin(), section.rows.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  const std::string doubt = changes.regressed() ? "" : changes.doubt();
  return {std::move(section),
          {{changes.regressed() ? Tone::bad
            : doubt.empty()     ? Tone::plain
                                : Tone::warning,
            fmt::format("Against {}: {}{}{}.", what_was_compared(history), summary(changes),
                        doubt.empty() ? "" : "; ", doubt)}}};
}

Part trend_part(const std::vector<Run>& runs) {
  Section section{.id = "trend",
                  .title = "Trend",
                  .note = "Each network's time, over the layers that all of its runs timed.",
                  .columns = {{"Network"},
                              {"Target"},
                              {"Run", CellKind::number},
                              {"Started"},
                              {"Commit"},
                              {"Layers", CellKind::number},
                              {"Time", CellKind::number},
                              {"Since the first", CellKind::number}}};
  if (runs.size() < 2) return {section};
  const bool one_cpu = std::all_of(runs.begin(), runs.end(), [&](const Run& run) {
    return run.header.machine.cpu == runs.front().header.machine.cpu;
  });
  std::map<std::pair<std::string, std::string>, Series> all;
  const std::vector<SuiteTypes> types = types_by_run(runs);
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const RunHeader& header = runs[at].header;
    for (const Record& record : runs[at].records) {
      if (!record.timing || record.peer || header.kind == "tune") continue;
      const std::string target = target_label(record) + (header.database.empty() ? "" : " tuned") +
                                 (record.timing->cold ? " cold" : "") +
                                 (one_cpu ? "" : " on " + header.machine.cpu);
      all[{network_label(record, types[at].of(record)), target}][at][case_key(record)] +=
          static_cast<double>(record.count) * record.timing->median_s;
    }
  }
  for (const auto& [names, series] : all) {
    if (series.size() > 1) add_series(section, runs, names.first, names.second, series);
  }
  return {std::move(section)};
}

Part runs_part(const std::vector<Run>& runs) {
  Section section{
      .id = "runs",
      .title = runs.size() > 1 ? "Runs" : "The run",
      .note = runs.size() > 1
                  ? "Where a later run repeats a case, the other sections show the later result."
                  : "",
      .columns = {{"Run", CellKind::number},
                  {"Started"},
                  {"Assay"},
                  {"Machine"},
                  {"Backends"},
                  {"Seed"},
                  {"Files", CellKind::number},
                  {"Passed", CellKind::number},
                  {"Failed", CellKind::number},
                  {"Declined", CellKind::number},
                  {"Command", CellKind::command}}};
  for (const Run& run : runs) {
    const RunHeader& header = run.header;
    Tally tally;
    for (const Record& record : run.records) tally.add(record);
    std::string backends;
    for (const BackendVersion& backend : header.backends) {
      backends +=
          fmt::format("{}{} {}", backends.empty() ? "" : "; ", backend.name, backend.version);
    }
    Cell failed = count_cell(tally.total().failures());
    if (tally.total().failures() > 0) failed.tone = Tone::bad;
    section.rows.push_back({count_cell(std::ssize(section.rows) + 1),
                            {header.started},
                            {header.version + " " + header.commit},
                            {header.machine.cpu + ", " + counted(header.machine.cores, "core")},
                            {backends},
                            {std::to_string(header.seed)},
                            count_cell(std::ssize(run.paths)),
                            count_cell(tally.total().of(Status::pass)),
                            failed,
                            count_cell(tally.total().of(Status::unsupported)),
                            {whole_command(header)}});
  }
  return {std::move(section)};
}

}  // namespace assay
