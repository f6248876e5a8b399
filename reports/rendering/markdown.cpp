#include <fmt/core.h>

#include <algorithm>

#include "reports/rendering/escaping.h"
#include "reports/rendering/formats.h"

namespace assay {
namespace {

// GitHub refuses a comment of more than 65,536 characters.
constexpr std::size_t kMostBytes = 60000, kMostCellBytes = 300, kMostCommandBytes = 2000;

// These have a row for every layer, and belong on the page.
bool is_too_detailed(const Section& section) {
  return section.id == "layers" || section.id == "roofline" || section.id == "results";
}

std::size_t rows_shown(const Section& section) {
  const bool is_overview = section.id == "matrix" || section.id == "networks";
  return std::min<std::size_t>(section.rows.size(), is_overview ? 40 : 10);
}

std::string shortened(const std::string& text) {
  if (text.size() <= kMostCellBytes) return escape_markdown(text);
  std::size_t end = kMostCellBytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
  return escape_markdown(text.substr(0, end)) + "…";
}

// Nothing is escaped between fences, so the fence must be longer than any in the text.
std::string fenced(const std::string& lines) {
  std::string fence = "```";
  while (lines.find(fence) != std::string::npos) fence += '`';
  return fmt::format("\n{0}sh\n{1}{0}\n", fence, lines);
}

std::string to_markdown(const Section& section) {
  std::string text = fmt::format("\n### {}\n\n", section.title), rule, commands;
  if (!section.note.empty()) text += escape_markdown(section.note) + "\n\n";
  for (const Heading& column : section.columns) {
    if (column.kind == CellKind::command || column.kind == CellKind::tags) continue;
    text += "| " + shortened(column.title) + ' ';
    rule += column.kind == CellKind::number || column.kind == CellKind::key ? "|--:" : "|---";
  }
  text += "|\n" + rule + "|\n";
  for (std::size_t row = 0; row < rows_shown(section); ++row) {
    for (std::size_t at = 0; at < section.columns.size(); ++at) {
      const Cell& cell = section.rows[row][at];
      if (section.columns[at].kind == CellKind::tags) continue;
      if (section.columns[at].kind != CellKind::command) {
        text += fmt::format("| {0}{1}{0} ", cell.tone == Tone::bad ? "**" : "",
                            shortened(section.columns[at].title == "Backtrace"
                                          ? cell.text.substr(0, cell.text.find('\n'))
                                          : cell.text));
      } else if (cell.text.size() > kMostCommandBytes) {
        commands += "# This command is too long to show; it is in the results file.\n";
      } else {
        commands += without_controls(cell.text) + '\n';
      }
    }
    text += "|\n";
  }
  if (const std::size_t rest = section.rows.size() - rows_shown(section); rest > 0) {
    text += fmt::format("\nAnd {} more, in the HTML report.\n", rest);
  }
  return text + (commands.empty() ? "" : fenced(commands));
}

}  // namespace

std::string to_markdown(const Report& report) {
  std::string text =
      fmt::format("## {}: {}\n\n{}.  \n{}\n", shortened(report.title), name(report.conclusion),
                  shortened(report.counts), shortened(report.conditions));
  if (!report.findings.empty()) text += '\n';
  for (const Finding& finding : report.findings) text += "- " + shortened(finding.text) + '\n';
  for (const Section& section : report.sections) {
    if (is_too_detailed(section)) continue;
    const std::string part = to_markdown(section);
    text +=
        text.size() + part.size() <= kMostBytes
            ? part
            : fmt::format("\n### {}\n\nToo long for here; see the HTML report.\n", section.title);
  }
  return text;
}

}  // namespace assay
