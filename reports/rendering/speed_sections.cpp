// The sections on speed: against the peers, and against the machine.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "reports/records/naming.h"
#include "reports/rendering/sections.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using Row = std::vector<Cell>;

std::string network_of(const Speed& speed) { return network_label(*speed.first, speed.type); }

std::string conditions_of(const Run& run, const Record& record) {
  return target_label(record) + (run.header.database.empty() ? "" : " tuned") +
         (record.timing && record.timing->cold ? " cold" : "");
}

const Peak* peak_for(const Run& run, const Record& record) {
  for (const Peak& peak : run.header.peaks) {
    if (peak.isa == record.isa && peak.threads == record.threads) return &peak;
  }
  return nullptr;
}

Cell ratio_cell(const Comparison& comparison) {
  const std::optional<double> ratio = comparison.ratio();
  return ratio ? speedup_cell(*ratio) : Cell{};
}

Cell rate_cell(const Speed& speed) { return decimal_cell(speed.flops / speed.seconds * 1e-9); }

std::string tags_of(const SuiteSpeed& suite, const Speed& total) {
  std::set<std::string> distinct;
  for (const Speed& layer : suite.layers) {
    if (same_network(layer, total)) distinct.insert(tags_cell(*layer.first).text);
  }
  std::string tags;
  for (const std::string& one : distinct) tags += one + ' ';
  return tags;
}

void choose_key(Section& section) {
  for (const char* title : {"Ratio", "Speed-up", "Time"}) {
    const auto column = std::ranges::find(section.columns, title, &Heading::title);
    const auto has_text = [at = column - section.columns.begin()](const Row& row) {
      return !row[at].text.empty();
    };
    if (std::ranges::none_of(section.rows, has_text)) continue;
    column->kind = CellKind::key;
    return;
  }
}

class SpeedTables {
 public:
  explicit SpeedTables(std::map<std::string, Index> layers) : suite_layers_(std::move(layers)) {}

  void add(const Run& run, const std::vector<SuiteSpeed>& suites) {
    peers_ = peer_names(run.records);
    disturbed_ += std::ranges::count_if(run.records, is_disturbed);
    for (const SuiteSpeed& suite : suites) {
      for (const Speed& total : suite.totals) {
        if (total.seconds > 0) add_network(run, total, tags_of(suite, total));
      }
      for (const Speed& layer : suite.layers) {
        const auto total = std::find_if(suite.totals.begin(), suite.totals.end(),
                                        [&](const Speed& one) { return same_network(one, layer); });
        if (layer.seconds > 0 && total->seconds > 0) add_layer(run, layer, total->seconds);
      }
    }
  }

  std::vector<Part> finish() {
    std::stable_sort(wins_.rows.begin(), wins_.rows.end(), [](const Row& a, const Row& b) {
      return a[kToWin].number > b[kToWin].number;
    });
    std::vector<Part> parts(4);
    if (disturbed_ > 0) {
      parts[0].findings.push_back({Tone::warning, "Disturbed: " + disturbance_warning(disturbed_)});
    }
    for (const auto& [pairing, score] : scores_)
      parts[0].findings.push_back(score.finding(pairing));
    if (!wins_.rows.empty()) {
      const Row& top = wins_.rows.front();
      parts[3].findings.push_back(
          {Tone::plain,
           fmt::format("Most time to win: {} in {}/{}, {} of that network's time.",
                       top[kToWin].text, top[0].text, top[1].text, top[kToWin + 1].text)});
    }
    choose_key(networks_);
    choose_key(layers_);
    parts[0].section = std::move(networks_);
    parts[1].section = std::move(layers_);
    parts[2].section = std::move(roofline_);
    parts[3].section = std::move(wins_);
    return parts;
  }

 private:
  static constexpr std::size_t kToWin = 4;

  struct Score {
    double logarithms = 0, lowest = 0;
    Index networks = 0, layers = 0, shared_layers = 0;
    std::string lowest_network;
    PeerResult peer_result = PeerResult::right;

    Finding finding(const std::string& pairing) const {
      const double mean = std::exp(logarithms / static_cast<double>(networks));
      std::string text = fmt::format("{}: {}", pairing, format_ratio(mean));
      text += networks == 1
                  ? fmt::format(" on {}.", lowest_network)
                  : fmt::format(" in geometric mean over {} networks; the lowest is {}, at {}.",
                                networks, lowest_network, format_ratio(lowest));
      if (shared_layers < layers) {
        text += fmt::format(" That is over only the {} of {} layers that both ran.", shared_layers,
                            layers);
      }
      if (peer_result == PeerResult::wrong) text += " The peer's result was wrong.";
      if (peer_result == PeerResult::one_step_off) text += " The peer's result was one step off.";
      const bool is_clear_win =
          mean >= 1 && shared_layers == layers && peer_result != PeerResult::wrong;
      return {is_clear_win ? Tone::good : Tone::warning, text};
    }
  };

