// All that a run says on the terminal: progress, failures, the closing summary and the exit code.
#pragma once

#include <string_view>

#include "harness/cli/common_options.h"
#include "harness/cli/console.h"
#include "harness/session/recorder.h"

namespace assay {

int exit_code(Conclusion conclusion);

class RunOutput : public Observer {
 public:
  explicit RunOutput(bool verbose) : verbose_(verbose) {}

  void begin(const Lineup& lineup) override;
  void note(std::string_view sentence) override;

  // Prints a failure with its replay command, or a refusal, or a notice. Other records are shown
  // only under --verbose.
  void show(const Record& record) override;

  // Rewrites one line on a terminal; elsewhere prints a plain line every few seconds.
  void progress(Index done, Index total, Index failures, std::string_view doing) override;

  // To standard output, clear of the progress line. The text must be printable already.
  void print(std::string_view text) { console_.print(text); }

  // The table of verdicts by backend, ISA and thread count, and why problems were declined.
  void print_verdicts(const RunSummary& summary);

  // Prints the last line, and returns the exit code.
  int finish(const RunSummary& summary);

 private:
  Console console_;
  bool verbose_;
};

}  // namespace assay
