#include "reports/records/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBusy = "another run is writing it";

bool is_descriptor(const fs::path& path) {
  std::error_code absent;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", absent) ||
         fs::equivalent(path.parent_path(), "/proc/thread-self/fd", absent);
}

// After `>> log`. After `> log` there is nothing left to lose.
bool is_our_log(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat log {};
    if (fstat(stream, &log) == 0 && log.st_dev == file.st_dev && log.st_ino == file.st_ino)
      return file.st_size > 0 && (fcntl(stream, F_GETFL) & O_APPEND) != 0;
  }
  return false;
}

// A link must stay a link. A descriptor is one too, but its file is not ours to replace.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks && !is_descriptor(path); ++links) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

std::optional<int> descriptor_named_by(const std::string& path) {
  const fs::path target = follow_links(path);
  const std::string digits = target.filename();
  int number = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number >= 0 && is_descriptor(target) ? std::optional(number) : std::nullopt;
}

bool is_read_only(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 &&
         (access(path.c_str(), W_OK) != 0 || (file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0);
}

// It delegates, so that the destructor cleans up after a throw.
OutputFile::OutputFile(const std::string& path, Use use, std::string complaint)
    : OutputFile(use, std::move(complaint)) {
  target_ = follow_links(path);
  struct stat old {};
  const bool exists = stat(target_.c_str(), &old) == 0;
  const std::optional<int> number = descriptor_named_by(path);
  in_place_ = number || (exists && !S_ISREG(old.st_mode));
  if (in_place_) {
    if (use == Use::resumed) fail("only a regular file can be resumed");
    descriptor_ =
        number ? fcntl(*number, F_DUPFD_CLOEXEC, 0) : open(target_.c_str(), O_WRONLY | O_CLOEXEC);
    require(descriptor_ >= 0);
    return;
  }
  if (is_read_only(target_)) fail("it is read-only");
  if (exists && is_our_log(old)) fail("this command's own output is being appended to it");
  if (use == Use::resumed) {
    descriptor_ = open_locked(LOCK_EX);
    return;
  }
  if (exists) replaced_ = open_locked(use == Use::whole ? LOCK_SH : LOCK_EX);
  draft_ = target_ + "." + std::to_string(getpid()) + ".tmp";
  descriptor_ = open(draft_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  require(descriptor_ >= 0);
  if (exists) fchmod(descriptor_, old.st_mode);
  if (use == Use::growing) flock(descriptor_, LOCK_EX | LOCK_NB);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
  for (const int descriptor : {descriptor_, replaced_}) {
    if (descriptor >= 0) ::close(descriptor);
  }
}

// Some network file systems have no locks, and that is no reason to stop.
int OutputFile::open_locked(int flags) const {
  const int descriptor = open(target_.c_str(), O_RDWR | O_CLOEXEC);
  require(descriptor >= 0);
  const bool held = flock(descriptor, flags | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  struct stat opened {};
  const bool just_replaced = fstat(descriptor, &opened) == 0 && opened.st_nlink == 0;
  if (!held && (!just_replaced || use_ == Use::whole)) return descriptor;
  ::close(descriptor);
  fail(kBusy);
}

void OutputFile::append(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      const std::string cause = std::strerror(errno);
      if (!in_place_) cut_to(size_);
      fail(cause);
    }
  }
  size_ += std::ssize(bytes);
}

std::string OutputFile::read(Index at, Index count) const {
  std::string bytes(count, '\0');
  const ssize_t found = pread(descriptor_, bytes.data(), bytes.size(), at);
  require(found >= 0);
  return bytes.erase(found);
}

void OutputFile::overwrite(Index at, std::string_view bytes) {
  require(pwrite(descriptor_, bytes.data(), bytes.size(), at) == std::ssize(bytes));
}

void OutputFile::cut_to(Index size) {
  require(ftruncate(descriptor_, size) == 0 && lseek(descriptor_, size, SEEK_SET) >= 0);
  size_ = size;
}

void OutputFile::publish() {
  if (draft_.empty()) return;
  if (use_ == Use::whole) require(fsync(descriptor_) == 0);

  // Of two runs that start a new file at once, one must lose. A hard link never replaces.
  const bool must_be_first = use_ == Use::growing && replaced_ < 0;
  if (must_be_first && link(draft_.c_str(), target_.c_str()) == 0) {
    std::remove(draft_.c_str());
  } else if (must_be_first && errno == EEXIST) {
    fail(kBusy);
  } else {
    require(std::rename(draft_.c_str(), target_.c_str()) == 0);
  }
  draft_.clear();
  if (replaced_ >= 0) ::close(std::exchange(replaced_, -1));
}

void OutputFile::close() {
  require(::close(std::exchange(descriptor_, -1)) == 0 || errno == EINTR);
}

void OutputFile::require(bool worked) const {
  if (!worked) fail(std::strerror(errno));
}

void OutputFile::fail(std::string_view cause) const {
  throw OutputError(complaint_ + ": " + std::string(cause));
}

}  // namespace assay
