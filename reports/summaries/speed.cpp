#include "reports/summaries/speed.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "reports/records/naming.h"
#include "reports/summaries/statistics.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr double kMostWaiting = 0.15;

// Equal for one layer in any type.
std::string layer_key(const Record& record) {
  return record.name + '\0' + shape_of(record) + '\0' + problem_field(record, "dir");
}

std::string kind_of(const Record& record) {
  std::string kind;
  for (const char* key : {"dtype", "dir"}) {
    const Value* value = record.problem.find(key);
    // A gemm has no direction, and belongs with the forward layers.
    kind += (kind.empty() ? "" : " ") + (value != nullptr ? value->text : "fwd");
  }
  return kind;
}

Comparison compare(const Record& own, const Record& peer) {
  if (!own.timing || !peer.timing) return {.peer_status = peer.status};
  const double spread = estimate_ratio(peer.timing->samples_s, own.timing->samples_s).spread();
  return {.own_s = own.timing->median_s,
          .peer_s = peer.timing->median_s,
          .variance = std::pow(spread * peer.timing->median_s, 2),
          .layers = 1,
          .peer_result = result_of(peer)};
}

Speed layer_speed(const std::vector<Record>& records, std::size_t index,
                  const std::vector<std::string>& peers) {
  const Record& own = records[index];
  Speed speed{.first = &own, .kind = kind_of(own), .layers = 1};
  if (own.timing) {
    speed.seconds = own.timing->median_s;
    speed.variance = std::pow((own.timing->high_s - own.timing->low_s) / 2, 2);
    speed.flops = own.timing->flops;
    speed.bytes = own.timing->bytes;
    speed.timed_layers = 1;
  }
  const auto first = records.begin() + static_cast<std::ptrdiff_t>(index);
  const auto last = std::find_if(first, records.end(), [&](const Record& record) {
    return std::tie(record.suite, record.problem) != std::tie(own.suite, own.problem);
  });
  for (const std::string& name : peers) {
    const auto peer = std::find_if(first, last, [&](const Record& r) {
      return r.peer &&
             std::tie(r.backend, r.isa, r.threads) == std::tie(name, own.isa, own.threads);
    });
    speed.peers.push_back(peer != last ? compare(own, *peer)
                                       : Comparison{.peer_status = Status::unsupported});
  }
  return speed;
}

void add(Comparison& sum, const Comparison& part, double count) {
  sum.own_s += count * part.own_s;
  sum.peer_s += count * part.peer_s;
  sum.variance += count * count * part.variance;
  sum.layers += part.layers;
  sum.peer_result = std::max(sum.peer_result, part.peer_result);
  if (part.layers == 0) sum.peer_status = part.peer_status;
}

void add_to_totals(std::vector<Speed>& totals, const Speed& layer, const std::string& kind) {
  auto total = std::find_if(totals.begin(), totals.end(), [&](const Speed& one) {
    return one.kind == kind && same_network(one, layer);
  });
  if (total == totals.end()) {
    total = totals.insert(total, {.first = layer.first, .kind = kind, .type = layer.type});
    total->peers.resize(layer.peers.size());
  }
  const auto count = static_cast<double>(layer.first->count);
  total->seconds += count * layer.seconds;
  total->variance += count * count * layer.variance;
  total->flops += count * layer.flops;
  total->bytes += count * layer.bytes;
  total->layers += layer.layers;
  total->timed_layers += layer.timed_layers;
  for (std::size_t at = 0; at < layer.peers.size(); ++at) {
    add(total->peers[at], layer.peers[at], count);
  }
  add(total->over_first, layer.over_first, count);
}

}  // namespace

PeerResult result_of(const Record& peer) {
  if (peer.status == Status::pass) return PeerResult::right;
  return peer.excused_by.find("integer_error: 1") != std::string::npos ? PeerResult::one_step_off
                                                                       : PeerResult::wrong;
}

SuiteTypes::SuiteTypes(const std::vector<Record>& records) {
  for (const Record& record : records) add(record);
}

SuiteTypes::SuiteTypes(const std::vector<const Record*>& records) {
  for (const Record* record : records) add(*record);
}

void SuiteTypes::add(const Record& record) {
  const std::string type = problem_field(record, "dtype");
  const auto first = first_types_.try_emplace(record.suite + '\0' + layer_key(record), type).first;
  if (first->second != type) in_several_types_.insert(record.suite);
  types_[record.suite].insert(type);
}

void SuiteTypes::tell_apart_from(const SuiteTypes& all) {
  for (const auto& [suite, types] : types_) {
    if (types.size() == 1 && all.in_several_types_.contains(suite)) in_several_types_.insert(suite);
  }
}

