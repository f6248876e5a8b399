// assay report: merges results files and renders them.
#include "reports/rendering/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "harness/cli/command.h"
#include "harness/suites/files.h"
#include "harness/suites/input_error.h"
#include "problems/ops/text/scalars.h"
#include "reports/rendering/formats.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

enum class Format { html, markdown, junit, csv, records };

struct ReportOptions {
  std::vector<std::string> inputs;
  std::optional<Format> format;
  std::string out, title = "Assay";
  bool gate = false, partial = false;
};

// A format's name, or the extension of its files.
std::optional<Format> find_format(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "html" || word == "htm") return Format::html;
  if (word == "md" || word == "markdown") return Format::markdown;
  if (word == "junit" || word == "xml") return Format::junit;
  if (word == "csv") return Format::csv;
  return word == "jsonl" ? std::optional(Format::records) : std::nullopt;
}

Format parse_format(const std::string& text) {
  if (const std::optional<Format> format = find_format(text)) return *format;
  throw InputError({"--format"},
                   fmt::format("'{}' will not do; give html, md, junit, csv or jsonl", text));
}

bool goes_to_file(const ReportOptions& options) {
  return !options.out.empty() && options.out != "-";
}

Format choose_format(const ReportOptions& options) {
  if (options.format) return *options.format;
  if (!goes_to_file(options)) return Format::markdown;
  if (const auto format = find_format(options.out.substr(options.out.rfind('.') + 1)))
    return *format;
  throw InputError({"-o"}, fmt::format("the name {} tells no format; add --format", options.out));
}

void refuse_to_lose_results(const std::vector<Run>& runs, const std::string& out) {
  for (const Run& run : runs) {
    for (const std::string& input : run.paths) {
      std::error_code absent;
      if (!fs::equivalent(input, out, absent)) continue;
      throw InputError({"-o"}, fmt::format("{} is one of the inputs; name another file", out));
    }
  }
}

std::string merged_records(const std::vector<Run>& runs) {
  if (runs.size() == 1) return to_json_lines(runs.front());
  throw InputError({"--format"},
                   fmt::format("jsonl holds one run, and {} and {} are of different runs",
                               runs[0].paths.front(), runs[1].paths.front()));
}

void write_output(const ReportOptions& options, const std::string& text) {
  if (!goes_to_file(options)) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    return;
  }
  replace_file(options.out, {text});
}

int run_report(const ReportOptions& options) {
  if (options.inputs.empty())
    throw InputError({"usage"}, "name a results file, or a folder of them");
  const Format format = choose_format(options);
  std::vector<Run> runs = load_runs(options.inputs);
  if (goes_to_file(options)) refuse_to_lose_results(runs, options.out);

  bool whole = true;
  for (Run& run : runs) {
    for (std::string& gap : run.gaps) {
      gap = printable(gap);  // It holds a path, which need not be UTF-8.
      fmt::print(stderr, "assay: {}\n", gap);
      whole = false;
    }
  }
  std::string text = format == Format::csv       ? to_csv(runs)
                     : format == Format::records ? merged_records(runs)
                                                 : "";
  const Report report = make_report(std::move(runs), printable(options.title));
  if (format == Format::html) text = to_html(report);
  if (format == Format::markdown) text = to_markdown(report);
  if (format == Format::junit) text = to_junit(report);
  write_output(options, text);
  if (goes_to_file(options)) {
    fmt::print(stderr, "{}: {}. Wrote {}.\n", name(report.conclusion), report.counts,
               printable(options.out));
  }

  const Conclusion conclusion = report.conclusion;
  if (!options.gate) return whole || options.partial ? kExitPassed : kExitNothingChecked;
  if (conclusion == Conclusion::failed || conclusion == Conclusion::regressed) return kExitFailed;
  return conclusion == Conclusion::passed ? kExitPassed : kExitNothingChecked;
}

}  // namespace

Command report_command() {
  using Text = const std::string&;
  const auto options = std::make_shared<ReportOptions>();
  return {
      "report",
      "Merge results files, and render them",
      {{"RESULTS", "FILE", "Results files, or folders of them: shards, or several runs",
        [options](Text text) { options->inputs.push_back(text); }, true},
       {"--format", "html|md|junit|csv|jsonl", "Default: by the name after -o, or else md",
        [options](Text text) { options->format = parse_format(text); }},
       {"-o,--out", "FILE", "Where to write (default: standard output)",
        [options](Text text) { options->out = text; }},
       {"--title", "TEXT", "The report's heading", [options](Text text) { options->title = text; }},
       {"--gate", "", "Exit with the verdict of the results, as the run itself would",
        [options](Text) { options->gate = true; }},
       {"--partial", "", "Exit with 0 though a shard is missing or a file is cut short",
        [options](Text) { options->partial = true; }}},
      [options] { return run_report(*options); }};
}

}  // namespace assay
