// Keeps a run's books: writes or resumes the results file, counts the verdicts, and concludes.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/session/observer.h"
#include "harness/timing/stopwatch.h"
#include "reports/records/reading.h"
#include "reports/records/results_file.h"
#include "reports/summaries/conclusion.h"

namespace assay {

inline constexpr std::string_view kNoCases =
    "No case was selected: the suites are empty, or --filter or --shard left none.";

// What a run sets out to do. It lets a results file be resumed, merged, and known to be whole.
struct Agenda {
  RunHeader header;            // The kind and the selection, and any peaks and baseline.
  std::optional<Index> cases;  // Of this shard; nothing where the clock decides.
  Index records_per_case = 0;  // 0 where it varies: such a run cannot be resumed.
  std::function<Index(Index turn)> index_of;  // A case of this shard, among those of all shards.
};

struct RunSummary {
  Ruling ruling;
  Tally tally;
  Index notices = 0;
  double seconds = 0;
  int interrupt = 0;  // The signal that cut the run short, whatever the ruling on what had run.

  bool passed() const { return interrupt == 0 && ruling.conclusion == Conclusion::passed; }
};

// Make one only when all input has been validated: it replaces the results file, unless it resumes
// it. It also makes the dump folder. Its memory does not grow with the number of passes. For one
// thread at a time.
class Recorder {
 public:
  Recorder(const RunOptions& options, const Lineup& lineup, Agenda agenda, Observer& observer);

  // What was found done: whole cases, already counted. The run goes on after them.
  Index resumed_cases() const { return resumed_cases_; }
  std::vector<Record> take_resumed_records();

  // Writes the record to the results file and counts it. Throws where the write fails.
  void add(Record record);

  // False once a case has failed under `fail_fast`. Ask between cases.
  bool goes_on() const { return !fail_fast_ || summary_.tally.total().failures() == 0; }

  // Whether adding this record would make that false.
  bool stops_at(const Record& record) const {
    return fail_fast_ && !record.peer && is_failure(record.status);
  }

  void progress(Index done, Index total, std::string_view doing = {});

  // Closes the file. Catch Interrupted, and still call this.
  RunSummary finish();

 private:
  void open_file(const RunOptions& options, const RunHeader& header);
  void count(const Record& record);

  Observer& observer_;
  Agenda agenda_;
  bool fail_fast_;
  double min_checked_;
  Stopwatch clock_;
  std::optional<ResultsFile> file_;
  std::optional<Results> kept_;
  std::set<std::pair<const std::string, std::string>> loaded_;  // That the file has by now.
  Index records_ = 0, resumed_cases_ = 0;
  RunSummary summary_;
};

}  // namespace assay
