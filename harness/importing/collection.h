// All that an import has found: each distinct problem once with its count, and each reason for a
// skip once with its count. So its size follows the variety of the input, not the length.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/importing/draft.h"
#include "harness/suites/input_error.h"
#include "problems/ops/problem.h"

namespace assay::importing {

struct Imported {
  std::string name;  // The first that it was given.
  Index count = 0;
  Problem problem;
  std::vector<StoredTensor> data;
  bool sums_in_f16 = false;  // Then its name is one that only such problems have.
};

struct Remark {
  std::string text;
  Index count = 0;  // Of problems, weighted as Imported::count is.
  Location first;
};

class Collection {
 public:
  // The counters that some input raised, and by how much.
  using Receipt = std::vector<std::pair<Index*, Index>>;

  Collection() = default;
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;

  // Skips a draft that is not a valid problem. Drafts with data are never merged.
  void add(Draft draft, const Location& location);
  void skip(const std::string& reason, Index count, const Location& location);
  void note(const std::string& text, Index count, const Location& location);

  // Runs `read`. Where it throws Unsupported or overflows, `count` problems are skipped.
  void attempt(Index count, const Location& location, const std::function<void()>& read);

  // Runs `read` and counts nothing until the receipt is redeemed, which may be done again and
  // again. Where it throws Malformed, that is one more skip: real logs have damaged lines.
  Receipt record(const Location& location, const std::function<void()>& read);
  static void redeem(const Receipt& receipt, Index times);

  const std::deque<Imported>& problems() const { return problems_; }
  const std::deque<Remark>& skips() const { return skips_; }
  const std::deque<Remark>& notes() const { return notes_; }
  Index calls() const { return calls_; }  // Of add and skip.
  bool met_malformed() const { return met_malformed_; }

  std::set<std::string> files;  // Those that the inputs include, which no output may replace.

 private:
  void raise(Index& counter, Index amount);
  void remark(std::deque<Remark>& remarks, const std::string& text, Index count,
              const Location& location);

  std::deque<Imported> problems_;  // Deques, because receipts point into them.
  std::deque<Remark> skips_, notes_;
  std::unordered_map<std::string, Imported*> by_text_;
  Receipt pending_;
  Index calls_ = 0;
  bool recording_ = false, met_malformed_ = false;
};

// Counts stop here, so that no sum of them overflows.
inline constexpr Index kLargestCount = 1'000'000'000'000;
Index multiply_counts(Index a, Index b);

}  // namespace assay::importing
