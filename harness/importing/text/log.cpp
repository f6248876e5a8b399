#include "harness/importing/text/log.h"

#include <algorithm>
#include <regex>
#include <utility>

#include "harness/importing/import_limits.h"
#include "harness/importing/text/call_counter.h"
#include "harness/importing/text/command_line.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

// A shell's backslash, or PowerShell's backtick.
bool remove_continuation(std::string& line) {
  const std::size_t last = line.find_last_not_of(" \t");
  const std::string_view text(line.data(), last + 1);
  if (!text.ends_with('\\') && !text.ends_with(" `")) return false;
  line.resize(last);
  return true;
}

// A terminal wraps between words, or inside one.
bool join_if_wrapped(FoundCall& found, std::string_view line) {
  const std::string& before = found.unwrapped.empty() ? found.call.text : found.unwrapped;
  if (found.call.is_closed || before.size() > kCommandBytesLimit) return false;
  const std::string_view text = without_indent(line), first = text.substr(0, text.find(' '));
  const std::string_view words(before.data(), before.find_last_not_of(' ') + 1);
  const std::string_view last = words.substr(words.rfind(' ') + 1);
  const bool lacks_value = is_flag(last) && !contains(last, "=");
  const bool is_tail =
      first.starts_with('_') || first.find_first_not_of("0123456789") == first.npos;
  if (!is_flag(first) && !((lacks_value || is_tail) && contains(text, " -"))) return false;
  const auto is_repeated = [flags = ' ' + flags_of(before)](const std::string& flag) {
    return !flag.empty() && contains(flags, ' ' + flag + ' ');
  };
  if (std::ranges::any_of(split(flags_of(text), ' '), is_repeated)) return false;
  found.unwrapped = before + (is_flag(first) || lacks_value ? " " : "") + std::string(line);
  return true;
}

}  // namespace

std::string_view without_indent(std::string_view line) {
  while (line.starts_with(' ') || line.starts_with('\t')) line.remove_prefix(1);
  return line;
}

// Docker's BuildKit puts a step and a time before each line of a log: "#12 3.456 ".
bool is_comment(std::string_view line) {
  line = without_indent(line);
  if (!line.starts_with('#')) return false;
  if (line.starts_with("# ")) return true;
  static const std::regex step_and_time(R"(#\d+ \d+\.\d+ )");
  return !std::regex_search(std::string(line.substr(0, 32)), step_and_time,
                            std::regex_constants::match_continuous);
}

void read_log(LineReader& lines, const std::vector<LineFormat>& formats, Collection& collection) {
  CallCounter counter(collection);
  std::optional<FoundCall> open;  // The next line may still add to it.
  const auto close = [&] {
    if (open) counter.take(*std::exchange(open, std::nullopt));
  };
  for (std::string line, more; lines.next(line);) {
    if (is_comment(line)) {
      close();
      continue;
    }
    const int number = lines.location().line;
    while (line.size() <= kCommandBytesLimit && remove_continuation(line) && lines.next(more)) {
      line += more;
    }
    std::optional<Call> call;
    const auto format = std::ranges::find_if(formats, [&](const LineFormat& each) {
      return (call = each.find(without_indent(line))).has_value();
    });
    // The rest of "-m conv -g 1" reads as a call without the program's name.
    const bool may_be_rest =
        open && (!call || (open->call.is_cut && call->text == without_indent(line)));
    if (!may_be_rest || !join_if_wrapped(*open, line)) {
      close();
      if (call) open = {&*format, std::move(*call), {lines.location().file, number}};
    }
    if (open) open->has_end = lines.line_had_end();
  }
  close();
}

}  // namespace assay::importing
