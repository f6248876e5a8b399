#include "harness/session/share.h"

#include <fmt/core.h>

#include "harness/session/fingerprint.h"
#include "harness/suites/shard_assignment.h"

namespace assay {

std::string label_of(const std::string& suite, const std::string& name) {
  return suite.empty() || name.empty() ? suite + name : suite + "/" + name;
}

std::vector<std::size_t> shard_indices(const std::vector<Case>& cases, const Shard& shard) {
  std::vector<double> costs;
  for (const Case& subject : cases) costs.push_back(checking_cost(subject.problem));
  return assign_to_shard(costs, shard.number - 1, shard.count);
}

Share select_share(const RunOptions& options) {
  if (options.selection.suites.empty() && options.selection.problems.empty()) {
    throw InputError({"usage"}, "name a suite file, or give a problem with -p");
  }
  std::vector<Case> cases = load_cases(options.selection);
  Share share{.indices = shard_indices(cases, options.shard)};
  if (options.case_number) {
    if (*options.case_number > std::ssize(share.indices)) {
      throw InputError({"--case"}, fmt::format("there is no case {}; the selection has {}",
                                               *options.case_number, share.indices.size()));
    }
    share.indices = {share.indices[*options.case_number - 1]};
  }
  if (!options.out.empty()) {
    Fingerprint fingerprint;
    fingerprint.add(options);
    for (const Case& subject : cases) fingerprint.add(subject);
    share.selection = fingerprint.text();
  }
  for (const std::size_t index : share.indices) share.cases.push_back(std::move(cases[index]));
  return share;
}

std::vector<Case> select_cases(const RunOptions& options) { return select_share(options).cases; }

}  // namespace assay
