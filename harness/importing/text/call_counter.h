// Counts a log's calls, reading each distinct one once, and decides which of them are cut short.
#pragma once

#include <string>
#include <unordered_map>

#include "harness/importing/text/log.h"

namespace assay::importing {

// A call, with any lines after it that may be the rest of it.
struct FoundCall {
  const LineFormat* format = nullptr;
  Call call;
  Location location;
  bool has_end = true;
  std::string unwrapped;  // The call's text with those lines, or "".
};

class CallCounter {
 public:
  explicit CallCounter(Collection& collection) : collection_(collection) {}

  void take(FoundCall found);

 private:
  void count(const FoundCall& found);
  void refuse(const char* why, const Location& location);
  void unwrap(FoundCall& found);
  void count_unended(const FoundCall& found);
  bool starts_earlier_calls(const Call& call) const;

  struct Seen {
    Collection::Receipt receipt;
    Index lines = 0;
  };

  Collection& collection_;
  std::unordered_map<std::string, Seen> receipts_;
  std::size_t bytes_ = 0;
  std::string announced_;
};

}  // namespace assay::importing
