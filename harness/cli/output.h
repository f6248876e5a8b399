// All that a run says: the results file, progress, failures, the closing summary and the exit code.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/cli/common_options.h"
#include "reports/records/record.h"

namespace assay {

inline constexpr std::string_view kNoCases =
    "No case was selected: the suites are empty, or --filter or --shard left none.\n";

// "suite/name", or whichever of the two there is.
std::string label_of(const std::string& suite, const std::string& name);

// What a run sets out to do. It lets a results file be resumed, merged, and known to be whole.
struct Agenda {
  RunHeader header;            // The kind and the selection, and any peaks and baseline.
  std::optional<Index> cases;  // Of this shard; nothing where the clock decides.
  Index records_per_case = 0;  // 0 where it varies: such a run cannot be resumed.
  std::function<Index(Index turn)> index_of;  // A case of this shard, among those of all shards.
};

// Make one only when all input has been validated: it replaces the --out file, unless it resumes
// it. It also makes the --dump folder. Its memory does not grow with the number of passes. For one
// thread at a time.
class RunOutput {
 public:
  RunOutput(const CommonOptions& options, const Lineup& lineup, Agenda agenda);
  ~RunOutput();

  // What --resume found done: whole cases, already counted. The run goes on after them.
  Index resumed_cases() const;
  std::vector<Record> take_resumed_records();
  bool resumed_a_finished_run() const;

  // Writes the record to the results file and counts it. Throws where the write fails.
  void add(Record record);

  // Prints a failure with its replay command, or a refusal, or a notice. Other records are shown
  // only under --verbose.
  void show(const Record& record);

  // Rewrites one line on a terminal; elsewhere prints a plain line every few seconds. `total` is 0
  // where it is not known.
  void progress(Index done, Index total, std::string_view doing = {});

  // To standard output, clear of the progress line. The text must be printable already.
  void print(std::string_view text);

  // The table of verdicts by backend, ISA and thread count, and why problems were declined.
  void print_verdicts();

  // Prints the last line and returns the exit code that the added records call for: 130 after
  // Ctrl-C, so catch Interrupted and still call this.
  int finish();

 private:
  void open_file(const CommonOptions& options, const RunHeader& header);
  void count(const Record& record);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
