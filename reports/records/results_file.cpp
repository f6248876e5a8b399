#include "reports/records/results_file.h"

#include <string_view>

#include "reports/records/json.h"

namespace assay {
namespace {

std::string complaint(const std::string& path) { return "cannot write the results to " + path; }

}  // namespace

ResultsFile::ResultsFile(const std::string& path, RunHeader header)
    : file_(path, OutputFile::Use::growing, complaint(path)) {
  if (file_.in_place()) header.finished = true;  // The mark could never be changed.
  const std::string line = to_json(header) + '\n';
  header_bytes_ = std::ssize(line);
  file_.append(line);
  file_.publish();
}

ResultsFile::ResultsFile(const Results& kept, bool by_the_clock)
    : file_(kept.path, OutputFile::Use::resumed, complaint(kept.path)),
      header_bytes_(kept.ends.front()) {
  if (by_the_clock) mark_finished(false);
  const Index size = kept.ends.back();
  file_.cut_to(size);  // It also dates the file, which tells ci/slurm/merge that it was taken up.
  if (file_.read(size - 1, 1) != "\n") file_.append("\n");  // A cut may have taken only that.
}

void ResultsFile::append(const Record& record) { file_.append(to_json(record) + '\n'); }

void ResultsFile::mark_finished(bool finished) {
  constexpr std::string_view kNo = R"("finished":false})", kYes = R"("finished":true })";
  if (file_.in_place()) return;
  const std::size_t at = file_.read(0, header_bytes_).rfind(finished ? kNo : kYes);
  if (at != std::string::npos) file_.overwrite(static_cast<Index>(at), finished ? kYes : kNo);
}

}  // namespace assay
