#include "harness/cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "harness/suites/input_error.h"

namespace assay {
namespace {

constexpr double kRewriteSeconds = 0.1, kPlainLineSeconds = 5;

bool is_capable_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A line that wrapped could not be rewritten.
std::string fit_to_terminal(std::string line) {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  std::size_t end = (known ? size.ws_col : 80) - 1;
  if (line.size() <= end) return line;
  while (end > 0 && (line[end] & 0xc0) == 0x80) --end;
  return line.erase(end);
}

}  // namespace

Console::Console() : rewrites_(is_capable_terminal()) {}

Console::~Console() { clear_line(); }

void Console::print(std::string_view text) {
  clear_line();
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void Console::progress(Index done, Index total, Index failures, std::string_view doing) {
  if (since_progress_.seconds() < (rewrites_ ? kRewriteSeconds : kPlainLineSeconds)) return;
  since_progress_ = {};
  std::string line = total > 0 ? fmt::format("[{}/{}]", done, total) : fmt::format("[{}]", done);
  line += fmt::format(" {:.0f} s", seconds());
  if (failures > 0) line += fmt::format(", {} failed", failures);
  if (!doing.empty()) line += "  " + printable(doing);
  line = rewrites_ ? "\r" + fit_to_terminal(line) + "\x1b[K" : line + '\n';
  std::fputs(line.c_str(), stderr);
  line_is_shown_ = rewrites_;
}

void Console::clear_line() {
  if (std::exchange(line_is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace assay
