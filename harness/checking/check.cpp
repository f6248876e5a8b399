#include "harness/checking/check.h"

#include <cfenv>
#include <optional>

#include "harness/checking/examination.h"
#include "harness/checking/finding.h"

namespace assay::checking {
namespace {

// Runs the body, and records in the verdict what stopped it.
template <class Body>
void record_outcome(Verdict& verdict, Body body) {
  try {
    body();
  } catch (const Declined& declined) {
    verdict.outcome = Outcome::unsupported;
    verdict.message = declined.what();
  } catch (const Finding& finding) {
    verdict.outcome = Outcome::fail;
    verdict.check = finding.check;
    verdict.message = finding.what();
    verdict.mismatch = finding.mismatch;
  }
}

// A dump that cannot be written must not take the failure's place.
template <class Write>
void dump_failure(const CheckOptions& options, Verdict& verdict, Write write) {
  if (verdict.outcome != Outcome::fail || options.dump_file.empty()) return;
  try {
    write(options.dump_file);
  } catch (const std::exception& error) {
    verdict.notice += (verdict.notice.empty() ? "" : "; ") +
                      std::string("the tensors were not dumped: ") + error.what();
  }
}

void describe_plan(const BackendPlan& plan, Verdict& verdict) {
  verdict.impl = text_of(plan.info().impl);
  verdict.notice = text_of(plan.info().notice);
  verdict.contract = plan.contract();
}

}  // namespace
}  // namespace assay::checking

namespace assay {

Verdict check(const AssayBackend& backend, const Problem& problem, const CheckOptions& options,
              std::span<const std::byte> expectation) {
  const auto announce = [&](std::string_view step) {
    if (options.progress) options.progress(step);
  };
  Verdict verdict;
  std::optional<checking::BackendPlan> plan;
  announce("create");
  checking::record_outcome(
      verdict, [&] { plan.emplace(backend, problem, options.plan, options.source.file); });
  announce("judge");

  // Merely loading a library that was built with -ffast-math turns subnormals off, and the
  // reference must have them.
  std::fesetenv(FE_DFL_ENV);
  if (!plan) {
    verdict.coverage = verdict.sampled = 0;
    checking::dump_failure(options, verdict, [&](const std::string& file) {
      dump_inputs(problem, options.source, file);
    });
    return verdict;
  }

  checking::describe_plan(*plan, verdict);
  if (options.depth == Depth::plan) return verdict;
  checking::Examination examination(*plan, problem, options, expectation);
  checking::record_outcome(verdict, [&] { examination.run(); });
  announce("judge");
  examination.report(verdict);
  checking::dump_failure(options, verdict,
                         [&](const std::string& file) { examination.dump(file); });

  // While the buffers are still mapped: a library may touch what it was last given.
  announce("destroy");
  plan.reset();
  if (verdict.outcome == Outcome::pass) {
    checking::record_outcome(verdict, [&] { examination.look_for_leak(backend); });
  }
  announce("judge");
  return verdict;
}

}  // namespace assay