std::vector<SuiteTypes> types_by_run(const std::vector<Run>& runs) {
  std::vector<SuiteTypes> types;
  std::vector<const Record*> records;
  for (const Run& run : runs) {
    types.emplace_back(run.records);
    for (const Record& record : run.records) records.push_back(&record);
  }
  const SuiteTypes all(records);
  for (SuiteTypes& one : types) one.tell_apart_from(all);
  return types;
}

std::string SuiteTypes::of(const Record& record) const {
  return in_several_types_.contains(record.suite) ? problem_field(record, "dtype") : "";
}

std::string network_label(const Record& record, const std::string& type) {
  return (record.suite.empty() ? "problems" : record.suite) + (type.empty() ? "" : " " + type);
}

bool same_network(const Speed& a, const Speed& b) {
  return same_target(*a.first, *b.first) && a.type == b.type;
}

bool is_cold(const std::vector<Record>& records) {
  return std::ranges::any_of(records, [](const Record& r) { return r.timing && r.timing->cold; });
}

bool is_disturbed(const Record& record) {
  return record.timing && record.timing->waiting > kMostWaiting;
}

std::string disturbance_warning(Index timings) {
  return fmt::format(
      "in {}, threads spent over {} of their time waiting for a core. Other work was running, or "
      "there are more threads than cores: do not trust those times or their ratios.",
      counted(timings, "timing"), format_share(kMostWaiting));
}

bool same_target(const Record& a, const Record& b) {
  return std::tie(a.backend, a.isa, a.threads) == std::tie(b.backend, b.isa, b.threads);
}

std::vector<std::string> peer_names(const std::vector<Record>& records) {
  std::vector<std::string> names;
  for (const Record& record : records) {
    if (record.peer && std::count(names.begin(), names.end(), record.backend) == 0) {
      names.push_back(record.backend);
    }
  }
  return names;
}

void SpeedUpBases::add(const std::vector<Record>& records, const SuiteTypes& types,
                       const std::string& conditions) {
  std::map<std::string, int> seen;  // A suite may hold one shape twice, with other keys.
  for (const Record& record : records) {
    if (record.peer) continue;
    const std::string name = conditions + '\0' + target_label(record) + '\0' + types.of(record);
    std::vector<Row>& rows = suites_[record.suite];
    auto row = std::ranges::find(rows, name, &Row::name);
    if (row == rows.end()) row = rows.insert(row, {name});
    std::string key = layer_key(record) + '\0';
    key += std::to_string(seen[record.suite + '\0' + name + '\0' + key]++);
    row->layers.emplace(std::move(key), &record);
  }
}

std::map<const Record*, const Record*> SpeedUpBases::by_record() const {
  std::map<const Record*, const Record*> bases;
  for (const auto& entry : suites_) {
    for (const Row& row : entry.second) {
      const Row& base = *std::ranges::find_if(entry.second, [&](const Row& other) {
        return std::ranges::any_of(
            row.layers, [&](const auto& layer) { return other.layers.contains(layer.first); });
      });
      for (const auto& [key, record] : row.layers) {
        if (!base.layers.contains(key)) continue;
        const Record* first = base.layers.lower_bound(key)->second;
        if (first != record) bases[record] = first;
      }
    }
  }
  return bases;
}

std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records) {
  const SuiteTypes types(records);
  SpeedUpBases bases;
  bases.add(records, types, "");
  return suite_speeds(records, types, bases.by_record());
}

std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records, const SuiteTypes& types,
                                     const std::map<const Record*, const Record*>& bases) {
  const std::vector<std::string> peers = peer_names(records);
  std::vector<SuiteSpeed> suites;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const Record& record = records[index];
    if (record.peer) continue;
    auto suite = std::find_if(suites.begin(), suites.end(),
                              [&](const SuiteSpeed& one) { return one.suite == record.suite; });
    if (suite == suites.end()) suite = suites.insert(suite, {.suite = record.suite});
    Speed& layer = suite->layers.emplace_back(layer_speed(records, index, peers));
    layer.type = types.of(record);
    if (const auto base = bases.find(&record); base != bases.end())
      layer.over_first = compare(record, *base->second);

    add_to_totals(suite->kinds, layer, layer.kind);
    add_to_totals(suite->totals, layer, "");
  }
  for (SuiteSpeed& suite : suites) {
    if (suite.kinds.size() == suite.totals.size()) suite.kinds.clear();
  }
  return suites;
}

}  // namespace assay
