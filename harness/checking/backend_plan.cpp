#include "harness/checking/backend_plan.h"

#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <string_view>

#include "harness/checking/finding.h"
#include "harness/checking/guards/guarded_call.h"

namespace assay::checking {
namespace {

void require_success(std::string_view entry, AssayStatus status, const AssayText& message) {
  if (status == ASSAY_OK) return;
  const std::string text = message.text[0] == '\0' ? "no reason given" : text_of(message);
  if (status == ASSAY_DECLINED) throw Declined(text);
  throw Finding("error", fmt::format("{} failed: {}", entry, text));
}

// Through its written form, so that it meets the same limits as a suite's. Throws ProblemError.
Contract declared_contract(const AssayPlanInfo& info) {
  const AssayContract& given = info.contract;
  Contract contract{.alignment = given.alignment,
                    .over_read = given.over_read,
                    .reentrant = given.not_reentrant == 0,
                    .finite_inputs = given.finite_inputs != 0,
                    .flushes_subnormals = (info.behaviours & ASSAY_FLUSHES_SUBNORMALS) != 0,
                    .truncates_sums = (info.behaviours & ASSAY_TRUNCATES_SUMS) != 0,
                    .product_bits = given.product_bits,
                    .sum_bits = given.sum_bits,
                    .partial_sums = given.partial_sums,
                    .rounds_before_epilogue = given.rounds_before_epilogue != 0,
                    .integer_error = given.integer_error};
  if (given.saturation != ASSAY_SATURATES_FINITE)
    contract.saturates = given.saturation == ASSAY_SATURATES_ALL;
  return amended({}, contract_fields(contract));
}

}  // namespace

std::string text_of(const AssayText& text) {
  return {text.text, strnlen(text.text, sizeof text.text)};
}

BackendPlan::BackendPlan(const AssayBackend& backend, const Problem& problem,
                         const PlanOptions& options, const std::string& data_file)
    : backend_(backend), problem_(problem) {
  if (const auto why = too_new_for(backend, problem)) throw Declined(*why);
  const AssayOptions given{sizeof given, options.threads, options.schedule.c_str(),
                           data_file.c_str()};
  AssayText message{};
  info_.size = sizeof info_;
  const auto start = std::chrono::steady_clock::now();
  const AssayStatus status = backend.create(problem_.get(), &given, &info_, &message);
  create_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  require_success("create", status, message);
  try {
    contract_ = amended(declared_contract(info_), options.contract);
  } catch (const ProblemError& error) {
    backend.destroy(info_.plan);
    throw Finding("error", fmt::format("in the plan's contract, {}", error.what()));
  }
}

BackendPlan::~BackendPlan() { backend_.destroy(info_.plan); }

Needs BackendPlan::needs() const {
  return {static_cast<Index>(info_.packed_bytes), static_cast<Index>(info_.workspace_bytes),
          contract_, backend_.device};
}

void BackendPlan::call_guarded(std::string_view name, CallEntry entry,
                               const AssayCall& call) const {
  if (entry == nullptr) return;
  AssayText message{};
  const CallResult result = guarded_call(entry, info_.plan, call, message);
  require_success(name, result.status, message);
  if (result.left_upper_halves) left_upper_halves_ = true;
  if (result.clobbered.empty()) return;
  throw Finding("registers", fmt::format("{} did not restore {}", name, result.clobbered));
}

void BackendPlan::prepare(const AssayCall& call) const {
  call_guarded("prepare", backend_.prepare, call);
}

void BackendPlan::convert_inputs(const AssayCall& call) const {
  call_guarded("convert_inputs", backend_.convert_inputs, call);
}

void BackendPlan::convert_outputs(const AssayCall& call) const {
  call_guarded("convert_outputs", backend_.convert_outputs, call);
}

void BackendPlan::run(const AssayCall& call) const {
  convert_inputs(call);
  call_guarded("run", backend_.run, call);
  convert_outputs(call);
}

void BackendPlan::run_bare(const AssayCall& call) const {
  AssayText message;
  message.text[0] = '\0';
  require_success("run", backend_.run(info_.plan, &call, &message), message);
}

}  // namespace assay::checking
