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

void call_guarded(std::string_view name, CallEntry entry, void* plan, const AssayCall& call) {
  AssayText message{};
  const CallResult result = guarded_call(entry, plan, call, message);
  require_success(name, result.status, message);
  if (result.clobbered.empty()) return;
  throw Finding("registers", fmt::format("{} did not restore {}", name, result.clobbered));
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
}

BackendPlan::~BackendPlan() { backend_.destroy(info_.plan); }

void BackendPlan::prepare(const AssayCall& call) const {
  if (backend_.prepare != nullptr) call_guarded("prepare", backend_.prepare, info_.plan, call);
}

void BackendPlan::run(const AssayCall& call) const {
  call_guarded("run", backend_.run, info_.plan, call);
}

void BackendPlan::run_bare(const AssayCall& call) const {
  AssayText message;
  message.text[0] = '\0';
  require_success("run", backend_.run(info_.plan, &call, &message), message);
}

}  // namespace assay::checking
