// Reads a results file back, whole or as a killed run left it.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "reports/records/record.h"

namespace assay {

// Results that cannot be read, merged or compared. The message names the file and the cause.
class ResultsError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Results {
  std::string path;
  RunHeader header;
  std::vector<Record> records;
  std::vector<Index> ends;  // The byte after the header's line, then after each record's.
  bool torn = false;        // The last line stops short, and was left out.
  bool converted = false;   // From UTF-16 or UTF-32, so `ends` are not places in the file.
};

// Fields and types of line that a later version added are ignored. Throws ResultsError for a newer
// format, and for damage anywhere but in the last line.
Results read_results(const std::string& path);

// Why the file is not all that its run set out to write, or "".
std::string why_unfinished(const Results& results);

}  // namespace assay
