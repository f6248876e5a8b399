// A results file that is whole at every moment: each record reaches the system in one write, and
// one that does not fit is taken back out.
#pragma once

#include <string>

#include "reports/records/output_file.h"
#include "reports/records/reading.h"

namespace assay {

// Everything here throws OutputError, naming the file.
class ResultsFile {
 public:
  // An existing file is replaced only once the header has been written.
  ResultsFile(const std::string& path, RunHeader header);

  // Goes on after the last of the `ends` of a file that was read.
  ResultsFile(const Results& kept, bool by_the_clock);

  void append(const Record& record);

  // Changes the header's "finished", where it has one.
  void mark_finished(bool finished);

  void close() { file_.close(); }

 private:
  OutputFile file_;
  Index header_bytes_ = 0;
};

}  // namespace assay
