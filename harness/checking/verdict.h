// What a check found: plain values, ready for a record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/records/mismatch.h"

namespace assay {

enum class Outcome { pass, fail, unsupported };

struct Verdict {
  Outcome outcome = Outcome::pass;

  // The check that failed. A wrong value goes by its fill: "exact", "random", "extreme", "special"
  // or "data". The guards are "unwritten", "canary", "input-modified", "packed-modified",
  // "registers", "repeat" and "concurrent". "error" is a call that returned ASSAY_FAILED.
  std::string check;

  // Why it failed or was declined, complete in itself: it already holds all of `mismatch`.
  std::string message;
  std::optional<Mismatch> mismatch;
  std::string fill;  // The data on which it failed.

  std::string impl, notice;             // The plug-in's own text.
  std::vector<std::string> behaviours;  // Declared: "flushes_subnormals", "truncates_sums".

  bool weak = false;    // An all-zero output would have passed, though the reference is not zero.
  std::string method;   // "full", "sample" or "freivalds+sample".
  double coverage = 1;  // The share of the outputs that at least one fill judged.
  double sampled = 1;   // The share that was compared with the reference one by one.
};

}  // namespace assay
