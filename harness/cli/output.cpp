#include "harness/cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>

#include "harness/cli/console.h"
#include "harness/cli/fingerprint.h"
#include "harness/cli/installation.h"
#include "harness/running/interrupt.h"
#include "harness/running/replay.h"
#include "reports/records/environment.h"
#include "reports/records/results_file.h"
#include "reports/records/resuming.h"
#include "reports/summaries/tally.h"

namespace assay {
namespace {

void make_dump_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) == 0) return;
  throw InputError({"--dump"}, fmt::format("cannot write in the folder {}: {}", folder,
                                           error ? error.message() : std::strerror(errno)));
}

RunHeader header_of(const CommonOptions& options, const Lineup& lineup, const Agenda& agenda) {
  RunHeader header = agenda.header;
  header.version = program_version();
  header.commit = program_commit();
  header.command = shell_command(command_line());
  header.started = time_now();
  header.seed = options.settings.seed;
  header.shard = options.shard.number;
  header.shard_count = options.shard.count;
  header.machine = this_machine();
  header.database = options.settings.database;
  header.backends = lineup.versions;
  header.environment = relevant_environment(environ, header.backends);
  for (BackendVersion& backend : header.backends) {
    Fingerprint fingerprint;
    fingerprint.add_file(backend.path);
    backend.digest = fingerprint.text();
  }
  if (agenda.cases) header.records = *agenda.cases * agenda.records_per_case;
  header.finished = agenda.cases.has_value();
  return header;
}

Index case_number_of(const Agenda& agenda, Index record) {
  return agenda.records_per_case > 0 ? agenda.index_of(record / agenda.records_per_case) + 1 : 0;
}

// A file that was filtered, or merged from too few shards, has holes that resuming would not fill.
void require_unbroken_start(const Results& kept, const RunHeader& header, const Agenda& agenda) {
  for (Index at = 0; at < std::ssize(kept.records); ++at) {
    if (at < header.records.value_or(at + 1) &&
        kept.records[at].case_number == case_number_of(agenda, at))
      continue;
    throw InputError({"--resume"},
                     fmt::format("record {} of {} is not the one that this run has in that place",
                                 at + 1, kept.path));
  }
}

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

