#include "harness/importing/text/log.h"

#include <fmt/core.h>

#include <unordered_map>

#include "harness/importing/import_limits.h"

namespace assay::importing {
namespace {

// Calls can differ without end in what does not matter, such as a solution's index.
constexpr std::size_t kRememberedBytes = std::size_t{32} << 20;

class CallCounter {
 public:
  explicit CallCounter(Collection& collection) : collection_(collection) {}

  void count(const LineFormat& format, const Call& call, const Location& location) {
    if (call.text.size() > kCommandBytesLimit) {
      throw InputError(
          location, fmt::format("this call is over the limit of {} KiB", kCommandBytesLimit >> 10));
    }
    if (bytes_ > kRememberedBytes) {
      receipts_.clear();
      bytes_ = 0;
    }
    const auto [entry, is_new] = receipts_.try_emplace(call.text);
    if (is_new) {
      entry->second =
          collection_.record(location, [&] { format.read(call.text, location, collection_); });
      bytes_ += sizeof *entry + call.text.size() + entry->second.size() * sizeof entry->second[0];
    }
    Collection::redeem(entry->second, call.count);
  }

 private:
  Collection& collection_;
  std::unordered_map<std::string, Collection::Receipt> receipts_;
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
  for (std::string line, more; lines.next(line);) {
    if (without_indent(line).starts_with('#')) continue;
    location.line = lines.location().line;
    while (line.size() <= kCommandBytesLimit && remove_continuation(line) && lines.next(more)) {
      line += more;
    }
    for (const LineFormat& format : formats) {
      const std::optional<Call> call = format.find(without_indent(line));
      if (!call) continue;
      if (call->count > 0) counter.count(format, *call, location);
      break;
    }
  }
}

}  // namespace assay::importing
