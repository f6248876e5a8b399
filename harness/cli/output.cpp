#include "harness/cli/output.h"

#include <fmt/core.h>

#include "harness/running/system/interrupt.h"
#include "harness/session/share.h"

namespace assay {
namespace {

std::string headline(std::string_view word, const Record& record) {
  const std::string label = label_of(record.suite, record.name);
  const Value* op = record.problem.find("op");
  return printable(fmt::format("{} {} on {}{}, {}, {}", word,
                               label.empty() && op != nullptr ? op->text : label,
                               record.peer ? "the peer " : "", record.backend, record.isa,
                               counted(record.threads, "thread")));
}

std::string detail(std::string_view key, const std::string& text) {
  return text.empty() ? "" : fmt::format("  {:<8}{}\n", key, printable(text));
}

std::string describe_backtrace(const Record& record) {
  std::string text;
  for (const std::string& frame : record.backtrace)
    text += detail(text.empty() ? "stack:" : "", frame);
  return text;
}

std::string describe_failure(const Record& record) {
  std::string word(name(record.status));
  for (char& letter : word) letter = static_cast<char>(letter - 'a' + 'A');
  return fmt::format("{}\n  {}\n{}{}{}{}\n", headline(word, record), printable(record.message),
                     describe_backtrace(record) + detail("check:", record.check),
                     detail("impl:", record.impl), detail("dump:", record.dump),
                     detail("replay:", record.replay));
}

std::string one_line(std::string_view word, const Record& record, const std::string& text) {
  return headline(word, record) + (text.empty() ? "" : ": " + printable(text)) + '\n';
}

Table printable_cells(Table table) {
  for (auto& row : table.rows) {
    for (std::string& cell : row) cell = printable(cell);
  }
  return table;
}

}  // namespace

int exit_code(Conclusion conclusion) {
  if (conclusion == Conclusion::failed || conclusion == Conclusion::regressed) return kExitFailed;
  return conclusion == Conclusion::passed ? kExitPassed : kExitNothingChecked;
}

// Until now there was nothing to save, and a signal just ended the process.
void RunOutput::begin(const Lineup& /*lineup*/) { catch_interrupts(); }

void RunOutput::note(std::string_view sentence) { print(printable(sentence) + '\n'); }

void RunOutput::show(const Record& record) {
  if (is_failure(record.status) && (!record.peer || verbose_)) {
    print(describe_failure(record));
  } else if (record.check == kMemoryLimitCheck) {
    print(one_line("REFUSED", record, record.message));
  } else if (is_failure(record.status)) {
    print(one_line(name(record.status), record, "the " + record.check + " check"));
  } else if (verbose_) {
    const bool passed = record.status == Status::pass;
    print(one_line(record.weak ? "weak pass" : name(record.status), record,
                   passed ? record.impl : record.message));
  }
  for (const std::string& notice : record.notices) print(one_line("NOTICE", record, notice));
}

void RunOutput::progress(Index done, Index total, Index failures, std::string_view doing) {
  console_.progress(done, total, failures, doing);
}

void RunOutput::print_verdicts(const RunSummary& summary) {
  for (const Table& table :
       {summary.tally.verdicts(), summary.tally.contracts(), summary.tally.declines()}) {
    if (!table.rows.empty()) print(to_string(printable_cells(table)) + '\n');
  }
}

int RunOutput::finish(const RunSummary& summary) {
  const Counts& counts = summary.tally.total();
  if (counts.weak > 0) {
    print(fmt::format("Weak passes, where zeros or a missing term would have passed too: {}.\n",
                      counts.weak));
  }
  if (counts.sampled > 0) {
    print(
        fmt::format("Large cases, compared on periodic data or by sample: {}.\n", counts.sampled));
  }
  if (summary.notices > 0) print(fmt::format("Notices, printed above: {}.\n", summary.notices));

  const Ruling& ruling = summary.ruling;
  const bool whole = summary.interrupt == 0;
  print(fmt::format("{}: {}, in {:.1f} s{}\n", whole ? name(ruling.conclusion) : "INTERRUPTED",
                    to_string(counts), summary.seconds,
                    whole && !ruling.caveat.empty() ? "; " + printable(ruling.caveat) : ""));
  return whole ? exit_code(ruling.conclusion) : exit_code_for_signal(summary.interrupt);
}

}  // namespace assay
