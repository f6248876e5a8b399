#include "reports/summaries/speed_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/records/naming.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/statistics.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using TextRow = std::vector<std::string>;

// What all the tables of a run share. A column that would say the same on every row is left out.
struct Style {
  std::vector<Peak> peaks;
  std::vector<std::string> peers;
  bool backends = false, isas = false, threads = false;
};

Style style_of(const std::vector<Record>& records, const std::vector<Peak>& peaks) {
  Style style{.peaks = peaks, .peers = peer_names(records)};
  const Record* first = nullptr;
  for (const Record& record : records) {
    if (record.peer) continue;
    if (first == nullptr) first = &record;
    style.backends = style.backends || record.backend != first->backend;
    style.isas = style.isas || record.isa != first->isa;
    style.threads = style.threads || record.threads != first->threads;
  }
  return style;
}

Table speed_table(const std::string& title, const Style& style) {
  Table table{.columns = {{title},
                          {"count", true},
                          {"kind"},
                          {"backend"},
                          {"isa"},
                          {"threads", true},
                          {"time", true},
                          {"+-", true},
                          {"GFLOP/s", true},
                          {"peak", true},
                          {"GB/s", true},
                          {"speed-up", true}}};
  for (const std::string& peer : style.peers) {
    table.columns.insert(table.columns.end(), {{peer, true}, {"ratio", true}, {"+-", true}});
  }
  table.columns.push_back({""});
  return table;
}

void add_target(TextRow& row, const Record& record, const Style& style) {
  row.push_back(style.backends ? record.backend : "");
  row.push_back(style.isas ? record.isa : "");
  row.push_back(style.threads ? std::to_string(record.threads) : "");
}

std::string share_of_peak(const Speed& speed, const Style& style) {
  for (const Peak& peak : style.peaks) {
    if (peak.isa == speed.first->isa && peak.threads == speed.first->threads) {
      return format_share(speed.flops / speed.seconds / peak.flops_per_s);
    }
  }
  return "";
}

std::string ratio_text(const Comparison& comparison) {
  const std::optional<double> ratio = comparison.ratio();
  return ratio ? format_ratio(*ratio) : "";
}

const char* mark_of(PeerResult result) {
  return result == PeerResult::wrong ? "*" : result == PeerResult::one_step_off ? "~" : "";
}

TextRow speed_row(TextRow row, const Speed& speed, const Style& style) {
  add_target(row, *speed.first, style);
  if (speed.seconds <= 0) {
    const bool one_reason = speed.layers == 1 && speed.first->status != Status::pass;
    row.emplace_back(one_reason ? name(speed.first->status) : "not timed");
    return row;
  }
  row.insert(
      row.end(),
      {format_seconds(speed.seconds), format_share(std::sqrt(speed.variance) / speed.seconds),
       fmt::format("{:.1f}", speed.flops / speed.seconds * 1e-9), share_of_peak(speed, style),
       fmt::format("{:.1f}", speed.bytes / speed.seconds * 1e-9), ratio_text(speed.over_first)});
  std::string remark;
  if (speed.timed_layers < speed.layers) {
    remark = fmt::format("only {} of {} layers. ", speed.timed_layers, speed.layers);
  }
  if (const Index shared = speed.over_first.layers; shared > 0 && shared < speed.timed_layers) {
    remark += fmt::format("speed-up on {} of {} layers. ", shared, speed.layers);
  }
  for (std::size_t at = 0; at < speed.peers.size(); ++at) {
    const Comparison& peer = speed.peers[at];
    if (!peer.ratio()) {
      const bool has_reason = peer.peer_status != Status::pass;
      row.insert(row.end(), {std::string(has_reason ? name(peer.peer_status) : "-"), "-", ""});
      continue;
    }
    row.insert(row.end(), {format_seconds(peer.peer_s) + mark_of(peer.peer_result),
                           ratio_text(peer), format_share(std::sqrt(peer.variance) / peer.peer_s)});
    if (peer.layers < speed.timed_layers) {
      remark += fmt::format("{} on {} of {} layers. ", style.peers[at], peer.layers, speed.layers);
    }
  }
  row.push_back(remark);
  return row;
}

std::string title_of(const SuiteSpeed& suite) {
  return suite.suite.empty() ? "problems" : suite.suite;
}

std::string layer_table(const SuiteSpeed& suite, const Style& style) {
  Table table = speed_table(title_of(suite), style);
  for (const Speed& layer : suite.layers) {
    const Record& record = *layer.first;
    TextRow row = speed_row({layer_label(record), std::to_string(record.count),
                             suite.kinds.empty() ? layer.type : layer.kind},
                            layer, style);
    row.resize(table.columns.size());
    row.back() = record.impl;
    table.rows.push_back(row);
  }
  table.rows.emplace_back();
  for (const Speed& kind : suite.kinds) {
    table.rows.push_back(speed_row({"total", "", kind.kind}, kind, style));
  }
  for (const Speed& total : suite.totals) {
    const std::string all = total.type.empty() ? "all" : total.type + " all";
    table.rows.push_back(
        speed_row({"total", "", suite.kinds.empty() ? total.type : all}, total, style));
  }
  table.columns.back().title = "impl";
  return to_string(table);
}