  // One row for each peer that was timed, or one without a peer.
  void add_rows(Section& section, const Row& own, const Speed& speed, const std::string& last,
                const std::string& tags) const {
    const std::size_t before = section.rows.size();
    for (std::size_t at = 0; at < peers_.size(); ++at) {
      const Comparison& peer = speed.peers[at];
      if (!peer.ratio()) continue;
      std::string remark = peer.peer_result == PeerResult::wrong ? "the peer's result is wrong. "
                           : peer.peer_result == PeerResult::one_step_off
                               ? "the peer's result is one step off. "
                               : "";
      if (peer.layers < speed.timed_layers) {
        remark += fmt::format("the peer ran {} of {} layers. ", peer.layers, speed.layers);
      }
      Cell ratio = ratio_cell(peer);
      if (!remark.empty()) ratio.text += '*';
      Row& row = section.rows.emplace_back(own);
      row.insert(row.end(), {{peers_[at]},
                             seconds_cell(peer.peer_s),
                             ratio,
                             share_cell(std::sqrt(peer.variance) / peer.peer_s),
                             {remark + last},
                             {tags + ' ' + peers_[at]}});
    }
    if (section.rows.size() > before) return;
    section.rows.emplace_back(own).resize(section.columns.size());
    section.rows.back().end()[-2].text = last;
    section.rows.back().back().text = tags;
  }

  void add_network(const Run& run, const Speed& total, const std::string& tags) {
    const Record& record = *total.first;
    const Peak* peak = peak_for(run, record);
    const Index layers = std::max(total.layers, suite_layers_[record.suite]);
    std::string remark;
    if (total.layers < layers) {
      remark = fmt::format("this is only {} of the network's {} layers. ", total.layers, layers);
    }
    if (total.timed_layers < total.layers) {
      remark += fmt::format("only {} of {} layers were timed. ", total.timed_layers, total.layers);
    }
    if (const Index shared = total.over_first.layers; shared > 0 && shared < total.timed_layers) {
      remark += fmt::format("the speed-up is on {} of {} layers. ", shared, total.layers);
    }
    add_rows(
        networks_,
        {{network_of(total)},
         {conditions_of(run, record)},
         seconds_cell(total.seconds),
         ratio_cell(total.over_first),
         rate_cell(total),
         peak != nullptr ? share_cell(total.flops / total.seconds / peak->flops_per_s) : Cell{}},
        total, remark, tags);
    for (std::size_t at = 0; at < peers_.size(); ++at) {
      const std::optional<double> ratio = total.peers[at].ratio();
      if (!ratio || !std::isnormal(*ratio) || peers_[at] == run.header.baseline) continue;
      Score& score = scores_[fmt::format("{}{}{} against {}", conditions_of(run, record),
                                         total.type.empty() ? "" : " ", total.type, peers_[at])];
      score.layers += layers;
      score.shared_layers += total.peers[at].layers;
      score.peer_result = std::max(score.peer_result, total.peers[at].peer_result);
      score.logarithms += std::log(*ratio);
      if (score.networks++ > 0 && score.lowest <= *ratio) continue;
      score.lowest = *ratio;
      score.lowest_network = network_label(record, "");
    }
  }

  void add_layer(const Run& run, const Speed& layer, double network_s) {
    const Record& record = *layer.first;
    const auto count = static_cast<double>(record.count);
    const Cell tags = tags_cell(record);
    const auto row = [&](std::initializer_list<Cell> rest) {
      Row cells = {{network_of(layer)}, {layer_label(record)}, {conditions_of(run, record)}};
      cells.insert(cells.end(), rest);
      return cells;
    };
    add_rows(layers_,
             row({{layer.kind},
                  count_cell(record.count),
                  share_cell(count * layer.seconds / network_s),
                  seconds_cell(layer.seconds),
                  ratio_cell(layer.over_first),
                  rate_cell(layer)}),
             layer, (is_disturbed(record) ? "disturbed. " : "") + record.impl, tags.text);

    double best_s = layer.seconds, peer_s = layer.seconds;
    std::string limit;
    if (const Peak* peak = peak_for(run, record);
        peak != nullptr && layer.flops > 0 && layer.bytes > 0) {
      const double compute_s = layer.flops / peak->flops_per_s,
                   memory_s = layer.bytes / peak->bytes_per_s;
      const std::string roof = compute_s > memory_s ? "arithmetic" : "memory";
      best_s = std::max(compute_s, memory_s);
      limit = roof + " roof";
      roofline_.rows.push_back(row({{layer.kind},
                                    decimal_cell(layer.flops / layer.bytes),
                                    rate_cell(layer),
                                    share_cell(best_s / layer.seconds),
                                    {roof},
                                    tags}));
    }
    for (std::size_t at = 0; at < peers_.size(); ++at) {
      const Comparison& peer = layer.peers[at];
      if (!peer.ratio() || peer.peer_result == PeerResult::wrong) continue;
      peer_s = std::min(peer_s, peer.peer_s);
      if (peer.peer_s < best_s) limit = peers_[at];
      best_s = std::min(best_s, peer.peer_s);
    }
    const double to_win = count * (layer.seconds - best_s);
    if (to_win <= 0) return;
    wins_.rows.push_back(
        row({seconds_cell(count * layer.seconds),
             seconds_cell(to_win),
             share_cell(to_win / network_s),
             {limit},
             peer_s < layer.seconds ? seconds_cell(count * (layer.seconds - peer_s)) : Cell{},
             tags}));
  }

