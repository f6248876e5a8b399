#include "harness/running/case_record.h"

#include <fmt/core.h>

#include "harness/running/replay.h"
#include "problems/ops/fields.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

std::string cite(const CaseRule& rule) {
  return to_string(rule.location) + (rule.reason.empty() ? "" : ": " + rule.reason);
}

}  // namespace

Value full_fields(const Case& subject) {
  Value fields;
  if (!subject.name.empty()) fields.set("name", Value::of_text(subject.name));
  fields.set("count", Value::of_integer(subject.count));
  Value problem = full_fields(subject.problem);
  for (std::size_t at = 0; at < problem.keys.size(); ++at) {
    fields.set(problem.keys[at], std::move(problem.items[at]));
  }
  if (!subject.data.empty()) fields.set("data", Value::of_text(subject.data));
  return fields;
}

Record open_record(const Case& subject, const Target& target, const RunSettings& settings) {
  return {.suite = subject.suite,
          .name = subject.name,
          .count = subject.count,
          .problem = full_fields(subject),
          .backend = target.backend,
          .isa = target.isa,
          .threads = target.threads,
          .schedule = target.schedule,
          .peer = target.peer,
          .replay = replay_command(subject, target, settings)};
}

void note_verdict(Record& record, const Verdict& verdict) {
  record.status = verdict.outcome == Outcome::pass   ? Status::pass
                  : verdict.outcome == Outcome::fail ? Status::fail
                                                     : Status::unsupported;
  record.message = verdict.message;
  record.check = verdict.check;
  record.fill = verdict.fill;
  record.impl = verdict.impl;
  record.contract = contract_fields(verdict.contract);
  if (verdict.contract.flushes_subnormals) record.behaviours.emplace_back("flushes_subnormals");
  if (verdict.contract.truncates_sums) record.behaviours.emplace_back("truncates_sums");
  record.headroom = verdict.headroom;
  record.weak = verdict.weak;
  record.method = verdict.method;
  record.coverage = verdict.coverage;
  record.sampled = verdict.sampled;
  if (!verdict.notice.empty()) record.notices.push_back(verdict.notice);
  record.wrong = verdict.mismatch;
}

void note_failure(Record& record, const BackendFailure& failure) {
  record.status = failure.status;
  record.check = failure.step;
  record.signal = failure.signal;
  record.backtrace = failure.backtrace;
  record.message = failure.what();
}

void note_predecessors(Record& record, const std::vector<Predecessor>& after) {
  record.message += fmt::format(
      "; it fails only after {}{} in the same process", to_string(after.back().problem),
      after.size() > 1 ? " and " + counted(std::ssize(after) - 1, "other problem") : "");
}

void note_excuses(Record& record, const std::vector<Value>& contracts) {
  std::string maps;
  for (const Value& contract : contracts) {
    std::string keys;
    for (std::size_t i = 0; i < contract.keys.size(); ++i) {
      keys += fmt::format("{}{}: {}", i > 0 ? ", " : "", contract.keys[i], contract.items[i].text);
    }
    record.excused_by += (maps.empty() ? "" : " or ") + keys;
    maps += fmt::format("{}{{{}}}", maps.empty() ? "" : " or ", keys);
  }
  if (!maps.empty())
    record.message += fmt::format(
        "; this case passes under the contract {}, if that is how the kernel is meant to work",
        maps);
}

void note_too_large(Record& record, Index needed_bytes, Index limit_bytes) {
  record.status = Status::unsupported;
  record.check = kMemoryLimitCheck;
  record.message = fmt::format(
      "needs {} of memory ({} bytes), and the memory limit is {}; --memory-limit raises it",
      format_bytes(static_cast<double>(needed_bytes)), needed_bytes,
      format_bytes(static_cast<double>(limit_bytes)));
}

void apply_expectations(Record& record, const Case& subject, const std::string& plugin_name,
                        const RunSettings& settings) {
  const auto find = [&](auto finder) {
    const CaseRule* rule = finder(subject, record.backend, record.isa);
    return rule != nullptr || plugin_name.empty() ? rule : finder(subject, plugin_name, record.isa);
  };

  if (record.status == Status::unsupported && !record.peer) {
    const CaseRule* rule = find(find_required_support);
    if (rule != nullptr || settings.require_support) {
      record.status = Status::fail;
      record.check = kSupportCheck;
      record.message =
          fmt::format("declined, though support is required ({}): {}",
                      rule != nullptr ? cite(*rule) : "--require-support", record.message);
      if (!settings.require_support) record.replay += " --require-support";
    }
  }

  // The suite can excuse the backend, but not a check that was never made.
  const auto find_known = [&](const Case& /*subject*/, std::string_view backend,
                              std::string_view isa) {
    return find_known_failure(subject, backend, isa, record.check);
  };
  const CaseRule* known = record.check == kHarnessCheck ? nullptr : find(find_known);
  if (known == nullptr) return;
  if (is_failure(record.status)) {
    record.status = Status::known_failure;
    record.message = fmt::format("known failure ({}): {}", cite(*known), record.message);
  } else if (record.status == Status::pass) {
    record.message = fmt::format("a known failure now passes ({})", cite(*known));
    record.notices.push_back(record.message);
  }
}

}  // namespace assay