TextRow geometric_mean_row(const std::vector<SuiteSpeed>& suites, const Speed& network,
                           const Style& style) {
  TextRow row = {"geometric mean", "", network.type};
  add_target(row, *network.first, style);
  row.resize(row.size() + 6);  // Times and rates of different suites have no useful mean.
  std::string remark;
  for (std::size_t at = 0; at < style.peers.size(); ++at) {
    double logarithms = 0, variance = 0;
    std::size_t count = 0;
    Index layers = 0, shared = 0;
    PeerResult worst = PeerResult::right;
    for (const SuiteSpeed& suite : suites) {
      for (const Speed& total : suite.totals) {
        const Comparison& peer = total.peers[at];
        if (!same_network(total, network) || !peer.ratio()) continue;
        logarithms += std::log(*peer.ratio());
        variance += peer.variance / (peer.peer_s * peer.peer_s);
        ++count;
        layers += total.timed_layers;
        shared += peer.layers;
        worst = std::max(worst, peer.peer_result);
      }
    }
    const auto share = 1 / static_cast<double>(count);
    row.insert(row.end(),
               {mark_of(worst), count > 0 ? format_ratio(std::exp(logarithms * share)) : "-",
                count > 0 ? format_share(std::sqrt(variance) * share) : ""});
    if (count < suites.size()) {
      remark += fmt::format("{} on {} of {} suites. ", style.peers[at], count, suites.size());
    }
    if (shared < layers)
      remark += fmt::format("{} on {} of {} layers. ", style.peers[at], shared, layers);
  }
  row.push_back(remark);
  return row;
}

std::string suite_table(const std::vector<SuiteSpeed>& suites, const Style& style) {
  Table table = speed_table("suite", style);
  for (const SuiteSpeed& suite : suites) {
    for (const Speed& total : suite.totals) {
      table.rows.push_back(speed_row({title_of(suite), "", total.type}, total, style));
    }
  }
  if (!style.peers.empty()) {
    table.rows.emplace_back();
    std::vector<const Speed*> networks;
    for (const SuiteSpeed& suite : suites) {
      for (const Speed& total : suite.totals) {
        const auto is_same = [&total](const Speed* one) { return same_network(*one, total); };
        if (std::ranges::any_of(networks, is_same)) continue;
        networks.push_back(&total);
        table.rows.push_back(geometric_mean_row(suites, total, style));
      }
    }
  }
  return to_string(table);
}

std::string cost_table(const std::vector<Record>& records, const Style& style) {
  Table table{.columns = {{"untimed costs"},
                          {"isa"},
                          {"threads", true},
                          {"create: median", true},
                          {"most", true},
                          {"pack: median", true},
                          {"most", true},
                          {"most workspace", true}}};
  std::vector<const Record*> targets;
  for (const Record& record : records) {
    const auto is_same = [&record](const Record* one) { return same_target(*one, record); };
    if (record.timing && std::none_of(targets.begin(), targets.end(), is_same)) {
      targets.push_back(&record);
    }
  }
  for (const Record* target : targets) {
    std::vector<double> creations, packings;
    Index workspace = 0;
    for (const Record& record : records) {
      if (!record.timing || !same_target(record, *target)) continue;
      creations.push_back(record.timing->create_s);
      packings.push_back(record.timing->prepare_s);
      workspace = std::max(workspace, record.workspace_bytes);
    }
    TextRow row = {target->backend, style.isas ? target->isa : "",
                   style.threads ? std::to_string(target->threads) : ""};
    for (const std::vector<double>* costs : {&creations, &packings}) {
      row.push_back(format_seconds(median(*costs)));
      row.push_back(format_seconds(*std::max_element(costs->begin(), costs->end())));
    }
    row.push_back(format_bytes(static_cast<double>(workspace)));
    table.rows.push_back(row);
  }
  return to_string(table);
}

}  // namespace

std::string layer_tables(const std::vector<Record>& records, const std::vector<Peak>& peaks) {
  const Style style = style_of(records, peaks);
  std::string text;
  for (const SuiteSpeed& suite : suite_speeds(records)) text += '\n' + layer_table(suite, style);
  return text;
}

std::string speed_summary(const std::vector<Record>& records, const std::vector<Peak>& peaks) {
  const auto any = [&records](auto holds) {
    return std::any_of(records.begin(), records.end(), holds);
  };
  if (!any([](const Record& record) { return record.timing.has_value(); })) return "";

  const Style style = style_of(records, peaks);
  const std::vector<SuiteSpeed> suites = suite_speeds(records);
  std::string text = suites.size() > 1 ? '\n' + suite_table(suites, style) : "";
  text +=
      "\nTimes are medians, with half their 95% interval. Totals weigh each layer by its count.\n";
  if (std::ranges::any_of(suites, [](const SuiteSpeed& suite) { return suite.totals.size() > 1; }))
    text += "A speed-up is over the first type and target of its suite.\n";
  if (!style.peers.empty())
    text += "A ratio is the peer's time over ours: above 1, we are faster.\n";
  const auto any_peer = [&any](PeerResult result) {
    return any([result](const Record& r) { return r.peer && r.timing && result_of(r) == result; });
  };
  if (any_peer(PeerResult::wrong))
    text += "* The peer failed its check, and was timed all the same.\n";
  if (any_peer(PeerResult::one_step_off))
    text += "~ The peer misses 8-bit results by one step at most.\n";
  if (const Index disturbed = std::ranges::count_if(records, is_disturbed); disturbed > 0) {
    text += "WARNING: " + disturbance_warning(disturbed) + '\n';
  }
  return text + '\n' + cost_table(records, style);
}

}  // namespace assay