  std::vector<std::string> peers_;
  std::map<std::string, Score> scores_;
  std::map<std::string, Index> suite_layers_;
  Index disturbed_ = 0;
  Section networks_{
      .id = "networks",
      .title = "Speed by network",
      .note =
          "Each layer weighs as often as it occurs. The ratio is the peer's time over ours: above "
          "1, we are faster. ± is half its 95% interval, within the run. A speed-up is over the "
          "network's first type and target that has the same layers. A star marks a peer whose "
          "result was not right, or that ran fewer layers.",
      .columns = {{"Network"},
                  {"Target"},
                  {"Time", CellKind::number},
                  {"Speed-up", CellKind::number},
                  {"GFLOP/s", CellKind::number},
                  {"Of f32 peak", CellKind::number},
                  {"Peer"},
                  {"Peer's time", CellKind::number},
                  {"Ratio", CellKind::number},
                  {"±", CellKind::number},
                  {"Note"},
                  kTagsHeading}};
  Section layers_{.id = "layers",
                  .title = "Speed by layer",
                  .note =
                      "The median time of one call. The share is of the network's time. A star "
                      "marks a peer whose result was not right.",
                  .columns = {{"Network"},
                              {"Layer"},
                              {"Target"},
                              {"Kind"},
                              {"Count", CellKind::number},
                              {"Share", CellKind::number},
                              {"Time", CellKind::number},
                              {"Speed-up", CellKind::number},
                              {"GFLOP/s", CellKind::number},
                              {"Peer"},
                              {"Peer's time", CellKind::number},
                              {"Ratio", CellKind::number},
                              {"±", CellKind::number},
                              {"Implementation"},
                              kTagsHeading}};
  Section roofline_{
      .id = "roofline",
      .title = "Roofline",
      .note =
          "The roof is the measured peak of f32 arithmetic and of main memory. Winograd, 8-bit "
          "types and data that stays in a cache can pass it.",
      .columns = {{"Network"},
                  {"Layer"},
                  {"Target"},
                  {"Kind"},
                  {"FLOP/byte", CellKind::number},
                  {"GFLOP/s", CellKind::number},
                  {"Of the roof", CellKind::number},
                  {"Bound by"},
                  kTagsHeading}};
  Section wins_{
      .id = "wins",
      .title = "Time to win",
      .note =
          "What all occurrences of a layer would save at the speed of the roof, or of a correct "
          "peer that passes it.",
      .columns = {{"Network"},
                  {"Layer"},
                  {"Target"},
                  {"Time", CellKind::number},
                  {"To win", CellKind::number},
                  {"Of the network", CellKind::number},
                  {"Up to"},
                  {"Behind the best peer", CellKind::number},
                  kTagsHeading}};
};

// A search times each layer twice.
bool is_benchmark(const Run& run) {
  return run.header.kind != "tune" &&
         std::ranges::any_of(run.records, [](const Record& r) { return r.timing.has_value(); });
}

}  // namespace

Networks networks_of(const std::vector<Run>& runs) {
  Networks networks{.types = types_by_run(runs)};
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (!is_benchmark(runs[at])) continue;
    std::map<std::string, Index> counts;
    for (const Record& record : runs[at].records) {
      if (record.peer || record.suite.empty()) continue;
      Index& most = networks.layers[record.suite];
      const std::string network = network_label(record, networks.types[at].of(record));
      most = std::max(most, ++counts[network + '\0' + target_label(record)]);
    }
  }
  return networks;
}

std::vector<Part> speed_parts(const std::vector<Run>& runs, const Networks& networks) {
  std::map<std::string, SpeedUpBases> by_cpu;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const Run& run = runs[at];
    if (!is_benchmark(run)) continue;
    by_cpu[run.header.machine.cpu].add(
        run.records, networks.types[at],
        fmt::format("{} {}", run.header.database.empty(), is_cold(run.records)));
  }
  std::map<const Record*, const Record*> bases;
  for (const auto& entry : by_cpu) bases.merge(entry.second.by_record());
  SpeedTables tables(networks.layers);
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (is_benchmark(runs[at]))
      tables.add(runs[at], suite_speeds(runs[at].records, networks.types[at], bases));
  }
  return tables.finish();
}

}  // namespace assay
