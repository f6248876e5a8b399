#include "reports/summaries/speed.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "reports/summaries/statistics.h"

namespace assay {
namespace {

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
          .peer_was_wrong = peer.status != Status::pass};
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

void add_to_totals(std::vector<Speed>& totals, const Speed& layer, const std::string& kind) {
  auto total = std::find_if(totals.begin(), totals.end(), [&](const Speed& one) {
    return one.kind == kind && same_target(*one.first, *layer.first);
  });
  if (total == totals.end()) {
    total = totals.insert(total, {.first = layer.first, .kind = kind});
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
    const Comparison& part = layer.peers[at];
    Comparison& sum = total->peers[at];
    sum.own_s += count * part.own_s;
    sum.peer_s += count * part.peer_s;
    sum.variance += count * count * part.variance;
    sum.layers += part.layers;
    sum.peer_was_wrong = sum.peer_was_wrong || part.peer_was_wrong;
    if (part.layers == 0) sum.peer_status = part.peer_status;
  }
}

}  // namespace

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

std::vector<SuiteSpeed> suite_speeds(const std::vector<Record>& records) {
  const std::vector<std::string> peers = peer_names(records);
  std::vector<SuiteSpeed> suites;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const Record& record = records[index];
    if (record.peer) continue;
    auto suite = std::find_if(suites.begin(), suites.end(),
                              [&](const SuiteSpeed& one) { return one.suite == record.suite; });
    if (suite == suites.end()) suite = suites.insert(suite, {.suite = record.suite});
    const Speed& layer = suite->layers.emplace_back(layer_speed(records, index, peers));
    add_to_totals(suite->kinds, layer, layer.kind);
    add_to_totals(suite->totals, layer, "");
  }
  for (SuiteSpeed& suite : suites) {
    if (suite.kinds.size() == suite.totals.size()) suite.kinds.clear();
  }
  return suites;
}

}  // namespace assay
