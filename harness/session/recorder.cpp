#include "harness/session/recorder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "harness/running/replay.h"
#include "harness/running/system/interrupt.h"
#include "harness/session/fingerprint.h"
#include "harness/session/inputs.h"
#include "harness/session/installation.h"
#include "reports/records/environment.h"
#include "reports/records/resuming.h"

namespace assay {
namespace {

void make_dump_folder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) == 0) return;
  throw InputError({"--dump"}, fmt::format("cannot write in the folder {}: {}", folder,
                                           error ? error.message() : std::strerror(errno)));
}

RunHeader header_of(const RunOptions& options, const Lineup& lineup, const Agenda& agenda) {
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
  header.min_checked = options.min_checked;
  for (const LoadedBackend& backend : lineup.backends)
    header.backends.push_back(version_of(backend));
  header.environment = relevant_environment(environ, header.backends);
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

}  // namespace

Recorder::Recorder(const RunOptions& options, const Lineup& lineup, Agenda agenda,
                   Observer& observer)
    : observer_(observer),
      agenda_(std::move(agenda)),
      fail_fast_(options.fail_fast),
      min_checked_(options.min_checked) {
  if (options.resume && options.out.empty()) {
    throw InputError({"--resume"}, "name the results file to go on with: --out FILE");
  }
  if (!options.out.empty()) protect_inputs(options, lineup);
  if (!options.settings.dump_folder.empty()) make_dump_folder(options.settings.dump_folder);
  // A mistyped filter must not cost an earlier run's results. A merge needs even an empty shard's.
  std::error_code absent;
  const bool keeps_file = agenda_.cases == 0 && options.shard.count == 1 &&
                          std::filesystem::exists(options.out, absent);
  try {
    if (!options.out.empty() && !keeps_file)
      open_file(options, header_of(options, lineup, agenda_));
  } catch (const OutputError& error) {
    throw InputError({"--out"}, error.what());
  }

  observer_.begin(lineup);
  for (const std::string& note : lineup.notes) observer_.note(note);
  if (keeps_file) observer_.note(options.out + " is left as it was.");
  if (!kept_) return;
  observer_.note(
      fmt::format("Resuming {} after {}.", options.out, counted(resumed_cases_, "case")));
  for (const Record& record : kept_->records) {
    count(record);
    if (agenda_.header.kind != "sweep") observer_.show(record);  // A sweep groups them first.
  }
}

void Recorder::open_file(const RunOptions& options, const RunHeader& header) {
  if (options.resume) kept_ = resumable_results(options.out, header, agenda_.records_per_case);
  if (!kept_) {
    file_.emplace(options.out, header);
    return;
  }
  require_unbroken_start(*kept_, header, agenda_);
  file_.emplace(*kept_, !agenda_.cases);
  resumed_cases_ = std::ssize(kept_->records) / agenda_.records_per_case;
}

std::vector<Record> Recorder::take_resumed_records() {
  return kept_ ? std::move(kept_->records) : std::vector<Record>{};
}

void Recorder::add(Record record) {
  record.case_number = case_number_of(agenda_, records_);
  std::erase_if(record.loaded, [this](const auto& file) { return loaded_.contains(file); });
  if (file_) file_->append(record);
  count(record);
}

void Recorder::count(const Record& record) {
  ++records_;
  loaded_.insert(record.loaded.begin(), record.loaded.end());
  summary_.tally.add(record);
  summary_.notices += std::ssize(record.notices);
}

void Recorder::progress(Index done, Index total, std::string_view doing) {
  observer_.progress(done, total, summary_.tally.total().failures(), doing);
}

RunSummary Recorder::finish() {
  summary_.interrupt = interrupt_signal();
  if (file_ && summary_.interrupt == 0 && goes_on()) file_->mark_finished(true);
  if (file_) file_->close();
  file_.reset();

  summary_.ruling = conclude(summary_.tally, min_checked_);
  if (!goes_on() && (!agenda_.cases || records_ < *agenda_.cases * agenda_.records_per_case)) {
    summary_.ruling.caveat = "stopped at the first failure";
  }
  summary_.seconds = clock_.seconds();
  return summary_;
}

}  // namespace assay
