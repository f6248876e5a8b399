// The time of each layer and each total over a series of runs.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "reports/comparing/changes.h"

namespace assay {

// Equal where two records are of one case, or of one network, under the same conditions.
struct CaseKeys {
  std::string of_case, of_network;
};
using RunKeys = std::unordered_map<const Record*, CaseKeys>;

// A time is held against its anchor: an earlier run that stays while later ones are merely no
// slower for sure, so that neither a noisy run nor small steps hide a slowdown. The repeats of a
// build are also pooled, and held against those of the build before and of the anchor's build.
// Every comparison is of whole runs, and so has the intervals that `compare` gives.
class TimeHistory {
 public:
  explicit TimeHistory(const std::vector<Run>& runs) : runs_(runs), seen_(runs.size()) {}

  void add(std::size_t run, const RunKeys& keys);  // Oldest first.

  std::vector<SpeedChange> latest() const;  // They point into the runs.
  bool is_any_slower(const std::string& key_prefix) const;

 private:
  using Side = std::vector<std::size_t>;  // Runs.
  using Speeds = std::unordered_map<std::string, SpeedChange>;

  struct SeenRun {
    std::string build, folder;
    std::unordered_map<std::string, const Record*> timed;  // By case.
  };

  // Of one layer, or of the total over one set of layers.
  struct Track {
    Side runs;  // All that timed it.
    std::size_t anchor = 0;
    double anchor_error = 0;
    bool anchor_is_lucky = false;             // Chosen for its low time, which may be chance.
    std::optional<std::size_t> build_before;  // A run of it.
    std::set<std::string> layers;             // Of a total.
    std::optional<SpeedChange> latest;
    std::size_t order = 0;

    bool is_slower() const { return latest && latest->change.pace == Pace::slower; }
  };

  Track& track_of_total(const std::set<std::string>& layers);
  void follow(Track& track, const SpeedChange& own);
  void hold_against_builds(Track& track, const std::string& key);
  void move_anchor(Track& track, double error) const;

  bool are_repeats(std::size_t a, std::size_t b) const;
  const std::string& key_of(const SpeedChange& speed) const;
  std::optional<SpeedChange> compare(const Side& before, const Side& after, const std::string& key);
  std::vector<SpeedChange> compare_whole(const Side& before, const Side& after) const;

  const std::vector<Run>& runs_;
  std::vector<SeenRun> seen_;
  std::map<std::string, Track> tracks_;
  std::size_t order_ = 0;

  // Of the run in hand.
  std::size_t at_ = 0;
  const RunKeys* keys_ = nullptr;
  std::map<std::pair<Side, Side>, Speeds> comparisons_;
};

}  // namespace assay
