#include "reports/summaries/conclusion.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace assay {
namespace {

constexpr double kSliver = 0.1;

// Both leave out the empty problems that passed.
Index real_passes(const Counts& counts) { return counts.of(Status::pass) - counts.empty; }
Index real_cases(const Counts& counts) {
  return std::accumulate(counts.by_status.begin(), counts.by_status.end(), -counts.empty);
}

double share_passed(const Counts& counts) {
  const auto cases = static_cast<double>(real_cases(counts));
  return cases > 0 ? static_cast<double>(real_passes(counts)) / cases : 1;
}

std::string why_nothing(const Counts& counts) {
  if (counts.empty > 0) return "only empty problems passed";
  return counts.of(Status::known_failure) > 0 ? "all that ran are known failures" : "";
}

}  // namespace

std::string_view name(Conclusion conclusion) {
  constexpr std::array<std::string_view, 5> kNames = {"PASSED", "FAILED", "REGRESSED", "INCOMPLETE",
                                                      "NOTHING WAS CHECKED"};
  return kNames.at(static_cast<std::size_t>(conclusion));
}

Ruling conclude(const Tally& tally, double min_checked) {
  const Counts& total = tally.total();
  if (total.failures() > 0) return {Conclusion::failed, ""};
  if (total.checked() == 0 || share_passed(total) == 0) {
    return {Conclusion::nothing_checked, why_nothing(total)};
  }

  const auto& backends = tally.by_backend();
  const auto least = std::min_element(backends.begin(), backends.end(), [](auto& a, auto& b) {
    return share_passed(a.second) < share_passed(b.second);
  });
  const double share = share_passed(least->second);
  if (share == 0) return {Conclusion::incomplete, "nothing was checked on " + least->first};

  const std::string sliver =
      fmt::format("only {} of {} cases ({:.3g}%) were checked on {}", real_passes(least->second),
                  real_cases(least->second), 100 * share, least->first);
  if (share < min_checked) {
    return {Conclusion::failed,
            fmt::format("{}, and --min-checked asks for {:g}%", sliver, 100 * min_checked)};
  }
  return {total.too_large > 0 ? Conclusion::incomplete : Conclusion::passed,
          share < kSliver ? sliver : ""};
}

}  // namespace assay
