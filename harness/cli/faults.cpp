// assay faults: shows that the checks catch every planted fault, and what common rules let through.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "harness/backends/faulty/catalogue.h"
#include "harness/cli/common_options.h"
#include "harness/cli/console.h"
#include "harness/running/jobs.h"
#include "harness/sweeping/fault_hunt.h"
#include "problems/ops/fields.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using faulty::CatalogueEntry;
using faulty::kCatalogue;

struct NamedRule {
  Rule rule;
  std::string_view name;
};

constexpr std::array kRules = {NamedRule{Rule::assay, "Assay"},
                               NamedRule{Rule::small_integers, "Exact on small integers"},
                               NamedRule{Rule::rms, "One RMS figure"}};

struct FaultsOptions {
  CommonOptions common;
  std::vector<CatalogueEntry> faults;
  Index cases = 2000;
  bool lists = false, scores_others = true;
};

CatalogueEntry find_fault(const std::string& name) {
  std::vector<std::string_view> names;
  for (const CatalogueEntry& entry : kCatalogue) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  throw InputError({"--fault"}, fmt::format("'{}' is not among those of `assay faults --list`{}",
                                            name, suggestion(name, names)));
}

int list_faults(const std::vector<CatalogueEntry>& faults) {
  Table table{{{"fault"}, {"what is planted"}}};
  for (const CatalogueEntry& entry : faults) {
    table.rows.push_back({std::string(entry.name), std::string(entry.plant)});
  }
  Console().print(to_string(table));
  return kExitPassed;
}

std::string check_of(const Record& record) {
  if (record.status == Status::fail) return record.check;
  return fmt::format("{} in {}", name(record.status), record.check);
}

// `hunts` has one for each fault and rule, with rules changing fastest.
std::string describe(const std::vector<CatalogueEntry>& faults, const std::vector<Hunt>& hunts,
                     std::size_t rules) {
  Table table{{{"fault"}, {"caught by"}, {"cases", true}, {"small integers", true}, {"RMS", true}}};
  std::array<Index, kRules.size()> caught{}, false_alarms{};
  for (std::size_t fault = 0; fault < faults.size(); ++fault) {
    const Hunt& own = hunts[fault * rules];
    std::vector<std::string> row = {std::string(faults[fault].name),
                                    own.caught ? check_of(own.caught->record) : "NOTHING"};
    for (std::size_t rule = 0; rule < rules; ++rule) {
      const Hunt& hunt = hunts[fault * rules + rule];
      row.push_back(hunt.caught ? std::to_string(hunt.cases) : "missed");
      caught[rule] += hunt.caught ? 1 : 0;
      false_alarms[rule] += hunt.false_alarms;
    }
    row.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
  std::string text = to_string(table) + '\n';
  for (std::size_t rule = 0; rule < rules; ++rule) {
    text += fmt::format("{}: caught {} of {}, with {}.\n", kRules[rule].name, caught[rule],
                        faults.size(), counted(false_alarms[rule], "false alarm"));
  }
  return text;
}

int run_faults(const FaultsOptions& options) {
  std::vector<CatalogueEntry> faults = options.faults;
  if (faults.empty()) faults.assign(kCatalogue.begin(), kCatalogue.end());
  if (options.lists) return list_faults(faults);

  const RunSettings& settings = options.common.run.settings;
  const std::size_t rules = options.scores_others ? kRules.size() : 1;
  const auto total = static_cast<Index>(faults.size() * rules);
  Console console;
  std::vector<Hunt> hunts;
  bool passed = true;
  const auto hunt_one = [&](Index number, Runner&) -> Delivery {
    const std::string_view fault = faults[number / rules].name;
    const Rule rule = kRules[number % rules].rule;
    return
        [&, fault, rule, hunt = hunt_fault(faults[number / rules], rule, options.cases, settings)] {
          hunts.push_back(hunt);
          if (rule == Rule::assay && (!hunt.caught || hunt.false_alarms > 0)) passed = false;
          if (rule == Rule::assay && hunt.caught && options.common.verbose) {
            const Record& record = hunt.caught->record;
            console.print(fmt::format("{}\n  {}\n  {}\n", fault, printable(record.message),
                                      printable(record.replay)));
          }
          console.progress(std::ssize(hunts), total, 0, fault);
          return true;
        };
  };
  run_in_order(settings, options.common.run.jobs.value_or(this_machine().cores), total, hunt_one);
  console.print(describe(faults, hunts, rules));
  console.print(fmt::format("{}: seed {}, at most {} for each fault, in {:.1f} s\n",
                            passed ? "PASSED" : "FAILED", settings.seed,
                            counted(options.cases, "case"), console.seconds()));
  return passed ? kExitPassed : kExitFailed;
}

}  // namespace

Command faults_command() {
  const auto state = std::make_shared<FaultsOptions>();
  FaultsOptions& options = *state;
  std::vector<Option> list = {
      {"--fault", "NAME", "Plant only this fault (repeatable)",
       [&](const std::string& text) { options.faults.push_back(find_fault(text)); }, true},
      {"--cases", "N",
       fmt::format("Give up on a fault after this many (default {})", options.cases),
       [&](const std::string& text) { options.cases = parse_integer_option("--cases", text, 1); }},
      {"--only-assay", "", "Do not score the two common rules, which takes most of the time",
       [&](const std::string&) { options.scores_others = false; }},
      {"--list", "", "Describe the faults and run nothing",
       [&](const std::string&) { options.lists = true; }}};
  for (Option& shared :
       common_options(options.common, {"--jobs", "--seed", "--timeout", "--verbose"})) {
    list.push_back(std::move(shared));
  }
  return {"faults", "Plant known faults in a correct kernel, and show which checks catch them",
          std::move(list), [state] { return run_faults(*state); }};
}

}  // namespace assay
