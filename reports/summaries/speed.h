// The speed of layers and of whole suites beside their peers', worked out from records alone.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reports/records/merging.h"

namespace assay {

// A suite that holds one layer in several types, as with --dtype, is a network in each of them, and
// no total may add those up. One whose layers each have their own type is a single network.
class SuiteTypes {
 public:
  explicit SuiteTypes(const std::vector<Record>& records);
  explicit SuiteTypes(const std::vector<const Record*>& records);

  // The record's dtype where that names its network, or else "".
  std::string of(const Record& record) const;

  // Names the type of a suite that has only one here, but several in `all`.
  void tell_apart_from(const SuiteTypes& all);

 private:
  void add(const Record& record);

  std::map<std::string, std::string> first_types_;  // By suite and layer.
  std::set<std::string> in_several_types_;
  std::map<std::string, std::set<std::string>> types_;  // By suite.
};

// Runs of one suite in different types are different networks too.
std::vector<SuiteTypes> types_by_run(const std::vector<Run>& runs);

// "resnet50", or with a type "resnet50 bf16".
std::string network_label(const Record& record, const std::string& type);

// From the best. A peer that rounds differently is a fair rival; one that saturates is not.
enum class PeerResult { right, one_step_off, wrong };

PeerResult result_of(const Record& peer);

// Sums over the layers that both sides timed, each weighted by its count.
struct Comparison {
  double own_s = 0, peer_s = 0;
  double variance = 0;  // Of peer_s, from the rounds' ratios.
  Index layers = 0;
  PeerResult peer_result = PeerResult::right;  // The worst.
  Status peer_status = Status::pass;           // Of the latest layer that the peer did not time.

  // Above 1 where the peer is slower.
  std::optional<double> ratio() const {
    return layers > 0 ? std::optional(peer_s / own_s) : std::nullopt;
  }
};

// One layer, or a total over layers, on one backend, ISA and thread count.
struct Speed {
  const Record* first = nullptr;  // Names the suite, backend, ISA and thread count.
  std::string kind;               // Type and direction, "f32 fwd"; "" for a total over several.
  std::string type;               // SuiteTypes::of
  double seconds = 0, variance = 0, flops = 0, bytes = 0;
  Index layers = 0, timed_layers = 0;
  std::vector<Comparison> peers;  // In the order of peer_names.

  // With the layers' SpeedUpBases in the peer's place. Empty for those themselves.
  Comparison over_first;
};

struct SuiteSpeed {
  std::string suite;
  std::vector<Speed> layers;  // For one occurrence of each.
  std::vector<Speed> kinds;   // Totals for each kind, where the suite has several.
  std::vector<Speed> totals;  // For each target and type.
};

// The records that speed-ups are over. A row is a suite in one type on one target, and its base is
// the suite's first row that shares a layer with it.
class SpeedUpBases {
 public:
  // `conditions` tells runs apart that have the same type and target. The records must outlive
  // this.
  void add(const std::vector<Record>& records, const SuiteTypes& types,
           const std::string& conditions);

  // For each record that has a base other than itself.
  std::map<const Record*, const Record*> by_record() const;

 private:
  struct Row {
    std::string name;
    std::multimap<std::string, const Record*> layers;
  };

  std::map<std::string, std::vector<Row>> suites_;
};

std::vector<std::string> peer_names(const std::vector<Record>& records);

// A peer's record comes after the records that it is compared with, as `bench` writes them. The
// result points into `records`.
std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records);

// The same for one run of several, whose speed-ups may be over another.
std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records, const SuiteTypes& types,
                                     const std::map<const Record*, const Record*>& bases);

bool same_target(const Record& a, const Record& b);
bool same_network(const Speed& a, const Speed& b);  // In target and type, whatever the suite.

bool is_cold(const std::vector<Record>& records);

// Threads that meet at barriers suffer far more from a lost core than others do, so pairing the
// rounds does not cancel it.
bool is_disturbed(const Record& record);
std::string disturbance_warning(Index timings);  // One line, for that many disturbed timings.

}  // namespace assay
