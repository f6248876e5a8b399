// A report as a value: a verdict, the few things to look at, and tables. It is worked out once, so
// the page, the Markdown and the JUnit file cannot disagree.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/comparing/changes.h"
#include "reports/records/merging.h"
#include "reports/summaries/conclusion.h"

namespace assay {

enum class Tone { plain, good, bad, warning, faint };

struct Cell {
  std::string text;
  std::optional<double> number;  // What sorts and what is drawn, where the text stands for one.
  Tone tone = Tone::plain;
};

// `key` is the number that a section is about, which a narrow window keeps in sight. `tags` are not
// shown: they are the row's operator, types and target, as whole words for the page's filter.
enum class CellKind { text, number, key, badge, tile, command, tags };

struct Heading {
  std::string title;
  CellKind kind = CellKind::text;
};

struct Section {
  std::string id, title, note;
  std::vector<Heading> columns;
  std::vector<std::vector<Cell>> rows;  // What matters most comes first.
};

struct Finding {
  Tone tone = Tone::plain;
  std::string text;
  std::string section;  // The id of the one that says more.
};

struct Report {
  Conclusion conclusion = Conclusion::passed;
  std::string title, counts, conditions;
  std::vector<Finding> findings;
  std::vector<Section> sections;  // None is empty, and none has an empty column.
  std::vector<Peak> peaks;

  // Each run, less the records that a later run repeated. The verdict is on these.
  std::vector<Run> standing;
  std::vector<std::string> gaps;         // Why they are not all that was asked for.
  std::vector<std::string> regressions;  // Those that stand, other than failures.
};

// The runs come oldest first, and there is at least one.
Report make_report(std::vector<Run> runs, const std::string& title);

}  // namespace assay
