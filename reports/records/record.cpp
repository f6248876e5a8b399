#include "reports/records/record.h"

#include <array>

namespace assay {

std::string_view name(Status status) {
  constexpr std::array<std::string_view, kStatusCount> kNames = {
      "pass", "fail", "crash", "timeout", "unsupported", "known_failure"};
  return kNames.at(static_cast<std::size_t>(status));
}

}  // namespace assay
