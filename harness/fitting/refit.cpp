#include "harness/fitting/refit.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "harness/fitting/layers.h"
#include "harness/fitting/regression.h"

namespace assay::fitting {
namespace {

using optimized::built_in_prices;
using optimized::Machine;
using optimized::Prices;
using optimized::Schedule;

constexpr double kFirstFit = 0.35, kSecondFit = 0.7;  // Shares of the budget.
constexpr int kOtherMachines = 3;
constexpr double kSpread = 1.2;    // Of the logarithms of their prices.
constexpr double kHopeless = 2.5;  // Times the best's cycles: no choice is about to fall on it.

Machine priced(Machine machine, const Prices& prices) {
  machine.prices = &prices;
  return machine;
}

// A search finds the schedules whose costs its prices understate. So these are the favourites of
// the machine's own prices and of others drawn around them, each with a runner-up and with every
// other algorithm's best. The first is the machine's own choice.
std::vector<Schedule> draw_schedules(const Problem& problem, const Machine& machine,
                                     Random& random) {
  std::vector<Schedule> drawn;
  double most_cycles = 0;
  const auto add = [&](const Schedule& schedule) {
    if (std::find(drawn.begin(), drawn.end(), schedule) != drawn.end()) return;
    const double cycles = modelled_cost(problem, machine, schedule).cycles;
    if (drawn.empty()) most_cycles = kHopeless * cycles;
    if (cycles <= most_cycles) drawn.push_back(schedule);
  };
  for (int other = 0; other <= kOtherMachines; ++other) {
    Prices prices = *machine.prices;
    std::lognormal_distribution<double> factor(0, kSpread);
    for (double& price : prices.values) price *= other > 0 ? factor(random) : 1;
    const std::vector<Schedule> candidates = candidate_schedules(problem, priced(machine, prices));
    std::set<std::string> algorithms;
    for (const Schedule& schedule : candidates) {
      if (algorithms.insert(schedule.algorithm).second) add(schedule);
      if (other > 0) break;
    }
    add(candidates[random() % candidates.size()]);
  }
  return drawn;
}

// One set of prices, on the held-out layers.
class Trial {
 public:
  Trial(const Machine& machine, const Prices& prices, std::span<const LayerSamples> fitted_to)
      : machine_(priced(machine, prices)), cycle_seconds_(seconds_per_cycle(fitted_to, prices)) {}

  Schedule choice(const Problem& problem) const {
    return candidate_schedules(problem, machine_)[0];
  }

  void add(const Problem& problem, const std::vector<Schedule>& schedules,
           const std::vector<double>& seconds) {
    for (std::size_t i = 0; i < schedules.size(); ++i) {
      const double cycles = modelled_cost(problem, machine_, schedules[i]).cycles;
      errors_.push_back(std::abs(cycles * cycle_seconds_ / seconds[i] - 1));
    }
    const auto chosen = std::find(schedules.begin(), schedules.end(), choice(problem));
    log_slowdowns_ += std::log(seconds[chosen - schedules.begin()] /
                               *std::min_element(seconds.begin(), seconds.end()));
    ++layers_;
  }

  Score score() const { return {median(errors_), std::exp(log_slowdowns_ / layers_)}; }

 private:
  const Machine machine_;
  const double cycle_seconds_;
  std::vector<double> errors_;
  double log_slowdowns_ = 0, layers_ = 0;
};

}  // namespace

Refit refit(Machine machine, std::uint64_t seed, const Timer& timer,
            const std::function<double()>& share_spent) {
  Random random(seed);
  Refit result{.prices = built_in_prices()};
  machine.prices = &result.prices;

  // The second round times what the first fit has come to favour.
  std::vector<LayerSamples> layers;
  for (const double until : {kFirstFit, kSecondFit}) {
    do {
      const Problem problem = draw_layer(random, machine);
      const std::vector<Schedule> schedules = draw_schedules(problem, machine, random);
      const std::vector<double> seconds = timer(problem, machine, schedules);
      LayerSamples& samples = layers.emplace_back();
      for (std::size_t i = 0; i < schedules.size(); ++i)
        samples.push_back({modelled_cost(problem, machine, schedules[i]).events, seconds[i]});
      result.samples += std::ssize(samples);
    } while (share_spent() < until);
    result.prices = fit_prices(layers, built_in_prices());
  }
  result.layers = std::ssize(layers);

  Trial built_in(machine, built_in_prices(), layers), fitted(machine, result.prices, layers);
  do {
    const Problem problem = draw_layer(random, machine);
    std::vector<Schedule> schedules = draw_schedules(problem, machine, random);
    const Schedule usual = built_in.choice(problem);
    if (std::find(schedules.begin(), schedules.end(), usual) == schedules.end())
      schedules.push_back(usual);
    std::shuffle(schedules.begin(), schedules.end(), random);  // So that neither is timed first.
    const std::vector<double> seconds = timer(problem, machine, schedules);
    built_in.add(problem, schedules, seconds);
    fitted.add(problem, schedules, seconds);
    ++result.held_out_layers;
    result.held_out_samples += std::ssize(schedules);
  } while (share_spent() < 1);
  result.built_in = built_in.score();
  result.fitted = fitted.score();
  return result;
}

}  // namespace assay::fitting
