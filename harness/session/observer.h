// How a run tells of itself while it goes on. This one says nothing; the program's prints.
#pragma once

#include <string_view>

#include "harness/session/lineup.h"
#include "reports/records/record.h"

namespace assay {

// Called on any thread, but never on two at once. Texts are as users gave them, not yet printable.
class Observer {
 public:
  virtual ~Observer() = default;

  // All input has been validated, and from now on there is something to save.
  virtual void begin(const Lineup& /*lineup*/) {}

  virtual void note(std::string_view /*sentence*/) {}

  // Every record, also one that was resumed; but of a sweep's equal failures, only the first.
  virtual void show(const Record& /*record*/) {}

  // `total` is 0 where it is not known.
  virtual void progress(Index /*done*/, Index /*total*/, Index /*failures*/,
                        std::string_view /*doing*/) {}
};

}  // namespace assay
