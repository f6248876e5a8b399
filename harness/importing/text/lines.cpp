#include "harness/importing/text/lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <utility>

#include "harness/importing/import_limits.h"
#include "harness/suites/suite_limits.h"
#include "reports/records/encoding.h"

namespace assay::importing {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

std::unique_ptr<std::istream> open_stream(const std::string& path) {
  if (path == "-") return std::make_unique<std::istream>(std::cin.rdbuf());
  auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*stream) throw InputError({path}, fmt::format("cannot be read: {}", std::strerror(errno)));
  return stream;
}

void replace_all(std::string& text, std::string_view part, std::string_view with) {
  if (text.find(part) == text.npos) return;
  std::string result;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find(part, from)) != text.npos; from = at + part.size()) {
    result.append(text, from, at - from).append(with);
  }
  text = result.append(text, from);
}

// Where the ECMA-48 sequence that starts with the ESC at `at` ends.
std::size_t end_of_escape(std::string_view line, std::size_t at) {
  const std::string_view rest = line.substr(++at);
  if (rest.starts_with(']')) {  // A title or a link, up to BEL, or to ESC \ which goes next.
    const std::size_t end = std::min(line.find_first_of("\a\x1b", at), line.size());
    return line.substr(end).starts_with('\a') ? end + 1 : end;
  }
  // Parameters follow only ESC [. Any sequence has intermediate bytes, then a final one.
  const bool has_parameters = rest.starts_with('[');
  if (has_parameters) ++at;
  while (at < line.size() && line[at] >= ' ' && line[at] <= (has_parameters ? '?' : '/')) ++at;
  return at < line.size() && line[at] >= '0' && line[at] <= '~' ? at + 1 : at;
}

void remove_escapes(std::string& line) {
  std::string plain;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = line.find('\x1b', from)) != line.npos;) {
    plain.append(line, from, at - from);
    from = end_of_escape(line, at);
  }
  line = plain.append(line, from);
  std::erase(line, '\x0f');  // `tput sgr0` ends with it in screen, tmux and Linux's console.
}

// A hole before the line, or every other byte of ASCII that was appended as UTF-16. Any other zero
// stands where text was lost.
void remove_harmless_zeros(std::string& line) {
  line.erase(0, line.find_first_not_of('\0'));
  constexpr std::size_t kMarkBytes = 3;
  const auto zeros = static_cast<std::size_t>(std::ranges::count(line, '\0'));
  if (2 * zeros + kMarkBytes >= line.size() && line.find(std::string(2, '\0')) == line.npos)
    std::erase(line, '\0');
}

// An editor makes one dash of the two hyphens before a long flag.
void restore_hyphens(std::string& line) {
  for (const std::string dash : {"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2015",
                                 "\u2212", "\ufe58", "\ufe63", "\uff0d"}) {
    std::string plain;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = line.find(dash, from)) != line.npos;) {
      plain.append(line, from, at - from);
      from = at + dash.size();
      const char before = plain.empty() ? ' ' : plain.back();
      const bool is_long = from + 1 < line.size() &&
                           std::isalpha(static_cast<unsigned char>(line[from])) != 0 &&
                           line[from + 1] != ' ';
      plain += before == ' ' || before == '\t'  ? (is_long ? "--" : "-")
               : before == '-' || before == '=' ? "-"
                                                : dash;
    }
    line = plain.append(line, from);
  }
}

}  // namespace

