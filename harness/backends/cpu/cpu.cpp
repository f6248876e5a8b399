// Backend `cpu`: the optimized library behind the same interface as anyone's kernels.
#include <fmt/core.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <map>
#include <memory>
#include <mutex>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "optimized/cpu/machine/parallel.h"
#include "optimized/cpu/planner.h"
#include "optimized/tuning/database.h"

#ifdef __x86_64__
#include "harness/emulation/x86/disassembler.h"
#include "harness/emulation/x86/interpreter.h"
#endif

namespace assay {
namespace {

// What `start` fixes for the process.
struct Process {
  optimized::Isa isa = optimized::Isa::portable;
  TuningDatabase database;
  std::optional<optimized::Prices> prices;           // The database's.
  std::unique_ptr<optimized::CodeHost> interpreter;  // Null where kernels run natively.
};

Process& process() {
  static Process state;
  return state;
}

// Thread counts past the core count get real threads too, so that races between them can show.
tbb::task_arena& arena_for(int threads) {
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                         optimized::kMaxWorkers);
  static std::map<int, tbb::task_arena> arenas;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return arenas.try_emplace(threads, std::min(threads, optimized::kMaxWorkers)).first->second;
}

optimized::Machine machine_for(const plugin::Options& options) {
  optimized::Machine machine = optimized::this_machine();
  machine.isa = process().isa;
  machine.threads = options.threads;
  machine.host = process().interpreter.get();
  if (process().prices) machine.prices = &*process().prices;
  return machine;
}

optimized::TunedPlan plan_for(const Problem& problem, const optimized::Machine& machine,
                              const std::string& schedule) {
  if (schedule.empty()) return make_tuned_plan(problem, machine, process().database);
  try {
    return {make_plan(problem, machine, optimized::parse_schedule(schedule))};
  } catch (const optimized::ScheduleError& error) {
    throw plugin::Declined(error.what());
  }
}

#ifdef __x86_64__

// Without LLVM this fails, and does not decline: `--isa all` would pass over every emulated ISA.
void require_decoder(optimized::Isa isa) {
  const std::string obstacle = x86::why_not_decoded(isa);
  plugin::require(obstacle.empty(), obstacle);
}

std::unique_ptr<optimized::CodeHost> interpreter_for(optimized::Isa isa) {
  require_decoder(isa);
  return std::make_unique<x86::Interpreter>();
}

// For a plan that is never run.
class Lister : public optimized::CodeHost {
 public:
  std::unique_ptr<optimized::InterpretedKernel> adopt(
      const optimized::GeneratedCode& code) override {
    lines.insert(lines.end(), {"", code.name + ":"});
    for (const x86::ListedInstruction& listed : x86::disassemble(code.instructions)) {
      lines.push_back(fmt::format("{:#8x}  {}", listed.address, to_string(listed)));
    }
    return nullptr;
  }

  std::vector<std::string> lines;
};

void check_after_emulating() { x86::require_tiles_released(); }

#else

void check_after_emulating() {}

std::unique_ptr<optimized::CodeHost> interpreter_for(optimized::Isa /*isa*/) {
  throw plugin::Declined("only x86 code is interpreted; leave out --emulate");
}

#endif

class CpuPlan : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& settings) {
    const auto isa = optimized::parse_isa(settings.isa);
    plugin::require(isa.has_value(),
                    "the cpu backend has no kernels for " + settings.isa +
                        (settings.isa.starts_with("avx10") ? "; build it with Xbyak 7" : ""));
    const bool emulated =
        *isa != optimized::Isa::portable && (settings.emulate || !optimized::runs_natively(*isa));
    process().interpreter = emulated ? interpreter_for(*isa) : nullptr;
    process().isa = *isa;
    if (!settings.database.empty()) {
      process().database = TuningDatabase::load(settings.database);
    }
    process().prices = fitted_prices(process().database, *isa);
    return {ASSAY_VERSION, emulated};
  }

  static std::vector<std::string> schedules(plugin::Problem& given,
                                            const plugin::Options& options) {
    std::vector<std::string> texts;
    for (const auto& schedule :
         candidate_schedules(from_abi(given.whole(), all_extensions()), machine_for(options))) {
      texts.push_back(to_string(schedule));
    }
    return texts;
  }

#ifdef __x86_64__  // Elsewhere nothing is generated.
  static std::vector<std::string> disassemble(plugin::Problem& given,
                                              const plugin::Options& options) {
    require_decoder(process().isa);
    Lister lister;
    optimized::Machine machine = machine_for(options);
    machine.host = &lister;
    const auto tuned =
        plan_for(from_abi(given.whole(), all_extensions()), machine, options.schedule);
    lister.lines.insert(lister.lines.begin(), "# " + tuned.plan->info().schedule);
    return lister.lines;
  }
#endif

  CpuPlan(plugin::Problem& given, const plugin::Options& options)
      : arena_(arena_for(options.threads)) {
    optimized::TunedPlan tuned =
        plan_for(from_abi(given.whole(), all_extensions()), machine_for(options), options.schedule);
    plan_ = std::move(tuned.plan);
    notice = tuned.notice;
    packed_bytes = plan_->info().packed_bytes;
    workspace_bytes = plan_->info().workspace_bytes;
    impl = plan_->info().schedule;
    if (!plan_->info().instruction.empty()) impl += " (" + plan_->info().instruction + ")";
    if (plan_->info().flushes_subnormals) behaviours = ASSAY_FLUSHES_SUBNORMALS;
  }

  void prepare(const plugin::Call& call) {
    if (packed_bytes > 0) arena_.execute([&] { plan_->prepare(arguments(call)); });
  }

  void run(const plugin::Call& call) const {
    arena_.execute([&] {
      plan_->run(arguments(call));
      if (process().interpreter) check_after_emulating();
    });
  }

 private:
  static optimized::Arguments arguments(const plugin::Call& call) {
    return {call.tensors(), static_cast<std::byte*>(call.packed()),
            static_cast<std::byte*>(call.workspace())};
  }

  tbb::task_arena& arena_;
  std::unique_ptr<optimized::Plan> plan_;
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN("cpu", assay::CpuPlan)