std::string describe_failure(const Record& record) {
  std::string word(name(record.status));
  for (char& letter : word) letter = static_cast<char>(letter - 'a' + 'A');
  return fmt::format("{}\n  {}\n{}{}{}{}\n", headline(word, record), printable(record.message),
                     detail("check:", record.check), detail("impl:", record.impl),
                     detail("dump:", record.dump), detail("replay:", record.replay));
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

std::string label_of(const std::string& suite, const std::string& name) {
  return suite.empty() || name.empty() ? suite + name : suite + "/" + name;
}

struct RunOutput::State {
  Console console;
  std::optional<ResultsFile> file;
  Tally tally;
  Agenda agenda;
  std::optional<Results> kept;
  Index records = 0, resumed_cases = 0, notices = 0;
  bool verbose = false;
};

RunOutput::RunOutput(const CommonOptions& options, const Lineup& lineup, Agenda agenda)
    : state_(std::make_unique<State>()) {
  catch_interrupts();  // Until now there was nothing to save, and a signal just ended the process.
  state_->verbose = options.verbose;
  state_->agenda = std::move(agenda);
  if (options.resume && options.out.empty()) {
    throw InputError({"--resume"}, "name the results file to go on with: --out FILE");
  }
  for (const std::string& suite : options.selection.suites) refuse_to_overwrite(options, suite);
  for (const BackendVersion& backend : lineup.versions) refuse_to_overwrite(options, backend.path);
  refuse_to_overwrite(options, options.settings.database);
  if (!options.settings.dump_folder.empty()) make_dump_folder(options.settings.dump_folder);
  // A mistyped filter must not cost an earlier run's results. A merge needs even an empty shard's.
  std::error_code absent;
  const bool keeps_file = state_->agenda.cases == 0 && options.shard.count == 1 &&
                          std::filesystem::exists(options.out, absent);
  if (keeps_file) print(printable(options.out) + " is left as it was.\n");
  try {
    if (!options.out.empty() && !keeps_file)
      open_file(options, header_of(options, lineup, state_->agenda));
  } catch (const std::system_error& error) {
    throw InputError({"--out"}, error.what());
  }
  for (const std::string& note : lineup.notes) print(printable(note) + '\n');
}

RunOutput::~RunOutput() = default;

void RunOutput::open_file(const CommonOptions& options, const RunHeader& header) {
  const Agenda& agenda = state_->agenda;
  std::optional<Results>& kept = state_->kept;
  if (options.resume) kept = resumable_results(options.out, header, agenda.records_per_case);
  if (!kept) {
    state_->file.emplace(options.out, header);
    return;
  }
  require_unbroken_start(*kept, header, agenda);
  state_->file.emplace(options.out, kept->ends.back());
  state_->resumed_cases = std::ssize(kept->records) / agenda.records_per_case;
  print(fmt::format("Resuming {} after {}.\n", printable(options.out),
                    counted(resumed_cases(), "case")));
  for (const Record& record : kept->records) {
    count(record);
    if (header.kind != "sweep") show(record);  // A sweep shows only one failure of each group.
  }
}

Index RunOutput::resumed_cases() const { return state_->resumed_cases; }

std::vector<Record> RunOutput::take_resumed_records() {
  return state_->kept ? std::move(state_->kept->records) : std::vector<Record>{};
}

bool RunOutput::resumed_a_finished_run() const {
  return state_->kept && !state_->agenda.cases && state_->kept->header.finished &&
         !state_->kept->torn;
}

void RunOutput::add(Record record) {
  record.case_number = case_number_of(state_->agenda, state_->records);
  if (state_->file) state_->file->append(record);
  count(record);
}

void RunOutput::count(const Record& record) {
  ++state_->records;
  state_->tally.add(record);
  state_->notices += static_cast<Index>(record.notices.size());
}

void RunOutput::show(const Record& record) {
  if (is_failure(record.status) && (!record.peer || state_->verbose)) {
    print(describe_failure(record));
  } else if (record.check == kMemoryLimitCheck) {
    print(one_line("REFUSED", record, record.message));
  } else if (is_failure(record.status)) {
    print(one_line(name(record.status), record, "the " + record.check + " check"));
  } else if (state_->verbose) {
    const bool passed = record.status == Status::pass;
    print(one_line(record.weak ? "weak pass" : name(record.status), record,
                   passed ? record.impl : record.message));
  }
  for (const std::string& notice : record.notices) print(one_line("NOTICE", record, notice));
}

void RunOutput::progress(Index done, Index total, std::string_view doing) {
  state_->console.progress(done, total, state_->tally.total().failures(), doing);
}

void RunOutput::print(std::string_view text) { state_->console.print(text); }

void RunOutput::print_verdicts() {
  for (const Table& table : {state_->tally.verdicts(), state_->tally.declines()}) {
    if (!table.rows.empty()) print(to_string(printable_cells(table)) + '\n');
  }
}

int RunOutput::finish() {
  if (state_->file && interrupt_signal() == 0) state_->file->mark_finished();
  if (state_->file) state_->file->close();
  state_->file.reset();

  const Counts& counts = state_->tally.total();
  if (counts.weak > 0) {
    print(fmt::format("Weak passes, where an output of zeros would have passed too: {}.\n",
                      counts.weak));
  }
  if (counts.sampled > 0) {
    print(fmt::format("Large cases, compared by projection or by sample: {}.\n", counts.sampled));
  }
  if (state_->notices > 0) print(fmt::format("Notices, printed above: {}.\n", state_->notices));

  const auto end = [&](std::string_view word, int code) {
    print(fmt::format("{}: {}, in {:.1f} s\n", word, to_string(counts), state_->console.seconds()));
    return code;
  };
  if (interrupt_signal() != 0) return end("INTERRUPTED", exit_code_for_signal(interrupt_signal()));
  if (counts.failures() > 0) return end("FAILED", kExitFailed);
  if (counts.checked() == 0) return end("NOTHING WAS CHECKED", kExitNothingChecked);
  if (counts.too_large > 0) return end("INCOMPLETE", kExitNothingChecked);
  return end("PASSED", kExitPassed);
}

}  // namespace assay
