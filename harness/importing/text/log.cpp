#include "harness/importing/text/log.h"

#include <fmt/core.h>

#include <unordered_map>

#include "harness/importing/import_limits.h"
#include "harness/importing/text/command_line.h"

namespace assay::importing {
namespace {

// Calls can differ without end in what does not matter, such as a solution's index.
constexpr std::size_t kRememberedBytes = std::size_t{32} << 20;

class CallCounter {
 public:
  explicit CallCounter(Collection& collection) : collection_(collection) {}

  void count(const LineFormat& format, const Call& call, const Location& location) {
    if (bytes_ > kRememberedBytes) {
      receipts_.clear();
      bytes_ = 0;
    }
    const auto [entry, is_new] = receipts_.try_emplace(call.text);
    auto& [receipt, lines] = entry->second;
    ++lines;
    if (is_new) {
      receipt =
          collection_.record(location, [&] { format.read(call.text, location, collection_); });
      bytes_ += sizeof *entry + call.text.size() + receipt.size() * sizeof receipt[0];
    }
    Collection::redeem(receipt, call.count);
  }

  // Defaults would stand in for whatever a cut took away.
  void count_unended(const LineFormat& format, const Call& call, const Location& location) {
    Collection trial;
    Collection::redeem(trial.record(location, [&] { format.read(call.text, location, trial); }),
                       call.count);
    Index problems = 0;
    for (const Imported& one : trial.problems()) problems += one.count;
    if (problems == 0) return count(format, call, location);
    if ((format.looks_cut != nullptr && format.looks_cut(call.text)) ||
        starts_earlier_calls(call)) {
      const auto refuse = [] {
        throw Malformed("the last line is cut short; if it is whole, give it a line end");
      };
      return Collection::redeem(collection_.record(location, refuse), 1);
    }
    count(format, call, location);
    collection_.note("the last line has no line end, so it may be cut short; it is read as whole",
                     problems, location);
  }

 private:
  // One longer call proves little in a file that was typed.
  bool starts_earlier_calls(const Call& call) const {
    const std::string flags = flags_of(call.text);
    Index longer = 0;
    for (const auto& [text, seen] : receipts_) {
      const std::string earlier = flags_of(text);
      if (earlier == flags) return false;
      if (earlier.starts_with(flags)) longer += seen.lines;
    }
    return !flags.empty() && longer >= 2;
  }

  struct Seen {
    Collection::Receipt receipt;
    Index lines = 0;
  };

  Collection& collection_;
  std::unordered_map<std::string, Seen> receipts_;
  std::size_t bytes_ = 0;
};

bool remove_continuation(std::string& line) {
  const std::size_t last = line.find_last_not_of(" \t");
  if (last == std::string::npos || line[last] != '\\') return false;
  line.resize(last);
  return true;
}

}  // namespace

std::string_view without_indent(std::string_view line) {
  while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
  return line;
}

void read_log(LineReader& lines, const std::vector<LineFormat>& formats, Collection& collection) {
  CallCounter counter(collection);
  Location location = lines.location();
  std::string announced;
  for (std::string line, more; lines.next(line);) {
    if (without_indent(line).starts_with('#')) continue;
    location.line = lines.location().line;
    while (line.size() <= kCommandBytesLimit && remove_continuation(line) && lines.next(more)) {
      line += more;
    }
    for (const LineFormat& format : formats) {
      const std::optional<Call> call = format.find(without_indent(line));
      if (!call) continue;
      const bool is_repeat = call->text == announced;
      announced = call->is_announced ? call->text : "";
      if (call->count <= 0 || is_repeat) break;
      if (call->text.size() > kCommandBytesLimit) {
        throw InputError(location, fmt::format("this call is over the limit of {} KiB",
                                               kCommandBytesLimit >> 10));
      }
      if (lines.line_had_end() || call->is_closed) {
        counter.count(format, *call, location);
      } else {
        counter.count_unended(format, *call, location);
      }
      break;
    }
  }
}

}  // namespace assay::importing
