#include "harness/session/check.h"

#include "harness/running/jobs.h"
#include "harness/running/system/interrupt.h"
#include "harness/session/rule_names.h"
#include "harness/session/share.h"

namespace assay {

RunSummary run_check(const RunOptions& options, Observer& observer) {
  const Share share = select_share(options);
  const std::vector<Case>& cases = share.cases;
  const Index total = std::ssize(cases);
  Lineup lineup = choose_targets(options);
  check_rule_names_of(cases, options, lineup);
  Recorder recorder(options, lineup,
                    {.header = {.kind = "check", .selection = share.selection},
                     .cases = total,
                     .records_per_case = std::ssize(lineup.targets),
                     .index_of = [&share](Index turn) { return share.indices.at(turn); }},
                    observer);
  if (cases.empty()) observer.note(kNoCases);

  const auto check_one = [&](Index turn, Runner& runner) -> Delivery {
    const Index number = recorder.resumed_cases() + turn;
    return [&, number, records = runner.check(cases[number], lineup.targets)] {
      for (const Record& record : records) {
        recorder.add(record);
        observer.show(record);
      }
      if (number + 1 < total) {
        recorder.progress(number + 1, total,
                          label_of(cases[number + 1].suite, cases[number + 1].name));
      }
      return recorder.goes_on();
    };
  };
  until_interrupted([&] {
    if (!recorder.goes_on()) return;
    run_in_order(options.settings, options.jobs.value_or(1), total - recorder.resumed_cases(),
                 check_one);
  });
  return recorder.finish();
}

}  // namespace assay
