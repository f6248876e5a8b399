#include "harness/importing/text/call_counter.h"

#include <fmt/core.h>

#include "harness/importing/import_limits.h"
#include "harness/importing/text/command_line.h"

namespace assay::importing {
namespace {

// Calls can differ without end in what does not matter, such as a solution's index.
constexpr std::size_t kRememberedBytes = std::size_t{32} << 20;

Index problems_in(const FoundCall& found, const std::string& text) {
  Collection trial;
  const auto read = [&] { found.format->read(text, found.location, trial); };
  Collection::redeem(trial.record(found.location, read), found.call.count);
  Index problems = 0;
  for (const Imported& one : trial.problems()) problems += one.count;
  return problems;
}

bool looks_cut(const FoundCall& found) {
  return found.format->looks_cut != nullptr && found.format->looks_cut(found.call.text);
}

}  // namespace

void CallCounter::take(FoundCall found) {
  Call& call = found.call;
  const bool is_repeat = call.text == announced_;
  announced_ = call.is_announced ? call.text : "";
  if (call.count <= 0 || is_repeat) return;
  if (call.text.size() > kCommandBytesLimit) {
    throw InputError(found.location, fmt::format("this call is over the limit of {} KiB",
                                                 kCommandBytesLimit >> 10));
  }
  if (!found.unwrapped.empty()) unwrap(found);
  if (!found.has_end && !call.is_closed) return count_unended(found);
  if (call.is_cut && problems_in(found, call.text) > 0)
    return refuse("the line is cut short", found.location);
  if (!receipts_.contains(call.text) && looks_cut(found) && starts_earlier_calls(call)) {
    collection_.note("the line stops sooner than those before it; defaults stand for the rest",
                     problems_in(found, call.text), found.location);
  }
  count(found);
}

void CallCounter::count(const FoundCall& found) {
  if (bytes_ > kRememberedBytes) {
    receipts_.clear();
    bytes_ = 0;
  }
  const std::string& text = found.call.text;
  const auto [entry, is_new] = receipts_.try_emplace(text);
  auto& [receipt, lines] = entry->second;
  ++lines;
  if (is_new) {
    receipt = collection_.record(found.location,
                                 [&] { found.format->read(text, found.location, collection_); });
    bytes_ += sizeof *entry + text.size() + receipt.size() * sizeof receipt[0];
  }
  Collection::redeem(receipt, found.call.count);
}

void CallCounter::refuse(const char* why, const Location& location) {
  Collection::redeem(collection_.record(location, [why] { throw Malformed(why); }), 1);
}

// A call that is whole without those lines keeps to itself where they make no sense in it.
void CallCounter::unwrap(FoundCall& found) {
  const Index problems = problems_in(found, found.unwrapped);
  if (problems == 0 && !looks_cut(found)) return;
  found.call.text = found.unwrapped;
  found.call.is_cut = found.call.is_cut && looks_cut(found);
  if (problems > 0)
    collection_.note("the call goes on in the next line; they are joined", problems,
                     found.location);
}

// Defaults would stand in for whatever a cut took away.
void CallCounter::count_unended(const FoundCall& found) {
  const Index problems = problems_in(found, found.call.text);
  if (problems == 0) return count(found);
  if (looks_cut(found) || starts_earlier_calls(found.call))
    return refuse("the last line is cut short; if it is whole, give it a line end", found.location);
  count(found);
  collection_.note("the last line has no line end, so it may be cut short; it is read as whole",
                   problems, found.location);
}

// One longer call proves little in a file that was typed.
bool CallCounter::starts_earlier_calls(const Call& call) const {
  const std::string flags = flags_of(call.text);
  Index longer = 0;
  for (const auto& [text, seen] : receipts_) {
    const std::string earlier = flags_of(text);
    if (earlier == flags) return false;
    if (earlier.starts_with(flags)) longer += seen.lines;
  }
  return !flags.empty() && longer >= 2;
}

}  // namespace assay::importing