// Logs mix the output of many programs, so each line is decoded by itself.
void normalise(std::string& line) {
  if (line.find('\0') != line.npos) remove_harmless_zeros(line);
  if (line.find('\x1b') != line.npos) remove_escapes(line);
  unsigned char bits = 0;
  for (const char byte : line) bits |= static_cast<unsigned char>(byte);
  if (bits < 0x80) return;
  if (!to_utf8(line, "UTF-8")) line = to_utf8(line, "WINDOWS-1252").value_or(line);
  for (const char* unseen :
       {"\u00ad", "\u200b", "\u200c", "\u200d", "\u200e", "\u200f", "\u2060", "\ufeff"})
    replace_all(line, unseen, "");
  for (const char* space : {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u202f", "\u3000"})
    replace_all(line, space, " ");
  for (const char* quote : {"\u201c", "\u201d"}) replace_all(line, quote, "\"");
  for (const char* quote : {"\u2018", "\u2019"}) replace_all(line, quote, "'");
  restore_hyphens(line);
}

LineReader::LineReader(const std::string& path)
    : LineReader(open_stream(path), path == "-" ? "standard input" : path) {}

LineReader::LineReader(std::unique_ptr<std::istream> stream, const std::string& name)
    : stream_(std::move(stream)), location_{name} {
  read_block();
  if (text_.starts_with("\x1f\x8b")) {
    throw InputError(location_, "this is compressed; use zcat FILE | assay import -");
  }
}

LineReader::~LineReader() = default;

void LineReader::read_block() {
  text_.erase(0, std::exchange(at_, 0));
  char piece[1 << 14];
  while (undecoded_.size() < kBlockBytes && !ended_) {
    ended_ = !stream_->read(piece, sizeof piece);
    undecoded_.append(piece, stream_->gcount());
  }
  if (stream_->bad()) {
    throw InputError({location_.file}, fmt::format("cannot be read: {}", std::strerror(errno)));
  }
  if (!std::exchange(started_, true)) wide_encoding_ = wide_encoding(undecoded_);
  if (wide_encoding_ == nullptr) {
    text_ += std::exchange(undecoded_, {});
    return;
  }
  // A block may end between the halves of a UTF-16 pair.
  for (const std::size_t held_back : {0, 2}) {
    if (held_back > 0 && ended_) break;
    if (const auto text =
            to_utf8(undecoded_.substr(0, undecoded_.size() - held_back), wide_encoding_)) {
      text_ += *text;
      undecoded_.erase(0, undecoded_.size() - held_back);
      return;
    }
  }
  throw InputError({location_.file}, "this is not text, or it is cut short; save it as UTF-8");
}

bool LineReader::next(std::string& line) {
  const auto line_end = [&] {
    const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
    const auto from = text_.begin() + static_cast<std::ptrdiff_t>(at_);
    return static_cast<std::size_t>(std::find_if(from, text_.end(), is_end) - text_.begin());
  };
  // One byte more tells CRLF from CR.
  std::size_t end = line_end();
  for (; end + 1 >= text_.size() && !ended_; end = line_end()) {
    if (end - at_ > kLineBytesLimit) {
      throw InputError({location_.file, location_.line + 1},
                       fmt::format("this line is over the limit of {} MiB; is the file text?",
                                   kLineBytesLimit >> 20));
    }
    read_block();
  }
  if (at_ >= text_.size()) return false;
  line.assign(text_, at_, end - at_);
  line_had_end_ = end < text_.size();
  at_ = std::min(text_.size(), end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
  if (location_.line < std::numeric_limits<int>::max() - 1) ++location_.line;
  normalise(line);
  return true;
}

void IncludeBudget::enter(const std::string& path, const Location& asked_at) {
  std::error_code error;
  const std::string identity = std::filesystem::canonical(path, error);
  if (!error && std::find(open_.begin(), open_.end(), identity) != open_.end()) {
    throw InputError(asked_at, fmt::format("{} includes itself, a cycle that would pass any limit; "
                                           "remove one of the includes",
                                           path));
  }
  if (open_.size() >= kIncludeDepthLimit) {
    throw InputError(asked_at, fmt::format("includes are nested past the depth limit of {}",
                                           kIncludeDepthLimit));
  }
  if (++files_ > kIncludedFilesLimit) {
    throw InputError(asked_at, fmt::format("files are included more than the limit of {} times",
                                           kIncludedFilesLimit));
  }
  open_.push_back(identity);
  paths_.insert(path);
}

void IncludeBudget::spend(std::string_view line, const Location& location) {
  bytes_ += std::ssize(line) + 1;
  if (bytes_ <= kIncludedBytesLimit) return;
  throw InputError(location, fmt::format("the included text is over the size limit of {} MiB",
                                         kIncludedBytesLimit >> 20));
}

}  // namespace assay::importing
