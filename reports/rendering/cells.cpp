// How numbers and statuses read in every table of a report.
#include <fmt/core.h>

#include <algorithm>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/table.h"

namespace assay {

Cell count_cell(Index count) { return {std::to_string(count), count}; }

Cell seconds_cell(double seconds) { return {format_seconds(seconds), seconds}; }

Cell decimal_cell(double number) {
  return {fmt::format("{:.{}f}", number, number < 1 ? 2 : 1), number};
}

Cell share_cell(double share) { return {format_share(share), share}; }

Cell figure_cell(double number) { return {format_figure(number), number}; }

Cell speedup_cell(double ratio) {
  constexpr double kTie = 1.03;
  return {format_ratio(ratio), ratio,
          ratio > kTie       ? Tone::good
          : ratio < 1 / kTie ? Tone::bad
                             : Tone::plain};
}

Cell status_cell(Status status) {
  return {.text = std::string(name(status)),
          .tone = is_failure(status)              ? Tone::bad
                  : status == Status::pass        ? Tone::good
                  : status == Status::unsupported ? Tone::faint
                                                  : Tone::warning};
}

Cell tags_cell(const Record& record) {
  std::string types = problem_field(record, "dtype");
  std::ranges::replace(types, ':', ' ');
  return {fmt::format("{} {} {} {} {}", problem_field(record, "op"), problem_field(record, "dir"),
                      types, record.backend, record.isa)};
}

}  // namespace assay
