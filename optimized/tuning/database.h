// The schedules that `assay tune` found fastest and the prices that `assay fit` found, kept in a
// JSON file that the library reads too.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "problems/ops/problem.h"

namespace assay {

inline constexpr int kTuningFormat = 1;

struct TuningEntry {
  std::string problem;  // to_string(Problem)
  std::string machine, isa;
  int threads = 1;
  std::string backend = "cpu";

  std::string schedule;
  double seconds = 0, default_seconds = 0;  // Of this schedule, and of the backend's own choice.
  std::string tuned;                        // When: UTC, as in ISO 8601.

  bool operator==(const TuningEntry&) const = default;
};

// Of the cost model, for one processor and ISA.
struct FittedPrices {
  std::string machine, isa;
  std::map<std::string, double> cycles;  // By the event's name.
  std::string fitted;                    // When, like TuningEntry::tuned.

  bool operator==(const FittedPrices&) const = default;
};

// The message names the file and the cause.
class TuningError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class TuningDatabase {
 public:
  // Throws TuningError for a file that is missing, damaged or of a newer format.
  static TuningDatabase load(const std::string& path);

  // The text may be stale: an older version of the kernels may have written it.
  std::optional<std::string> find(const Problem& problem, std::string_view machine,
                                  std::string_view isa, int threads,
                                  std::string_view backend = "cpu") const;

  // Null where there are none.
  const FittedPrices* find_prices(std::string_view machine, std::string_view isa) const;

  // Of two entries with one key the later tuned stays, so the order of merging does not matter.
  void merge(const TuningEntry& entry);
  void merge(const TuningDatabase& other);
  void merge_prices(const FittedPrices& prices);

  std::vector<TuningEntry> entries() const;  // In order of key.
  std::vector<FittedPrices> prices() const;  // Likewise.

  // Merges these entries into the file, which need not exist. The file is replaced atomically, and
  // processes that do this at once lose none of each other's entries. Throws TuningError.
  void merge_into_file(const std::string& path) const;

 private:
  using Key = std::tuple<std::string, std::string, std::string, int, std::string>;
  std::map<Key, TuningEntry> entries_;
  std::map<std::pair<std::string, std::string>, FittedPrices> prices_;
};

// This machine in an entry's key: the processor's name, family and model.
std::string machine_key();

}  // namespace assay
