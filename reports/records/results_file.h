// A results file that is whole at every moment: each record reaches the system in one write, and
// one that does not fit is taken back out.
#pragma once

#include <string>

#include "reports/records/record.h"

namespace assay {

// Everything here throws std::system_error, naming the file.
class ResultsFile {
 public:
  // An existing file is replaced only once the header has been written. A pipe or a device is
  // written to in place.
  ResultsFile(std::string path, RunHeader header);

  // Goes on after the first bytes of an existing file, unless another run is writing it.
  ResultsFile(std::string path, Index kept_bytes);

  ResultsFile(const ResultsFile&) = delete;
  ResultsFile& operator=(const ResultsFile&) = delete;
  ~ResultsFile();

  void append(const Record& record);

  // Changes a header's "finished" to true.
  void mark_finished();

  // A network file system may report a full disk only now.
  void close();

 private:
  bool write_line(std::string line);
  [[noreturn]] void fail(int cause) const;

  std::string path_;
  int descriptor_ = -1;
  Index whole_bytes_ = 0;
};

}  // namespace assay
