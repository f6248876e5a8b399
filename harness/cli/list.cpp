// assay list: prints the problems that suites expand to.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "harness/cli/common_options.h"
#include "harness/running/case_record.h"
#include "harness/session/recorder.h"
#include "harness/session/share.h"
#include "problems/ops/fields.h"
#include "reports/records/json.h"

namespace assay {
namespace {

struct ListOptions {
  CommonOptions common;
  bool json = false;
};

// What -p and a suite's `problems` take.
std::string one_line(const Case& subject) {
  Value fields;
  if (!subject.name.empty()) fields.set("name", Value::of_text(subject.name));
  if (subject.count != 1) fields.set("count", Value::of_integer(subject.count));
  const Value problem = brief_fields(subject.problem);
  for (const std::string& key : problem.keys) fields.set(key, *problem.find(key));
  if (!subject.data.empty()) fields.set("data", Value::of_text(subject.data));
  return to_flow(fields);
}

int run_list(const ListOptions& options) {
  const std::vector<Case> cases = select_cases(options.common.run);
  if (cases.empty()) fmt::print(stderr, "{}\n", kNoCases);
  const bool several_suites = std::any_of(cases.begin(), cases.end(), [&](const Case& subject) {
    return subject.suite != cases.front().suite;
  });
  for (const Case& subject : cases) {
    std::string line = options.json ? to_json(full_fields(subject)) : one_line(subject);
    if (!options.json && several_suites && !subject.suite.empty()) {
      line += "  # " + printable(subject.suite);
    }
    fmt::print("{}\n", line);
  }
  return kExitPassed;
}

}  // namespace

Command list_command() {
  const auto options = std::make_shared<ListOptions>();
  std::vector<Option> list =
      common_options(options->common, {"SUITE", "-p", "--set", "--filter", "--shard", "--case"});
  list.push_back({"--json", "", "One JSON object a line, with every default filled in",
                  [options](const std::string&) { options->json = true; }});
  return {"list", "Print the expanded problems", list, [options] { return run_list(*options); }};
}

}  // namespace assay
