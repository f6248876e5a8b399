#include "harness/timing/rounds.h"

#include <algorithm>

namespace assay {
namespace {

// Long enough for sleeping threads to wake and spread over the cores.
constexpr double kWarmUpSeconds = 0.003;
constexpr double kMeasureSeconds = 0.006;

// A call this long refills the caches in a small part of its own time.
constexpr double kWarmsItselfSeconds = 0.05;

constexpr std::size_t kMostRounds = 1000;

}  // namespace

std::vector<std::vector<double>> time_in_rounds(const std::vector<Side>& sides,
                                                const RoundSettings& settings) {
  const std::size_t count = sides.size();
  std::vector<std::vector<double>> samples(count);
  std::vector<bool> failed(count, false);
  std::vector<double> latest(count, 0);
  const double measure_s = std::max(kMeasureSeconds, settings.seconds / kMostRounds);

  double spent = 0;
  const auto take_turn = [&](std::size_t side) {
    const std::optional<Slice> slice =
        sides[side]({.warm_up_s = latest[side] < kWarmsItselfSeconds ? kWarmUpSeconds : 0,
                     .measure_s = measure_s,
                     .cold = settings.cold});
    if (slice) {
      latest[side] = slice->call_s;
      spent += slice->wall_s;
      samples[side].push_back(slice->call_s);
    } else {
      failed[side] = true;
      latest[side] = 0;
      samples[side].clear();
    }
  };

  for (std::size_t round = 0; round < kMostRounds; ++round) {
    const auto alive = static_cast<double>(std::count(failed.begin(), failed.end(), false));
    if (alive == 0) break;
    const bool slow = *std::max_element(latest.begin(), latest.end()) > kSlowCallSeconds;
    if (round >= (slow ? (settings.fewest + 1) / 2 : settings.fewest) &&
        spent >= alive * settings.seconds) {
      break;
    }
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t side = (round + turn) % count;
      if (!failed[side]) take_turn(side);
    }
  }
  return samples;
}

}  // namespace assay
