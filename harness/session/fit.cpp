#include "harness/session/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/running/system/interrupt.h"
#include "harness/running/system/machine.h"
#include "harness/session/installation.h"
#include "harness/session/tune.h"
#include "harness/timing/stopwatch.h"

namespace assay {
namespace {

optimized::Machine machine_for(const RunOptions& options) {
  if (options.isas.size() > 1 || (!options.isas.empty() && options.isas[0] == "all"))
    throw InputError({"--isa"}, "a fit is for one ISA; name one");
  if (options.threads.size() > 1)
    throw InputError({"--threads"}, "a fit takes one thread count; name one");
  optimized::Machine machine = optimized::this_machine();
  machine.threads = options.threads.empty() ? usable_cores() : options.threads[0];
  if (machine.threads > usable_cores()) {
    throw InputError({"--threads"},
                     fmt::format("each thread needs a core, and there are {}", usable_cores()));
  }
  if (!options.isas.empty()) {
    validate_isa(options.isas[0], {"--isa"});
    const auto isa = optimized::parse_isa(options.isas[0]);
    if (!isa || !runs_natively(*isa))
      throw Unavailable(fmt::format("cannot fit {}: this CPU does not run it", options.isas[0]));
    machine.isa = *isa;
  }
  if (machine.isa == optimized::Isa::portable)
    throw Unavailable("cannot fit portable: it has no schedules to choose among");
  return machine;
}

}  // namespace

FitResult run_fit(const RunOptions& options, double seconds, Observer& observer) {
  validate_database(options.settings.database);
  const optimized::Machine machine = machine_for(options);
  catch_interrupts();
  const Stopwatch watch;
  FitResult result{.isa = std::string(name(machine.isa)), .threads = machine.threads};
  result.refit = fitting::refit(machine, options.settings.seed, fitting::time_natively, [&] {
    throw_if_interrupted();
    const double share = watch.seconds() / seconds;
    observer.progress(std::lround(100 * std::min(share, 1.0)), 100, 0, "timing drawn layers");
    return share;
  });
  result.stored = result.refit.chooses_better();
  if (!result.stored) return result;
  TuningDatabase found;
  found.merge_prices({machine_key(), result.isa, by_name(result.refit.prices), time_now()});
  store_in_database(found, options.settings.database);
  return result;
}

}  // namespace assay
