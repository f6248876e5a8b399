#include "harness/importing/collection.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/suites/suite_limits.h"
#include "problems/ops/fields.h"

namespace assay::importing {
namespace {

constexpr std::size_t kMostRemarks = 200;
constexpr std::size_t kLongestName =
    kNameBytesLimit / 4 - 4;  // `printable` can make one byte four.

void add_count(Index& counter, Index amount) {
  counter = std::min(counter + std::min(amount, kLargestCount), kLargestCount);
}

}  // namespace

Index multiply_counts(Index a, Index b) {
  return b != 0 && a > kLargestCount / b ? kLargestCount : a * b;
}

void Collection::add(Draft draft, const Location& location) {
  Problem problem;
  try {
    problem = parse_problem(draft.fields);
  } catch (const ProblemError& error) {
    return skip(error.what(), draft.count, location);
  }
  Imported* unshared = nullptr;
  Imported*& entry = draft.data.empty()
                         ? by_text_[to_string(problem) + (draft.sums_in_f16 ? "f16" : "")]
                         : unshared;
  if (entry == nullptr) {
    if (std::ssize(problems_) >= kCaseLimit) {
      throw InputError(location, fmt::format("there are more than the limit of {} distinct "
                                             "problems; import the input in parts",
                                             kCaseLimit));
    }
    problems_.push_back({.problem = std::move(problem),
                         .data = std::move(draft.data),
                         .sums_in_f16 = draft.sums_in_f16});
    entry = &problems_.back();
  }
  if (entry->name.empty()) {
    entry->name = printable(draft.name.substr(0, kLongestName));
    if (draft.sums_in_f16) entry->name += entry->name.empty() ? "f16-sums" : "-f16-sums";
  }
  raise(entry->count, draft.count);
  std::sort(draft.notes.begin(), draft.notes.end());
  draft.notes.erase(std::unique(draft.notes.begin(), draft.notes.end()), draft.notes.end());
  for (const std::string& text : draft.notes) note(text, draft.count, location);
}

void Collection::skip(const std::string& reason, Index count, const Location& location) {
  remark(skips_, reason, count, location);
}

void Collection::note(const std::string& text, Index count, const Location& location) {
  remark(notes_, text, count, location);
}

void Collection::attempt(Index count, const Location& location, const std::function<void()>& read) {
  try {
    read();
  } catch (const Unsupported& error) {
    skip(error.what(), count, location);
  } catch (const std::overflow_error&) {
    skip("the sizes overflow 64 bits when multiplied", count, location);
  }
}

Collection::Receipt Collection::record(const Location& location,
                                       const std::function<void()>& read) {
  recording_ = true;
  try {
    attempt(1, location, read);
  } catch (const Malformed& error) {
    met_malformed_ = true;
    skip(std::string("malformed: ") + error.what(), 1, location);
  }
  recording_ = false;
  return std::exchange(pending_, {});
}

void Collection::redeem(const Receipt& receipt, Index times) {
  for (const auto& [counter, amount] : receipt) add_count(*counter, multiply_counts(amount, times));
}

void Collection::raise(Index& counter, Index amount) {
  ++calls_;
  if (recording_) {
    pending_.emplace_back(&counter, amount);
  } else {
    add_count(counter, amount);
  }
}

void Collection::remark(std::deque<Remark>& remarks, const std::string& text, Index count,
                        const Location& location) {
  auto found = std::find_if(remarks.begin(), remarks.end(),
                            [&](const Remark& remark) { return remark.text == text; });
  if (found == remarks.end()) {
    if (remarks.size() <= kMostRemarks) {
      remarks.push_back({remarks.size() < kMostRemarks ? text : "other reasons", 0, location});
    }
    found = remarks.end() - 1;
  }
  raise(found->count, count);
}

}  // namespace assay::importing
