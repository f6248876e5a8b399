#include "reports/records/results_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "reports/records/json.h"

namespace assay {

ResultsFile::ResultsFile(std::string path, RunHeader header) : path_(std::move(path)) {
  struct stat old {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists && access(path_.c_str(), W_OK) != 0) fail(errno);
  const bool in_place = exists && !S_ISREG(old.st_mode);
  if (in_place) header.finished = true;  // The mark could never be changed.

  std::error_code ignored;  // Opening the draft reports what is wrong with the path.
  const std::string real = exists ? std::filesystem::canonical(path_, ignored).string() : path_;
  const std::string draft = in_place ? path_ : real + "." + std::to_string(getpid()) + ".tmp";
  descriptor_ = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(errno);
  if (exists && !in_place) fchmod(descriptor_, old.st_mode);
  if (!in_place) flock(descriptor_, LOCK_EX | LOCK_NB);

  if (write_line(to_json(header)) && (in_place || std::rename(draft.c_str(), real.c_str()) == 0)) {
    return;
  }
  const int cause = errno;
  ::close(descriptor_);
  if (!in_place) std::remove(draft.c_str());
  fail(cause);
}

ResultsFile::ResultsFile(std::string path, Index kept_bytes)
    : path_(std::move(path)), whole_bytes_(kept_bytes) {
  descriptor_ = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);

  // Some network file systems have no locks, and that is no reason to stop.
  const bool busy = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  char last = 0;  // A cut may have taken only the line's end.
  if (!busy && ftruncate(descriptor_, kept_bytes) == 0 && lseek(descriptor_, -1, SEEK_END) >= 0 &&
      read(descriptor_, &last, 1) == 1 && (last == '\n' || write_line(""))) {
    return;
  }
  const int cause = errno;
  ::close(descriptor_);
  if (!busy) fail(cause);
  throw std::system_error(EBUSY, std::generic_category(), "another run is writing " + path_);
}

ResultsFile::~ResultsFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void ResultsFile::append(const Record& record) {
  if (write_line(to_json(record))) return;
  const int cause = errno;
  std::ignore = ftruncate(descriptor_, whole_bytes_);
  lseek(descriptor_, whole_bytes_, SEEK_SET);
  fail(cause);
}

void ResultsFile::mark_finished() {
  constexpr std::string_view kBefore = R"("finished":false})", kAfter = R"("finished":true })";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path_, ignored)) return;
  std::ifstream file(path_);
  std::string header;
  if (!std::getline(file, header) || !header.ends_with(kBefore)) return;
  const auto at = static_cast<off_t>(header.size() - kBefore.size());
  if (pwrite(descriptor_, kAfter.data(), kAfter.size(), at) != std::ssize(kAfter)) fail(errno);
}

void ResultsFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
}

bool ResultsFile::write_line(std::string line) {
  line += '\n';
  for (std::size_t done = 0; done < line.size();) {
    const ssize_t written = write(descriptor_, line.data() + done, line.size() - done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += written;
  }
  whole_bytes_ += static_cast<Index>(line.size());
  return true;
}

void ResultsFile::fail(int cause) const {
  throw std::system_error(cause, std::generic_category(), "cannot write the results to " + path_);
}

}  // namespace assay
