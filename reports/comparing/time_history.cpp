#include "reports/comparing/time_history.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "reports/comparing/lineage.h"

namespace assay {
namespace {

constexpr double kSteadier = 0.75;  // A ratio of two errors that is more than chance.
constexpr std::size_t kRunsToMeasureNoise = 3;

bool is_timed(const Record& record) {
  return !record.peer && record.timing && record.status == Status::pass;
}

std::string name_of(std::vector<std::size_t> runs) {
  for (std::size_t& run : runs) ++run;
  return fmt::format("{} {}", runs.size() > 1 ? "runs" : "run", fmt::join(runs, ", "));
}

// A noisy run clears no slowdown: its time must be nearer to the good one than to the slow one.
bool is_still_slower(const TimeChange& was, const TimeChange& is) {
  return is.ratio > std::max(1 + Tolerance{}.threshold, std::sqrt(was.ratio));
}

}  // namespace

void TimeHistory::add(std::size_t run, const RunKeys& keys) {
  at_ = run;
  keys_ = &keys;
  comparisons_.clear();
  SeenRun& seen = seen_[run];
  seen.build = build_of(runs_[run]);
  if (!runs_[run].paths.empty())
    seen.folder = std::filesystem::path(runs_[run].paths.front()).lexically_normal().parent_path();
  std::map<std::string, std::set<std::string>> networks;
  for (const auto& [record, key] : keys) {
    if (is_timed(*record)) {
      seen.timed[key.of_case] = record;
      networks[key.of_network].insert(key.of_case);
    } else if (const auto track = tracks_.find(key.of_case);
               track != tracks_.end() && !track->second.is_slower()) {
      track->second.latest.reset();
    }
  }
  // Held against itself, a run lists its layers and totals with their errors.
  const std::vector<SpeedChange> own = compare_whole({run}, {run});
  for (const SpeedChange& speed : own) {
    if (speed.is_total) track_of_total(networks[key_of(speed)]);  // Before its layers move on.
  }
  for (const SpeedChange& speed : own) {
    const std::string& key = key_of(speed);
    follow(speed.is_total ? track_of_total(networks[key]) : tracks_[key], speed);
  }
}

// A new set of layers takes over from the totals of its parts, or else starts where a layer is.
TimeHistory::Track& TimeHistory::track_of_total(const std::set<std::string>& layers) {
  const std::string key = fmt::format("{} total", fmt::join(layers, " "));
  if (const auto found = tracks_.find(key); found != tracks_.end()) return found->second;
  Track total;
  for (const std::string& layer : layers) {
    if (total.runs.empty() && tracks_.contains(layer)) total = tracks_.at(layer);
  }
  total.latest.reset();
  std::erase_if(tracks_, [&](const auto& entry) {
    const Track& part = entry.second;
    if (part.layers.empty() || !std::ranges::includes(layers, part.layers)) return false;
    if (part.is_slower()) total = part;
    return true;
  });
  total.layers = layers;
  total.anchor_error = std::numeric_limits<double>::infinity();
  return tracks_[key] = std::move(total);
}

void TimeHistory::follow(Track& track, const SpeedChange& own) {
  if (!track.runs.empty() && !track.is_slower() && !are_repeats(track.runs.back(), at_))
    track.build_before = track.runs.back();
  std::optional<SpeedChange> speed;
  if (!track.runs.empty()) speed = compare({track.anchor}, {at_}, key_of(own));
  if (speed && track.is_slower() && is_still_slower(track.latest->change, speed->change))
    speed->change.pace = Pace::slower;
  track.runs.push_back(at_);
  track.latest = speed;
  track.order = ++order_;
  if (speed && !track.is_slower()) hold_against_builds(track, key_of(own));
  if (!track.is_slower()) move_anchor(track, own.change.error);
}

void TimeHistory::hold_against_builds(Track& track, const std::string& key) {
  const auto repeats_of = [&](std::size_t run) {
    Side side = track.runs;
    std::erase_if(side, [&](std::size_t other) { return !are_repeats(run, other); });
    return side;
  };
  for (const std::size_t run : {track.build_before.value_or(track.anchor), track.anchor}) {
    if (are_repeats(run, at_)) continue;
    const Side before = repeats_of(run), after = repeats_of(at_);
    // Between two folders of one build this gives noise a second chance, so it takes more.
    const bool is_one_build = seen_[run].build == seen_[at_].build;
    if (is_one_build && std::min(before.size(), after.size()) < kRunsToMeasureNoise) continue;
    const std::optional<SpeedChange> speed = compare(before, after, key);
    if (!speed || speed->change.pace != Pace::slower) continue;
    if (is_one_build && speed->change.low <= 1 + Tolerance{}.threshold) continue;
    track.latest = speed;
    track.anchor = run;  // What a later run has to come back to.
    return;
  }
}

// To a run that is faster, or steadier by more than its time is higher. The lowest of many times
// is partly luck, and would raise false alarms, so the next repeat of a faster run replaces it.
void TimeHistory::move_anchor(Track& track, double error) const {
  const bool is_faster = track.latest && track.latest->change.pace == Pace::faster;
  const bool is_steadier = track.latest && error < kSteadier * track.anchor_error &&
                           std::log(track.latest->change.ratio) < 2 * (track.anchor_error - error);
  const bool is_fairer = track.anchor_is_lucky && seen_[track.anchor].build == seen_[at_].build &&
                         kSteadier * error <= track.anchor_error;
  if (track.latest && !is_faster && !is_steadier && !is_fairer) return;
  track.anchor = at_;
  track.anchor_error = error;
  track.anchor_is_lucky = is_faster;
}

bool TimeHistory::are_repeats(std::size_t a, std::size_t b) const {
  return seen_[a].build == seen_[b].build && seen_[a].folder == seen_[b].folder;
}

const std::string& TimeHistory::key_of(const SpeedChange& speed) const {
  const CaseKeys& keys = keys_->at(speed.record);
  return speed.is_total ? keys.of_network : keys.of_case;
}

std::optional<SpeedChange> TimeHistory::compare(const Side& before, const Side& after,
                                                const std::string& key) {
  const auto [place, is_new] = comparisons_.try_emplace({before, after});
  Speeds& speeds = place->second;
  if (is_new) {
    for (const SpeedChange& speed : compare_whole(before, after)) speeds[key_of(speed)] = speed;
  }
  const auto found = speeds.find(key);
  return found != speeds.end() ? std::optional(found->second) : std::nullopt;
}

// Over the cases of the run in hand, which is the last of `after`.
std::vector<SpeedChange> TimeHistory::compare_whole(const Side& before, const Side& after) const {
  std::vector<const Record*> cases;
  for (const Record& record : runs_[at_].records) {
    if (is_timed(record)) cases.push_back(&record);
  }
  std::vector<Run> copies;
  copies.reserve(before.size() + after.size());
  const auto copy_of = [&](std::size_t run, const RunHeader& header) {
    Run& copy = copies.emplace_back(Run{.header = header});
    for (const Record* record : cases) {
      const auto found = seen_[run].timed.find(keys_->at(record).of_case);
      if (found != seen_[run].timed.end())
        copy.records.emplace_back(*found->second).backend = record->backend;
    }
    return &copy;
  };
  std::vector<const Run*> was, is;
  for (const std::size_t run : before) was.push_back(copy_of(run, runs_[run].header));
  // The run in hand goes first, so that the result points into it.
  for (auto run = after.rbegin(); run != after.rend(); ++run)
    is.push_back(copy_of(*run, runs_[at_].header));
  std::vector<SpeedChange> speeds = compare_runs(was, is, {}).speeds;
  for (SpeedChange& speed : speeds) {
    speed.record = cases.at(speed.record - is.front()->records.data());
    speed.against = name_of(before);
  }
  return speeds;
}

std::vector<SpeedChange> TimeHistory::latest() const {
  std::map<std::size_t, const SpeedChange*> in_order;
  for (const auto& [key, track] : tracks_) {
    if (track.latest) in_order[track.order] = &*track.latest;
  }
  std::vector<SpeedChange> speeds;
  speeds.reserve(in_order.size());
  for (const auto& entry : in_order) speeds.push_back(*entry.second);
  return speeds;
}

bool TimeHistory::is_any_slower(const std::string& key_prefix) const {
  return std::ranges::any_of(tracks_, [&](const auto& entry) {
    return entry.second.is_slower() && entry.first.starts_with(key_prefix);
  });
}

}  // namespace assay
