// What a check found: plain values, ready for a record.
#pragma once

#include <optional>
#include <string>

#include "problems/contract.h"
#include "reports/records/headroom.h"
#include "reports/records/mismatch.h"

namespace assay {

enum class Outcome { pass, fail, unsupported };

struct Verdict {
  Outcome outcome = Outcome::pass;

  // The check that failed: docs/checking.md lists them. A wrong value goes by its fill.
  std::string check;

  // Why it failed or was declined, complete in itself: it already holds all of `mismatch`.
  std::string message;
  std::optional<Mismatch> mismatch;
  std::string fill;  // The data on which it failed.

  std::string impl, notice;  // The plug-in's own text.
  Contract contract;         // The plan's, as a suite amended it.

  bool weak = false;  // An all-zero output, or a data file's sum without a term, would have passed.
  std::optional<Headroom> headroom;
  std::string method;   // "full", "sample" or "periodic+sample".
  double coverage = 1;  // The share of the outputs that at least one fill judged.
  double sampled = 1;   // The share that was compared with the reference one by one.
};

}  // namespace assay
